/** What Chat Completions servers send and their clients lose. It is read from the raw chunks, so for model objects too. */

import { isObject, type Json, type JsonObject, leavesOf } from "../../core/json.js";
import { tryJson } from "../../core/outside-json.js";
import { findJson } from "../find-json.js";

export interface ChatChunks {
  readonly calls: StreamedCall[];
  /** OpenRouter's `reasoning_details`, which hold the signatures of the model behind it. */
  readonly details: JsonObject[];
  /** Characters kept here, which the client's own parts may not count. */
  size: number;
  isOllama: boolean;
}

interface StreamedCall {
  readonly index: Json;
  readonly id: string;
  readonly name: string;
  text: string;
}

export function createChatChunks(): ChatChunks {
  return { calls: [], details: [], size: 0, isOllama: false };
}

/** Takes a chunk, or a whole reply. */
export function readChunk(chunks: ChatChunks, chunk: unknown): void {
  if (!isObject(chunk)) return;
  chunks.isOllama ||= chunk.system_fingerprint === "fp_ollama";
  const [choice] = objectsIn(chunk.choices);
  const { delta, message = delta } = choice ?? {};
  const pieces = isObject(delta) ? objectsIn(delta.tool_calls) : [];
  const details = isObject(message) ? objectsIn(message.reasoning_details) : [];
  for (const piece of pieces) addCall(chunks.calls, piece);
  for (const detail of details) addDetail(chunks.details, detail);
  // Every piece repeats its type and format, and those are not kept twice.
  const kept = [
    ...pieces.map((piece) => piece.function),
    ...details.map(({ type, format, ...rest }) => rest),
  ];
  for (const value of kept.flatMap((one) => leavesOf(one ?? null))) chunks.size += textIn(value).length;
}

function addCall(calls: StreamedCall[], { index = null, id: given, function: called }: JsonObject): void {
  const fields = isObject(called) ? called : {};
  const [id, name, text] = [textIn(given), textIn(fields.name), textIn(fields.arguments)];
  const same = calls.findLast((call) => call.index === index && id !== "" && call.id === id);
  const last = same ?? calls.findLast((call) => call.index === index);
  // Some servers repeat the name with each piece of one call, and a few give each piece an id of its own.
  const isAnother = (call: StreamedCall): boolean =>
    name !== call.name || (id !== "" && id !== call.id && (call.text === "" || isWhole(call.text)));
  if (name !== "" && (!last || isAnother(last))) calls.push({ index, id, name, text });
  else if (last) last.text += text;
}

/** The reply's calls, if some of them came under one index. Clients take those for one call, or drop their arguments. */
export function callsAtOneIndex({ calls }: ChatChunks): readonly StreamedCall[] | undefined {
  if (new Set(calls.map(({ index }) => index)).size === calls.length) return undefined;
  // Where all the names came first, the last call has been given everyone's arguments, in order.
  const written = objectTexts(calls.at(-1)?.text ?? "");
  const isPooled = written.length === calls.length && calls.slice(0, -1).every(({ text }) => text === "");
  return isPooled ? calls.map((call, at) => ({ ...call, text: written[at] ?? "" })) : calls;
}

/** Cuts a text after each outermost object. */
function objectTexts(text: string): string[] {
  const ends = [...findJson(text)].filter(({ flaw }) => flaw !== "unclosed").map(({ end }) => end);
  return text.slice(ends.at(-1)).trim() === "" ? ends.map((end, at) => text.slice(ends[at - 1], end)) : [];
}

/** A detail's text streams in pieces, and its signature comes with the last. It must go back as one. */
function addDetail(details: JsonObject[], piece: JsonObject): void {
  const last = details.at(-1);
  const field = piece.type === "reasoning.text" ? "text" : "summary";
  const isText = piece.type === "reasoning.text" || piece.type === "reasoning.summary";
  if (!isText || !last || last.type !== piece.type || last.index !== piece.index || last.signature) {
    details.push(piece);
    return;
  }
  const given = Object.fromEntries(Object.entries(piece).filter(([, value]) => value));
  details[details.length - 1] = { ...last, ...given, [field]: textIn(last[field]) + textIn(piece[field]) };
}

function isWhole(text: string): boolean {
  return text.trimEnd().endsWith("}") && tryJson(text) !== undefined;
}

/** A chunk is parsed JSON, so what it holds is too. */
function objectsIn(list: unknown): JsonObject[] {
  return Array.isArray(list) ? list.filter((item: Json): item is JsonObject => isObject(item)) : [];
}

function textIn(value: Json | undefined): string {
  return typeof value === "string" ? value : "";
}
