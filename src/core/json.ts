import { ConvokeError } from "./errors.js";
import { assertRepresentable } from "./representable.js";

export type Json = null | boolean | number | string | readonly Json[] | JsonObject;
export type JsonObject = { readonly [key: string]: Json };
/** A JSON Schema, draft 2020-12. */
export type JsonSchema = JsonObject;

export const MAX_JSON_BYTES = 10 * 1024 * 1024;
export const MAX_JSON_DEPTH = 100;

export function isObject(value: Json | undefined): value is JsonObject;
export function isObject(value: unknown): value is Record<string, unknown>;
export function isObject(value: unknown): boolean {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isList(value: Json | undefined): value is readonly Json[] {
  return Array.isArray(value);
}

/**
 * The value as a resumed run would read it back. What JSON would drop or change without a word (a Map,
 * a Buffer, NaN) is refused, as is anything past the size and depth limits. `what` names the value.
 */
export function toJson(value: unknown, what: string): Json {
  // An escape is the most that one UTF-16 unit can grow to.
  if (typeof value === "string" && value.length * 6 < MAX_JSON_BYTES) return value;
  assertRepresentable(value, what, MAX_JSON_DEPTH);
  const text: string | undefined = JSON.stringify(value);
  if (text === undefined) return null;
  // A UTF-16 unit takes at most three bytes, so most values need no exact count.
  if (text.length * 3 > MAX_JSON_BYTES && new TextEncoder().encode(text).length > MAX_JSON_BYTES) {
    throw new ConvokeError("too-large", `${what} is over the limit of 10 MB. Pass a reference to the data.`);
  }
  return JSON.parse(text);
}

/** A copy that user code may change without changing the run. */
export function copy(value: Json): Json {
  if (typeof value !== "object" || value === null) return value;
  // Strings cannot be changed, so they are shared.
  if (isList(value)) return value.map(copy);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copy(item)]));
}

/** The same text for equal values, whatever the order of their keys. */
export function canonical(value: Json): string {
  return JSON.stringify(value, (_, item: Json) =>
    isObject(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item,
  );
}

/** Text as it is, anything else as JSON. */
export function textOf(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** The start of a value, with an ellipsis where it was cut. */
export function preview(value: Json, length = 200): string {
  const text = textOf(isList(value) ? firstItems(value, length) : value);
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** Enough of a list to take more than `length` characters, if it can. */
function firstItems(list: readonly Json[], length: number): readonly Json[] {
  let taken = 0;
  const last = list.findIndex((item) => {
    taken += JSON.stringify(item).length;
    return taken > length;
  });
  return last < 0 ? list : list.slice(0, last + 1);
}

/** Builds a schema that holds another, whose references to itself and its `$defs` must still work. */
export function around(inner: JsonSchema, build: (inner: JsonSchema) => JsonSchema): JsonSchema {
  const text = JSON.stringify(inner);
  const moved = text.replace(/"\$ref":"#(?="|\/(?!\$defs\/))/g, '"$ref":"#/$defs/inner');
  const { $defs, ...body }: JsonSchema = JSON.parse(moved);
  const defs = { ...(isObject($defs) && $defs), ...(moved !== text && { inner: body }) };
  return Object.keys(defs).length > 0 ? { ...build(body), $defs: defs } : build(body);
}

/** Whether an answer of this type is prose, and not JSON. */
export function isProse(output: JsonSchema | undefined): boolean {
  return output === undefined || (output.type === "string" && output.enum === undefined);
}

/** The values at the ends of its lists and objects. */
export function leavesOf(value: Json): Json[] {
  return isList(value) || isObject(value) ? Object.values(value).flatMap(leavesOf) : [value];
}
