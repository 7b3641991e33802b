import { messageOf, suggest } from "../core/errors.js";
import type { CallReading } from "../core/events.js";
import { around, isObject, type Json, type JsonSchema, textOf, toJson } from "../core/json.js";
import { callIdOf } from "../core/kinds/agent.js";
import type { Message, ReplyPart, ToolOffer } from "../core/model.js";
import { type Contract, QUESTION_TOOL } from "../core/spec.js";
import { type AgentTask, childOf, failureOf, type ModelTask, nodeOf, type Task } from "../core/state.js";

/** A tool as a model sees it. Providers take only objects, so any other input goes in one field. */
interface Offer extends ToolOffer {
  readonly field?: string;
}

const TEXT: JsonSchema = { type: "string" };

export function offersOf({ spec, run }: AgentTask): Offer[] {
  const offers = spec.tools.map((name) => {
    const node = nodeOf(run.spec, name);
    if (node.input?.type === "object") return { name, description: node.description, input: node.input };
    if (node.input) return inField(node, "input", node.input);
    if (node.kind === "agent" || node.kind === "team") return inField(node, "request", TEXT);
    return { name, description: node.description, input: { type: "object", additionalProperties: true } };
  });
  const description = "Ask the requester something that you cannot find out, and wait for the answer.";
  return spec.questions
    ? [...offers, inField({ name: QUESTION_TOOL, description }, "question", TEXT)]
    : offers;
}

function inField({ name, description }: Contract, field: string, schema: JsonSchema): Offer {
  const input = around(schema, (inner) => ({
    type: "object",
    properties: { [field]: inner },
    required: [field],
  }));
  return { name, description, input, field };
}

/** Only what the provider marked as a call is one. Text that looks like a call is text. */
export function readCalls(agent: AgentTask, parts: readonly ReplyPart[]): CallReading[] {
  const offers = offersOf(agent);
  return parts.flatMap((part): CallReading[] => {
    if (part.type !== "call") return [];
    const { id, name } = part;
    const offer = offers.find((one) => one.name === name);
    const known = offers.map((one) => one.name);
    if (!offer) return [{ id, name, fault: `You have no tool "${name}".${suggest(name, known)}` }];
    let given: Json;
    try {
      given = toJson(JSON.parse(part.arguments.trim() || "{}"), "The arguments");
    } catch (error) {
      return [{ id, name, fault: `The arguments are not valid JSON: ${messageOf(error)}` }];
    }
    const input =
      offer.field && isObject(given) && Object.hasOwn(given, offer.field) ? given[offer.field] : given;
    const isQuestion = name === QUESTION_TOOL && agent.spec.questions;
    return [{ id, name, input: input ?? null, ...(isQuestion && { question: true }) }];
  });
}

/** Every call gets a result, whatever became of it: providers refuse a conversation where one has none. */
export function resultsOf(turn: ModelTask, calls: readonly CallReading[]): Message[] {
  return calls.map((call, index) => {
    const task = childOf(turn.parent, callIdOf(turn, index));
    const failed = task?.end?.status !== "done";
    const text = call.fault === undefined ? resultText(task) : errorText("bad-call", call.fault);
    return { role: "tool", callId: call.id, name: call.name, text, failed };
  });
}

function resultText(task: Task | undefined): string {
  if (task?.end?.status === "done") {
    const { output, replayOf } = task.end;
    if (replayOf === undefined) return textOf(output);
    return JSON.stringify({ note: "This was already done, and was not repeated.", result: output });
  }
  const { code, message } = (task && failureOf(task)) ?? { code: "cancelled", message: "It was not made." };
  return errorText(code, message);
}

function errorText(code: string, message: string): string {
  return JSON.stringify({ error: { code, message } });
}
