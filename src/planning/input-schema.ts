import type { Json, JsonObject, JsonSchema } from "../core/json.js";
import { choicesOf } from "../schemas/keywords.js";
import { isUnknown, kindOf, type SchemaForm, typeOfSchema, type Wanted, wantedFields } from "./types.js";

/** Deeper inputs, and so recursive ones, are left unconstrained. */
const MAX_DEPTH = 4;
/** A grammar spells out each repetition, and llama.cpp refuses one with thousands. */
const MAX_BOUND = 1_000;

/** Not `{ type: "object" }`: clients that close every object would leave a model only `{}` to write. */
export const FREE: JsonSchema = {};

/** What a lead may write for this input. It adds no bounds, since a value cut short by the grammar would look whole. */
export function inputSchema(contract: JsonSchema | undefined, reference: JsonSchema): JsonSchema {
  const wanted = typeOfSchema(contract);
  const form = wantedFields(wanted) && wanted.find((option) => kindOf(option) === "object");
  return form ? literalOf(form, reference, 1) : slotFor(wanted, reference, 1);
}

/** A literal of the wanted type, or a reference. */
function slotFor(wanted: Wanted, reference: JsonSchema, depth: number): JsonSchema {
  if (depth > MAX_DEPTH || wanted.some(isUnknown)) return FREE;
  const literals = wanted.map((form) => literalOf(form, reference, depth));
  if (literals.includes(FREE)) return FREE;
  const anyText = literals.some((literal) => literal.type === "string" && literal.maxLength === undefined);
  return either(anyText ? literals : [...literals, reference]);
}

function literalOf(form: SchemaForm, reference: JsonSchema, depth: number): JsonSchema {
  const { schema, root } = form;
  const choices = choicesOf(schema);
  if (choices) return { enum: choices };
  const type = kindOf(form) ?? null;
  if (type === "string") return { type, ...bound("maxLength", schema.maxLength) };
  if (type === "array") {
    const items = schema.prefixItems ? FREE : slotFor(typeOfSchema(schema.items, root), reference, depth + 1);
    return { type, items, ...bound("minItems", schema.minItems), ...bound("maxItems", schema.maxItems) };
  }
  if (type !== "object") return { type };
  if (schema.additionalProperties || schema.patternProperties || !schema.properties) return FREE;
  const fields = wantedFields([form]) ?? [];
  return closed(
    Object.fromEntries(fields.map((field) => [field.name, slotFor(field.type, reference, depth + 1)])),
    fields.filter((field) => field.required).map((field) => field.name),
  );
}

export function bound(keyword: string, limit: Json | undefined): JsonObject {
  return typeof limit === "number" && limit <= MAX_BOUND ? { [keyword]: limit } : {};
}

export function closed(properties: JsonObject, required: readonly string[]): JsonSchema {
  return { type: "object", properties, required, additionalProperties: false };
}

export function either(options: readonly JsonSchema[]): JsonSchema {
  const [only, another] = options;
  return only && !another ? only : { anyOf: options };
}
