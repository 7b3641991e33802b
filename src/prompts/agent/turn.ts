import { canonical, isObject, isProse } from "../../core/json.js";
import { askedIn, outcomeOf, turnsOf } from "../../core/kinds/agent/decide.js";
import { expectedOutput, reports, unmetRequirement } from "../../core/kinds/agent/duties.js";
import { placeOf } from "../../core/kinds/graph/place.js";
import { answersRequest } from "../../core/kinds/team/replies.js";
import { isWriteCall } from "../../core/kinds/tool/write-order.js";
import { writesUnder } from "../../core/kinds/tool/writes.js";
import { type AgentTask, failureOf, type ModelTask, nodeOf, type Task } from "../../core/state.js";
import { earlierHeardBy } from "../../core/thread/listening.js";
import { partsOfBrief } from "../brief.js";
import { fitInto, type PromptBuilder, tokensIn } from "../builder.js";
import { type Conversation, DATA_RULE, faulty, paragraphs, type Read, roomAfter } from "../conversation.js";
import { dateFor } from "../date.js";
import { writeBrief } from "../parts.js";
import { offersOf } from "../replies/calls.js";
import { toolsRule } from "../replies/constrained.js";
import type { Report } from "../replies/report.js";
import { type Reporting, replyOffer, replyToolName, reportRule } from "../replies/reporting.js";
import { toolTurn } from "../replies/tool-turn.js";
import { openingOf } from "../thread.js";
import { pageTokens, transcript } from "./transcript.js";

/** An agent that will make calls keeps the rest of its context for their results. */
const BRIEF_SHARE = 0.6;

export function agentTurn(
  agent: AgentTask,
  turn: ModelTask,
  builder: PromptBuilder,
  distrusted: boolean,
): Conversation {
  const from = agent.redo && turn.index >= agent.redo.from ? agent.redo.from : 0;
  const earlier = turnsOf(agent).filter(({ index }) => index >= from && index < turn.index);
  const own = offersOf(agent, false, turn.index);
  const reporting = reportingOf(agent, distrusted);
  const constrained = distrusted && reporting.tool !== undefined;
  const reply = replyOffer(reporting);
  const every = [...offersOf(agent, true, turn.index), ...reply];
  const system = paragraphs(
    instructionsOf(agent),
    constrained && toolsRule([...own, ...reply]),
    reportRule(reporting, constrained),
  );
  const room = roomAfter(builder, builder.note("instructions", [], system), constrained ? [] : every);
  // The first try's prompts are rebuilt for people to read, and knew nothing of the redo.
  const parts = partsOfBrief(agent).filter((part) => from > 0 || !("id" in part && part.id === "first-try"));
  const materials = parts.filter((part) => "value" in part);
  const fitsWhole = own.length === 0 && fitInto(materials, room * 0.9).referenced.size === 0;
  const opening = openingOf(builder, agent, fitsWhole ? room : room * BRIEF_SHARE, (left) => {
    const date = writeBrief(builder, dateFor(agent), left);
    return paragraphs(writeBrief(builder, parts, left - tokensIn(date)) || "Follow your instructions.", date);
  });
  const left = room - opening.tokens;
  const messages = [...opening.messages, ...transcript(builder, earlier, left)];
  // Tools come first in a provider's prompt, so adding one later would invalidate the prompt cache.
  const mayReadMore = builder.references.size > 0 || (own.length > 0 && !constrained);
  const offers = mayReadMore ? every : [...own, ...reply];
  const calls = agent.children.slice(0, turn.index).filter(isWriteCall);
  const conversation = toolTurn({
    id: turn.id,
    request: agent.input ?? null,
    system,
    messages,
    opening: opening.messages.length,
    offers,
    reporting,
    constrained,
    mustEnd: constrained && onlyRepeats(earlier),
    callable: offers.map(({ name, builtin }) => (builtin ? { name } : nodeOf(agent.run.spec, name))),
    objection: (report) => objectionTo(report, agent, reporting, calls, earlier),
  });
  // Text is not streamed before the agent has tried a write, since it may claim one that was never made.
  const streams = conversation.streams && !(reporting.writes && calls.length === 0);
  return { ...conversation, streams, pageTokens: pageTokens(left) };
}

