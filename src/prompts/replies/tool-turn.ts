/** A model call that offers tools, be they native or constrained, and ends in a report. */
import type { CallReading } from "../../core/events.js";
import { isProse, type Json } from "../../core/json.js";
import { isReply } from "../../core/kinds/agent/decide.js";
import { type Checked, type Message, textOfParts } from "../../core/model.js";
import { repaired } from "../../planning/repair.js";
import { type Conversation, faulty, type OutputCheck, type Read } from "../conversation.js";
import { type Offer, readCalls } from "./calls.js";
import { callsIn, inPlainMessages, turnSchema } from "./constrained.js";
import { shownIn } from "./identifiers.js";
import { CUT_OFF } from "./output.js";
import { checkReport, type Report, readOf, readText } from "./report.js";
import { type Reporting, replyOffer, reportSchema, statusesOf } from "./reporting.js";
import { type Callable, holdsCall } from "./text-calls.js";

export interface Turn {
  readonly id: string;
  readonly request: Json;
  readonly system: string;
  readonly messages: readonly Message[];
  /** How many of the messages are the earlier turns and the brief. */
  readonly opening: number;
  readonly offers: readonly Offer[];
  readonly reporting: Reporting;
  readonly constrained: boolean;
  /** The model is repeating itself, so the schema allows only a report. */
  readonly mustEnd?: boolean;
  /** What its text must not call. */
  readonly callable: readonly Callable[];
  /** Why the journal contradicts a report, if it does. */
  readonly objection?: (report: Report) => Read | undefined;
}

const AS_TEXT: Read = {
  reading: {
    kind: "faults",
    faults: ["It holds a tool call written as text, which was not run. Nothing was done."],
    uncalled: true,
  },
};

export function toolTurn(turn: Turn): Conversation {
  const { id, system, messages, offers, reporting, constrained, callable, objection } = turn;
  const shown = shownIn(system, messages, turn.opening);
  const settle = (report: Checked<Report>): Read =>
    (report.ok && objection?.(report.value)) || readOf(report);
  const isCall = (value: Json | undefined): boolean =>
    typeof value === "string" && holdsCall(value, callable);
  const read: Conversation["read"] = async (reply, checkOutput) => {
    const check: OutputCheck = (answer) => checkOutput(repaired(answer, reporting.output));
    const parts = constrained ? await callsIn(reply, id) : ({ ok: true, value: reply.parts } as const);
    if (!parts.ok) return faulty(...parts.faults);
    const calls = readCalls(offers, parts.value, shown);
    if (calls.length === 0) {
      const text = textOfParts(reply.parts);
      if (holdsCall(text, callable, isProse(reporting.output) ? undefined : reporting.output)) return AS_TEXT;
      return settle(await readText(reply, reporting, check));
    }
    if (reply.finish === "length") return faulty(CUT_OFF);
    const [only] = calls;
    if (!only || calls.length > 1 || only.fault !== undefined || !isReply(only))
      return {
        reading: {
          kind: "calls",
          calls: calls.map((call) => (mayAccompany(call, calls, reporting) ? call : tooEarly(call))),
        },
      };
    const report = await checkReport(only.input, reporting, check);
    return report.ok && isCall(report.value.value) ? AS_TEXT : settle(report);
  };
  if (constrained)
    return {
      system,
      messages: inPlainMessages(messages, turn.request, reporting.tool),
      tools: [],
      schema: turnSchema(turn.mustEnd ? replyOffer(reporting) : offers, shown),
      streams: false,
      read,
    };
  const tools = offers.map(({ name, description, input, builtin }) => ({
    name,
    description,
    input,
    ...(builtin === "reply" && { optional: true }),
  }));
  // Some servers let a schema win over the tools, so a model that has any is held to its output by its prompt.
  const output = isProse(reporting.output) || tools.length > 0 ? undefined : reporting.output;
  const schema = output && statusesOf(reporting).length > 1 ? reportSchema(reporting) : output;
  return { system, messages, tools, schema, streams: isProse(reporting.output), read };
}

/** Whether the call may stand beside the others. A reply may only where its agent was told so, and only once. */
function mayAccompany(call: CallReading, calls: readonly CallReading[], { receipts }: Reporting): boolean {
  return !isReply(call) || (receipts !== undefined && calls.filter(isReply).length === 1);
}

function tooEarly({ id, name }: CallReading): CallReading {
  return {
    id,
    name,
    fault: `Not sent. Call ${name} once, on its own, when you have seen the other results.`,
  };
}
