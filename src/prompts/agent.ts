import { placeOf } from "../core/inputs.js";
import type { JsonSchema } from "../core/json.js";
import { callsOf } from "../core/kinds/model.js";
import type { AgentTask, ModelTask, Task } from "../core/state.js";
import { isReviewer, isTry, VERDICT } from "../core/tries.js";
import { isArbiter } from "../core/votes.js";
import { partsOfBrief, writeBrief } from "./brief.js";
import { offersOf, readCalls } from "./calls.js";
import { type Conversation, DATA_RULE, faulty, paragraphs, roomAfter } from "./conversation.js";
import { CUT_OFF, isProse, outputRule, readOutput } from "./output.js";
import { readReport, reportRule, reportSchema } from "./report.js";
import { fitInto, type Sheet, tokensIn } from "./sheet.js";
import { pageTokens, transcript } from "./transcript.js";

/** An agent that will make calls keeps the rest of its context for their results. */
const BRIEF_SHARE = 0.6;

export function agentTurn(agent: AgentTask, turn: ModelTask, sheet: Sheet): Conversation {
  const { instructions, declines } = agent.spec;
  const output = expectedOutput(agent);
  const place = placeOf(agent);
  const isMember = reports(agent);
  const from = agent.redo && turn.index >= agent.redo.from ? agent.redo.from : 0;
  const earlier = callsOf(agent).filter(({ index }) => index >= from && index < turn.index);
  const own = offersOf(agent, false);
  const system = paragraphs(
    instructions,
    declines && `Decline this kind of work: ${declines}`,
    DATA_RULE,
    isMember ? reportRule(output, place?.graph.kind === "plan") : outputRule(output),
  );
  const room = roomAfter(sheet, sheet.note("instructions", [], system), offersOf(agent, true));
  // The first try's prompts are rebuilt for people to read, and knew nothing of the redo.
  const parts = partsOfBrief(agent).filter((part) => from > 0 || !("id" in part && part.id === "first-try"));
  const fitsWhole =
    own.length === 0 &&
    fitInto(
      parts.filter((part) => "value" in part),
      room * 0.9,
    ).referenced.size === 0;
  const brief = writeBrief(sheet, parts, fitsWhole ? room : room * BRIEF_SHARE);
  const left = room - tokensIn(brief);
  const messages = [
    { role: "user", text: brief || "Follow your instructions." } as const,
    ...transcript(sheet, earlier, left),
  ];
  const tools = offersOf(agent, sheet.references.size > 0);
  // Some servers let a schema win over the tools, so an agent that has any is held to it by its prompt.
  const schema = isProse(output) || tools.length > 0 ? undefined : output;
  return {
    system,
    messages,
    tools,
    schema: schema && isMember ? reportSchema(schema) : schema,
    streams: isProse(output),
    pageTokens: pageTokens(left),
    async read(reply, checkOutput) {
      const calls = readCalls(tools, reply.parts);
      if (calls.length > 0)
        return reply.finish === "length" ? faulty(CUT_OFF) : { reading: { kind: "calls", calls } };
      const read = await (isMember ? readReport : readOutput)(reply, output, checkOutput);
      const claimsDone = read.reading.kind === "result" && read.reading.status === "done";
      const unmet = claimsDone ? unmetRequirements(agent) : [];
      return unmet.length === 0
        ? read
        : faulty(`It does not count until you have called ${unmet.join(" and ")}, with success.`);
    },
  };
}

/** Where it stands in for the runnable that has checks, that one's seat. */
function seatOf(task: Task): Task {
  return task.parent && isTry(task) ? task.parent : task;
}

/** Its own output schema, or else the one that its seat calls for. */
export function expectedOutput(task: Task): JsonSchema | undefined {
  const seat = seatOf(task);
  if (task.spec.output || task.kind !== "agent") return task.spec.output;
  return isReviewer(seat) ? VERDICT : seat.parent?.kind === "panel" ? seat.parent.spec.output : undefined;
}

/** Members of teams and panels, and a router's that may decline, report a status and a confidence with their data. */
function reports(agent: AgentTask): boolean {
  const seat = seatOf(agent);
  if (isReviewer(seat) || isArbiter(seat)) return false;
  if (seat.parent?.kind === "router") return agent.spec.declines !== undefined;
  return seat.parent?.kind === "panel" || placeOf(agent)?.graph.kind === "plan";
}

/** The evidence is the journal, never the agent's own word. */
function unmetRequirements({ spec, children }: AgentTask): string[] {
  const succeeded = children.filter(({ kind, end }) => kind !== "model" && end?.status === "done");
  return spec.requires.filter((name) => !succeeded.some((call) => call.spec.name === name));
}
