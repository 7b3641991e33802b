import { placeOf } from "../core/inputs.js";
import { callsOf } from "../core/kinds/model.js";
import type { Message } from "../core/model.js";
import type { AgentTask, ModelTask } from "../core/state.js";
import { briefOf } from "./brief.js";
import { offersOf, readCalls, resultsOf } from "./calls.js";
import { type Conversation, correction, DATA_RULE, faulty, paragraphs } from "./conversation.js";
import { CUT_OFF, isProse, outputRule, readOutput } from "./output.js";
import { readReport, reportRule, reportSchema } from "./report.js";

export function agentTurn(agent: AgentTask, turn: ModelTask): Conversation {
  const { instructions, declines, output } = agent.spec;
  const isMember = placeOf(agent)?.graph.kind === "plan";
  const earlier = callsOf(agent).filter(({ index }) => index < turn.index);
  const unmet = unmetRequirements(agent);
  const tools = offersOf(agent);
  // Some servers let a schema win over the tools, so an agent that has any is held to it by its prompt.
  const schema = isProse(output) || tools.length > 0 ? undefined : output;
  return {
    system: paragraphs(
      instructions,
      declines && `Decline this kind of work: ${declines}`,
      (tools.length > 0 || agent.parent !== undefined) && DATA_RULE,
      isMember ? reportRule(output) : outputRule(output),
    ),
    messages: [{ role: "user", text: briefOf(agent) }, ...earlier.flatMap(messagesOf)],
    tools,
    schema: schema && isMember ? reportSchema(schema) : schema,
    streams: isProse(output),
    async read(reply, checkOutput) {
      const calls = readCalls(agent, reply.parts);
      if (calls.length > 0)
        return reply.finish === "length" ? faulty(CUT_OFF) : { reading: { kind: "calls", calls } };
      const read = await (isMember ? readReport : readOutput)(reply, output, checkOutput);
      const claimsDone = read.reading.kind === "result" && read.reading.status === "done";
      if (!claimsDone || unmet.length === 0) return read;
      return faulty(`It does not count until you have called ${unmet.join(" and ")}, with success.`);
    },
  };
}

/** The evidence is the journal, never the agent's own word. */
function unmetRequirements({ spec, children }: AgentTask): string[] {
  const succeeded = children.filter(({ kind, end }) => kind !== "model" && end?.status === "done");
  return spec.requires.filter((name) => !succeeded.some((call) => call.spec.name === name));
}

function messagesOf(turn: ModelTask): Message[] {
  const { reply } = turn;
  if (reply?.reading.kind !== "calls") return correction(turn);
  return [{ role: "assistant", parts: reply.parts }, ...resultsOf(turn, reply.reading.calls)];
}
