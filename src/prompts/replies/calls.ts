import { messageOf, suggest } from "../../core/errors.js";
import type { CallReading } from "../../core/events.js";
import { around, isObject, type Json, type JsonSchema, toJson } from "../../core/json.js";
import { KINDS } from "../../core/kinds/index.js";
import type { ReplyPart, ToolOffer } from "../../core/model.js";
import { parseJson } from "../../core/outside-json.js";
import {
  BUILTIN_TOOLS,
  type BuiltinTool,
  type Contract,
  OUTER_TOOLS,
  type ToolSpec,
} from "../../core/spec.js";
import { type AgentTask, nodeOf } from "../../core/state.js";
import { earlierHeardBy, withdrawable } from "../../core/thread/listening.js";
import { recalledFor } from "../../core/thread/memory.js";
import { repaired } from "../../planning/repair.js";
import { BUILTIN_OFFERS } from "./builtins.js";
import { madeUp, type ShownIds } from "./identifiers.js";
import { replyToolName } from "./reporting.js";

/** A tool as a model sees it. Providers take only objects, so any other input goes in one field. */
export interface Offer extends ToolOffer {
  readonly field?: string;
  readonly builtin?: BuiltinTool | "reply";
  readonly identifiers?: ToolSpec["identifiers"];
}

const TEXT: JsonSchema = { type: "string" };

/** For the model call that is the child `index`. */
export function offersOf(agent: AgentTask, hasReferences: boolean, index: number): Offer[] {
  const { spec, run } = agent;
  const offers = spec.tools.map((name): Offer => {
    const node = nodeOf(run.spec, name);
    const identifiers = node.kind === "tool" ? node.identifiers : undefined;
    if (node.input?.type === "object")
      return { name, description: node.description, input: node.input, identifiers };
    if (node.input) return inField(node, "input", node.input);
    if (KINDS[node.kind].delegates) return inField(node, "request", TEXT);
    return { name, description: node.description, input: { type: "object", additionalProperties: true } };
  });
  const offered: Record<BuiltinTool, unknown> = {
    ask_requester: spec.questions,
    publish_note: spec.notes && spec.notes !== "read",
    find_notes: spec.notes && spec.notes !== "publish",
    read_more: hasReferences,
    withdraw: withdrawable(agent, index).length > 0,
    search_conversation: earlierHeardBy(agent)?.older,
    hand_over: spec.handOver && run.earlier?.message,
    search_memory: recalledFor(agent),
    remember: recalledFor(agent),
  };
  const builtins = [...BUILTIN_TOOLS, ...OUTER_TOOLS]
    .filter((name) => offered[name])
    .map((name) => ({
      name: replyToolName(spec.tools, name),
      ...BUILTIN_OFFERS[name],
      builtin: name,
      field: name === "ask_requester" ? "question" : undefined,
    }));
  return [...offers, ...builtins];
}

function inField({ name, description }: Contract, field: string, schema: JsonSchema): Offer {
  const input = around(schema, (inner) => ({
    type: "object",
    properties: { [field]: inner },
    required: [field],
  }));
  return { name, description, input, field };
}

/** Only what the provider marked as a call is one. Text that looks like a call is never run. */
export function readCalls(
  offers: readonly Offer[],
  parts: readonly ReplyPart[],
  shown: ShownIds,
): CallReading[] {
  return parts.flatMap((part): CallReading[] => {
    if (part.type !== "call") return [];
    const { id, name } = part;
    const offer = offers.find((one) => one.name === name);
    const known = offers.map((one) => one.name);
    if (!offer) return [{ id, name, fault: `You have no tool "${name}".${suggest(name, known)}` }];
    let given: Json;
    try {
      given = repaired(toJson(parseJson(part.arguments.trim() || "{}"), "The arguments"), offer.input);
    } catch (error) {
      return [{ id, name, fault: `The arguments are not valid JSON: ${messageOf(error)}` }];
    }
    const input =
      offer.field && isObject(given) && Object.hasOwn(given, offer.field) ? given[offer.field] : given;
    const fault = madeUp(offer, given, shown);
    return [
      fault ? { id, name, fault, madeUp: true } : { id, name, input: input ?? null, builtin: offer.builtin },
    ];
  });
}