/** Whether its last turn asked for nothing that an earlier one had not, and got nothing new by it. */
function onlyRepeats(turns: readonly ModelTask[]): boolean {
  const callsIn = (turn: ModelTask): string[] =>
    askedIn(turn).map(({ call, made }) => canonical([call.name, call.fault ?? call.input, outcomeOf(made)]));
  const [last = [], ...before] = turns.map(callsIn).toReversed();
  return last.length > 0 && last.every((call) => before.some((calls) => calls.includes(call)));
}

export function instructionsOf({ spec, instructions = spec.instructions }: AgentTask): string {
  return paragraphs(instructions, spec.declines && `Decline this kind of work: ${spec.declines}`, DATA_RULE);
}

export function reportingOf(agent: AgentTask, distrusted = false): Reporting {
  const { spec, run } = agent;
  const output = expectedOutput(agent);
  const place = placeOf(agent);
  const isMember = reports(agent);
  const hasTools = offersOf(agent, false, 0).length > 0;
  const hasTool = spec.writes || (isMember && (hasTools || isProse(output))) || (distrusted && hasTools);
  // A guard has to see an answer before it is stored, and a reply that waits for its receipts is stored first.
  const mayReplyEarly =
    spec.writes && isProse(output) && !distrusted && !spec.functions.includes("guards.output");
  const fields = spec.tools.flatMap((name) => {
    const { writes, functions, output } = nodeOf(run.spec, name);
    return writes && !functions.includes("view") && isObject(output?.properties)
      ? Object.keys(output.properties)
      : [];
  });
  return {
    output,
    isMember,
    tool: hasTool ? replyToolName(spec.tools) : undefined,
    writes: spec.writes,
    mustReport: spec.writes || answersRequest(agent),
    handsBack: answersRequest(agent),
    mayDoubt: isMember && place?.plan !== undefined && place.step.needs.length > 0,
    receipts: mayReplyEarly ? [...new Set(fields)] : undefined,
  };
}

/** What the journal shows to be wrong with an agent's report. `writes` are the writes that it has asked for. */
function objectionTo(
  { claim, said }: Report,
  agent: AgentTask,
  { tool, handsBack }: Reporting,
  writes: readonly Task[],
  earlier: readonly ModelTask[],
): Read | undefined {
  const hasWithdrawn = agent.run.withdrawals.some(
    (one) => one.end?.status === "done" && earlierHeardBy(agent),
  );
  const hasWritten = writes.flatMap(writesUnder).length > 0;
  // The reply of a member that declines is dropped, and the requester would never hear of its writes.
  if (claim.status === "declined" && handsBack && hasWritten)
    return faulty(
      "You have made changes, so you cannot decline. Say what you did, and name the other work in rest.",
    );
  if (claim.status !== "done") return undefined;
  const unmet = unmetRequirement(agent);
  if (unmet) return faulty(unmet);
  if (!agent.spec.writes || hasWritten || hasWithdrawn) return undefined;
  // After a write that failed, the journal itself says why the work is undone. But a model that has just been
  // corrected may only be making the same claim again in prose.
  const wasCorrected = earlier.at(-1)?.reply?.reading.kind === "faults";
  if (said === undefined ? writes.some(failureOf) && !wasCorrected : said !== "done") return undefined;
  const fault = `You have changed nothing. If a change was asked for and is allowed, call its tool now. Otherwise call ${tool} with the status nothing-asked, not-allowed or not-possible.`;
  const isAgain = said === undefined && wasCorrected;
  return { reading: { kind: "faults", faults: [fault], ...(isAgain && { uncalled: true }) } };
}
