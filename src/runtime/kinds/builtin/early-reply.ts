import type { Event } from "../../../core/events.js";
import { isObject } from "../../../core/json.js";
import { askedIn, isReply, turnsOf } from "../../../core/kinds/agent/decide.js";
import { unmetRequirement } from "../../../core/kinds/agent/duties.js";
import { unboundOf } from "../../../core/kinds/tool/spec.js";
import { isDoubtful } from "../../../core/policy/trust.js";
import { type AgentTask, type BuiltinTask, nodeOf, outputOf, type Task } from "../../../core/state.js";
import { say } from "../../../core/words/say.js";
import { fillIn, type Receipt } from "../../../prompts/agent/receipts.js";
import { reportingOf } from "../../../prompts/agent/turn.js";
import { checkReport } from "../../../prompts/replies/report.js";
import { holdsCall } from "../../../prompts/replies/text-calls.js";
import { validate } from "../../../schemas/schema.js";
import { failWith } from "../../../tools/failures.js";
import type { Services } from "../../services.js";
import { takeView } from "../tool/views.js";

/** Sends the reply that came with an agent's last writes, or tells the agent why it has to write another. */
export async function sendEarlyReply(
  services: Pick<Services, "catalog" | "accounts">,
  task: BuiltinTask,
  agent: AgentTask,
): Promise<Event> {
  const receipts: Receipt[] = [];
  const turn = turnsOf(agent).at(-1);
  for (const { call, made } of turn ? askedIn(turn) : []) {
    if (isReply(call)) continue;
    if (!made || !wentAsAsked(made))
      notSent("The other calls were not all changes that went through as you asked.");
    receipts.push(await receiptOf(services, made));
  }
  const given = isObject(task.input) ? task.input : {};
  const { text } = given;
  const tools = agent.spec.tools.map((name) => nodeOf(agent.run.spec, name));
  if (typeof text !== "string" || holdsCall(text, tools)) notSent('"text" must be the words of your reply.');
  const filled = fillIn(text, receipts);
  if (!filled.ok) notSent(...filled.faults);
  const { output } = services.catalog.get(agent.spec.name).code;
  const report = await checkReport({ ...given, text: filled.value }, reportingOf(agent), (value) =>
    validate(output, value),
  );
  if (!report.ok) notSent(...report.faults);
  const { claim, said, value = null } = report.value;
  if (claim.status !== "done" || said === "nothing-asked")
    notSent(`You made changes, so the status is not ${said}.`);
  const unmet = unmetRequirement(agent);
  if (unmet) notSent(unmet);
  const { confidence, undone, rest } = claim;
  return { type: "task.done", path: task.path, value, confidence, undone, rest };
}

function notSent(...why: readonly string[]): never {
  failWith("not-sent", `Your reply was not sent. ${why.join(" ")} Go on from the results.`);
}

/** Only a tool counts: a flow or an agent can end as done with a part of its work left out. */
function wentAsAsked(call: Task): boolean {
  const { kind, spec, end, decisions, children, confidence } = call;
  const wasChanged = decisions.some(({ value }) => value !== undefined) || children.length > 0;
  const isDone = end?.status === "done" && end.replayOf === undefined && !isDoubtful(call, confidence);
  return kind === "tool" && spec.writes && isDone && !wasChanged;
}

async function receiptOf(services: Pick<Services, "catalog" | "accounts">, call: Task): Promise<Receipt> {
  const result = call.spec.functions.includes("view")
    ? await takeView(services, call)
    : (outputOf(call) ?? null);
  return {
    input: unboundOf(call),
    result,
    line: call.end?.status === "done" ? call.end.summary && say(call.end.summary) : undefined,
  };
}
