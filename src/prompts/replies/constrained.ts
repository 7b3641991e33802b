/** Tool calls for a model that cannot be trusted with native ones: each turn is JSON, under a schema. */

import { isList, isObject, type Json, type JsonSchema, preview } from "../../core/json.js";
import {
  type Checked,
  type Message,
  type ModelReply,
  type ReplyPart,
  textOfParts,
  userMessage,
} from "../../core/model.js";
import { tryJson } from "../../core/outside-json.js";
import { readJson } from "../../models/read-json.js";
import { repaired } from "../../planning/repair.js";
import { describeSchema } from "../../schemas/describe.js";
import { dataBlock } from "../builder.js";
import { bullets, paragraphs } from "../conversation.js";
import type { Offer } from "./calls.js";
import { heldInput, type ShownIds } from "./identifiers.js";

/** A small model repeats itself until something stops it. */
const MOST_CALLS = 8;

/** Lets the model reason before it names a tool. Nothing reads this field. */
const THINK: JsonSchema = { type: "string", maxLength: 300 };

export function toolsRule(offers: readonly Offer[]): string {
  return paragraphs(
    bullets(
      "Tools:",
      offers.map(({ name, input, description }) => `${name}(${describeSchema(input)}): ${description}`),
    ),
    'Each turn, write JSON only: {"think":which records the request is about, their state, and what is left to do,"calls":[{"name":a tool,"arguments":{…}}]}',
  );
}

/** The reply stands alone, so that it is written with the results in view. */
export function turnSchema(offers: readonly Offer[], shown: ShownIds): JsonSchema {
  const $defs: Record<string, Json> = {};
  const callOf = (offer: Offer, at: number): JsonSchema => {
    const input = { additionalProperties: !offer.input.properties, ...heldInput(offer, shown) };
    // An input's own references start at its root, which is no longer the schema's.
    const moved = JSON.stringify(input).replaceAll('"$ref":"#', `"$ref":"#/$defs/t${at}`);
    const refers = moved.includes('"$ref":"#');
    if (refers) $defs[`t${at}`] = JSON.parse(moved);
    return closed({ name: { enum: [offer.name] }, arguments: refers ? { $ref: `#/$defs/t${at}` } : input });
  };
  const calls = offers.map(callOf);
  const lists = [false, true].flatMap((isReply) => {
    const some = calls.filter((_, at) => (offers[at]?.builtin === "reply") === isReply);
    const list = { type: "array", items: { anyOf: some }, minItems: 1, maxItems: isReply ? 1 : MOST_CALLS };
    return some.length > 0 ? [list] : [];
  });
  return {
    ...closed({ think: THINK, calls: { anyOf: lists } }),
    ...(Object.keys($defs).length > 0 && { $defs }),
  };
}

/** An object with these fields, all of them, and no others. */
export function closed(properties: Record<string, Json>): JsonSchema {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

/** The same conversation with no native call or result in it, since a provider refuses those without tools. */
export function inPlainMessages(messages: readonly Message[], request: Json, replyTool = "reply"): Message[] {
  const language = isChinese(request) ? "Chinese" : "the language of the request";
  const plain: Message[] = [];
  for (const [at, message] of messages.entries()) {
    if (message.role === "assistant") {
      const calls = message.parts.flatMap((part) =>
        part.type === "call" ? { name: part.name, arguments: tryJson(part.arguments) ?? {} } : [],
      );
      plain.push(
        calls.length > 0
          ? { ...message, parts: [{ type: "text", text: JSON.stringify({ calls }) }] }
          : message,
      );
    } else if (message.role === "tool") {
      const earlier = messages[at - 1]?.role === "tool" ? plain.pop() : undefined;
      // A small model that is shown only a result takes it for a new request, and makes the same call again.
      const next = `Never make the same call twice. Unless another is still needed, call ${replyTool} now, in ${language}.`;
      const lines = [
        earlier && textOfParts(earlier.parts),
        `${message.name} ${message.failed ? "failed" : "succeeded"}: ${dataBlock(message.name, textOfParts(message.parts))}`,
        messages[at + 1]?.role !== "tool" && next,
      ];
      plain.push(userMessage(lines.filter(Boolean).join("\n")));
    } else plain.push(message);
  }
  return plain;
}

/** With instructions and records in English, a small model answers in English unless the language is named. */
function isChinese(request: Json): boolean {
  const text = preview(request, 500);
  return (
    (text.match(/\p{sc=Han}/gu)?.length ?? 0) > text.length / 20 &&
    !/[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(text)
  );
}

/** The calls of a constrained turn, as a provider would have given them. `id` is unique to the turn. */
export async function callsIn(reply: ModelReply, id: string): Promise<Checked<ReplyPart[]>> {
  const found = await readJson(textOfParts(reply.parts), reply.finish, (value) =>
    listIn(value).length > 0
      ? { ok: true, value }
      : { ok: false, faults: ['It must be {"calls":[{"name":…,"arguments":{…}}]}, with at least one call.'] },
  );
  if (!found.ok) return found;
  const value = listIn(found.value).map((call, at): ReplyPart => {
    const { name, arguments: input = {} } = isObject(call) ? call : {};
    return { type: "call", id: `${id}-${at}`, name: String(name), arguments: JSON.stringify(input) };
  });
  return { ok: true, value };
}

const TURN: JsonSchema = {
  properties: { calls: { items: { properties: { arguments: { type: "object" } } } } },
};

function listIn(written: Json): readonly Json[] {
  const value = repaired(written, TURN);
  return isObject(value) && isList(value.calls) ? value.calls : [];
}
