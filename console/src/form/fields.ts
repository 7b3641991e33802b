import { isLongNumber, parseJson } from "../../../src/core/outside-json.js";
import { isList, isObject, pretty } from "../api/json.js";
import type { Json, JsonSchema } from "../api/types.js";

export type Field = {
  /** The keys that lead to it, as JSON. */
  readonly id: string;
  readonly name: string;
  readonly hint?: string;
  readonly required: boolean;
  readonly schema: JsonSchema;
} & (
  | { readonly kind: "text" | "number" | "lines" | "json" }
  | { readonly kind: "choice"; readonly options: readonly Json[] }
  | { readonly kind: "group"; readonly fields: readonly Field[] }
);

/** What the person has typed, by field id. A field that they have not touched has no entry. */
export type Draft = Readonly<Record<string, string>>;

/** The form for a schema. What no simple control can express is typed as JSON. */
export function fieldOf(schema: JsonSchema, keys: readonly string[] = [], required = true): Field {
  const { type, title, description, properties, items } = schema;
  const base = {
    id: JSON.stringify(keys),
    name: typeof title === "string" ? title : (keys.at(-1) ?? ""),
    hint: typeof description === "string" ? description : undefined,
    required,
    schema,
  };
  const options = type === "boolean" ? [true, false] : schema.enum;
  if (isList(options)) return { ...base, kind: "choice", options };
  if (type === "string") return { ...base, kind: "text" };
  if (type === "number" || type === "integer") return { ...base, kind: "number" };
  if (type === "array" && isObject(items) && items.type === "string") {
    return { ...base, kind: "lines", required: required && Number(schema.minItems) > 0 };
  }
  const inner = type === "object" && isObject(properties) ? Object.entries(properties) : [];
  if (inner.length === 0) return { ...base, kind: "json" };
  const fields = inner.map(([key, one]) =>
    fieldOf(isObject(one) ? one : {}, [...keys, key], required && demands(schema, key) && !hasDefault(one)),
  );
  return { ...base, kind: "group", fields };
}

function demands({ required }: JsonSchema, key: string): boolean {
  return isList(required) && required.includes(key);
}

function hasDefault(schema: Json): boolean {
  return isObject(schema) && schema.default !== undefined;
}

/** A schema for editing a value whose own schema is not known. */
export function schemaLike(value: Json): JsonSchema {
  if (isList(value)) {
    return value.every((item) => typeof item === "string")
      ? { type: "array", items: { type: "string" } }
      : {};
  }
  if (!isObject(value)) return value === null ? {} : { type: typeof value };
  const properties = Object.fromEntries(Object.entries(value).map(([key, item]) => [key, schemaLike(item)]));
  return { type: "object", properties };
}

export function keyOf({ id }: Field): string {
  return JSON.parse(id).at(-1);
}

export function partOf(value: Json | undefined, field: Field): Json | undefined {
  const key = keyOf(field);
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** A value as its control shows it. */
export function textOf(field: Field, value: Json | undefined): string {
  if (value === undefined) return "";
  if (field.kind === "text" && typeof value === "string") return value;
  return field.kind === "lines" && isList(value) ? value.join("\n") : pretty(value);
}

/**
 * The form's value. Whatever was not touched keeps its initial value exactly, as do fields that the
 * schema does not list. A number too long to hold stays text. Throws a SyntaxError where JSON is malformed.
 */
export function readForm(field: Field, draft: Draft, initial?: Json): Json | undefined {
  if (field.kind === "group") {
    const entries = new Map(isObject(initial) ? Object.entries(initial) : []);
    for (const inner of field.fields) {
      const value = readForm(inner, draft, partOf(initial, inner));
      if (value === undefined) entries.delete(keyOf(inner));
      else entries.set(keyOf(inner), value);
    }
    if (entries.size === 0 && !field.required && initial === undefined) return undefined;
    for (const inner of field.fields) {
      const key = keyOf(inner);
      if (inner.kind === "lines" && demands(field.schema, key) && !entries.has(key)) entries.set(key, []);
    }
    return Object.fromEntries(entries);
  }
  const text = draft[field.id];
  if (text === undefined) return initial;
  if (text.trim() === "") return undefined;
  if (field.kind === "text") return text;
  if (field.kind === "number") return isLongNumber(text) ? text : Number(text);
  return field.kind === "lines" ? text.split("\n").flatMap((line) => line.trim() || []) : parseJson(text);
}

/** How free text becomes the input, if this schema wants nothing but text. */
export function textInputOf(schema: JsonSchema | undefined): ((text: string) => Json) | undefined {
  const field = fieldOf(schema ?? { type: "string" });
  if (field.kind === "text") return (text) => text;
  const [only, ...rest] = field.kind === "group" ? field.fields : [];
  return only?.kind === "text" && rest.length === 0 ? (text) => ({ [keyOf(only)]: text }) : undefined;
}
