/**
 * Rewrites of a JSON Schema for providers that take only a part of the standard. Each allows all that the original
 * allowed, and says in the description what it no longer enforces. What a model writes is checked against the original.
 */
import { isList, isObject, type Json, type JsonObject, type JsonSchema } from "../../core/json.js";
import { describeSchema } from "../../schemas/describe.js";
import {
  choicesOf,
  followRef,
  listOf,
  mapSchema,
  propertiesOf,
  typeNameOf,
  without,
} from "../../schemas/keywords.js";

const COMBINERS = ["anyOf", "oneOf", "allOf"] as const;

/** Several providers follow a reference only to a direct child of the root's `$defs`. */
export function withPlainRefs(root: JsonSchema): JsonSchema {
  if (!/"\$ref":"#(?!\/\$defs\/[\w-]+")/.test(JSON.stringify(root))) return root;
  const names = new Map<string, string>();
  const renamed = (schema: JsonSchema): JsonSchema =>
    mapSchema(schema, (part) => {
      const rest = without(part, "$defs", "definitions");
      if (typeof part.$ref !== "string" || followRef(part.$ref, root) === undefined) return rest;
      if (!names.has(part.$ref)) names.set(part.$ref, `d${names.size}`);
      return { ...rest, $ref: `#/$defs/${names.get(part.$ref)}` };
    });
  const body = renamed(root);
  const $defs: Record<string, Json> = {};
  // A definition may add names of its own, which this loop then reaches too.
  for (const [ref, name] of names) $defs[name] = renamed(without(asSchema(followRef(ref, root)), "$schema"));
  return { ...body, $defs };
}

export function isCombined(schema: JsonSchema): boolean {
  return COMBINERS.some((keyword) => keyword in schema);
}

/** One object with the fields of all its alternatives. A field is required only if each of them requires it. */
export function asOneObject(schema: JsonSchema, root: JsonSchema): JsonSchema {
  const resolved = (part: Json): JsonSchema =>
    asSchema(isObject(part) && typeof part.$ref === "string" ? followRef(part.$ref, root) : part);
  const all = [schema, ...listOf(schema.allOf).map(resolved), ...(schema.$ref ? [resolved(schema)] : [])];
  const some = [...listOf(schema.anyOf), ...listOf(schema.oneOf)].map(resolved);
  const fields = new Map<string, Json[]>();
  for (const [name, field] of [...all, ...some].flatMap((part) => Object.entries(propertiesOf(part))))
    fields.set(name, [...(fields.get(name) ?? []), field]);
  const shared = listOf(some[0]?.required).filter((name) =>
    some.every(({ required }) => listOf(required).includes(name)),
  );
  const merged = {
    ...without(schema, ...COMBINERS, "$ref"),
    type: "object",
    properties: Object.fromEntries(Array.from(fields, ([name, forms]) => [name, eitherOf(forms)])),
    required: [...new Set([...all.flatMap(({ required }) => listOf(required)), ...shared])],
  };
  const needs = some.map(({ required }) => `{${listOf(required).join(", ")}}`);
  return some.length > 1 ? noted(merged, `Give the fields of one of these: ${needs.join(", ")}.`) : merged;
}

/** `true` and `false` stand for schemas, but some servers cannot read them there. */
export function withoutBooleans(schema: JsonSchema): JsonSchema {
  const fields = Object.entries(propertiesOf(schema)).filter(([, field]) => field !== false);
  return {
    ...schema,
    ...(schema.items === true && { items: {} }),
    ...(schema.properties && {
      properties: Object.fromEntries(fields.map(([name, one]) => [name, asSchema(one)])),
    }),
  };
}

/** A tuple as JSON Schema 2020 writes it, with its end given as a length. */
export function withPrefixItems(schema: JsonSchema): JsonSchema {
  const [first, rest] = isList(schema.items)
    ? [schema.items, schema.additionalItems]
    : [schema.prefixItems, schema.items];
  if (!isList(first)) return schema;
  const end: JsonObject = rest === false ? { maxItems: first.length } : isObject(rest) ? { items: rest } : {};
  return { ...without(schema, "items", "additionalItems"), prefixItems: first, ...end };
}

/** A list with one schema for all of its items, which is all that the large providers take. */
export function withItems(schema: JsonSchema): JsonSchema {
  const { prefixItems, items, type } = schema;
  if (!isList(prefixItems))
    return listOf(type).includes("array") && !isObject(items) ? { ...schema, items: {} } : schema;
  const list = { ...without(schema, "prefixItems"), items: eitherOf([...prefixItems, ...listOf(items)]) };
  return noted(
    list,
    `In this order: ${prefixItems.map((item) => describeSchema(asSchema(item))).join(", ")}.`,
  );
}

/** Gemini lists choices only if all are text, and none is empty. */
export function withTextChoices(schema: JsonSchema): JsonSchema {
  const choices = choicesOf(schema);
  if (!choices) return schema;
  const rest = without(schema, "enum", "const", "type");
  const given = choices.filter((choice) => choice !== null);
  if (given.length > 0 && given.every((choice) => typeof choice === "string" && choice !== "")) {
    const texts = { type: "string", enum: given };
    return { ...rest, ...(given.length < choices.length ? { anyOf: [texts, { type: "null" }] } : texts) };
  }
  const types = [...new Set(choices.map(typeNameOf))];
  const note = `One of: ${choices.map((choice) => JSON.stringify(choice)).join(", ")}.`;
  return noted({ ...rest, type: types.length === 1 ? String(types[0]) : types }, note);
}

const KEYWORDS_OF: Readonly<Record<string, readonly string[]>> = {
  array: ["items", "minItems", "maxItems"],
  object: ["properties", "required", "additionalProperties"],
  string: ["format", "minLength", "maxLength", "pattern"],
};

/** Several types become alternatives, each with the keywords that apply to it. */
export function withOneType(schema: JsonSchema): JsonSchema {
  const types = listOf(schema.type).map(String);
  if (types.filter((type) => type !== "null").length < 2) return schema;
  const formOf = (type: string): JsonSchema => {
    const own = Object.entries(schema).filter(([keyword]) => KEYWORDS_OF[type]?.includes(keyword));
    return withItems({ type, ...Object.fromEntries(own) });
  };
  return { ...without(schema, "type", ...Object.values(KEYWORDS_OF).flat()), anyOf: types.map(formOf) };
}

/** Gemini knows `anyOf` alone, one format of text, and only required fields that are listed. */
export function inGeminiKeywords(part: JsonSchema, root: JsonSchema): JsonSchema {
  const [only, another] = listOf(part.allOf);
  const single = only !== undefined && another === undefined && !part.properties;
  const merges = isCombined(part) && (part.properties !== undefined || another !== undefined);
  const whole = single ? { ...asSchema(only), ...without(part, "allOf") } : part;
  const { oneOf, format, required, ...rest } = merges ? intersected(part, root) : whole;
  const schema = {
    ...rest,
    ...(oneOf && { anyOf: oneOf }),
    ...(required && {
      required: listOf(required).filter((name) => Object.hasOwn(propertiesOf(rest), String(name))),
    }),
  };
  if (format === undefined) return schema;
  return format === "date-time" ? { ...schema, format } : noted(schema, `Format: ${format}.`);
}

/** Of several demands on a text or a number, the first will do. */
function intersected(schema: JsonSchema, root: JsonSchema): JsonSchema {
  const merged = asOneObject(schema, root);
  if (Object.keys(propertiesOf(merged)).length > 0) return merged;
  return { ...asSchema(listOf(schema.allOf)[0]), ...without(schema, ...COMBINERS) };
}

/** What any provider takes: the fields by name. One that is not plain is written as JSON text, and read back from it. */
export function flattened(schema: JsonSchema): JsonSchema {
  const fields = Object.entries(propertiesOf(schema)).map(([name, field]) => {
    const { type } = asSchema(field);
    const isPlain = type === "string" || type === "number" || type === "integer" || type === "boolean";
    return [
      name,
      isPlain ? { type } : { type: "string", description: "A list or an object goes here as JSON text." },
    ];
  });
  const required = listOf(schema.required).filter((name) =>
    Object.hasOwn(propertiesOf(schema), String(name)),
  );
  return { type: "object", properties: Object.fromEntries(fields), required };
}

function eitherOf(forms: readonly Json[]): JsonSchema {
  const distinct = [...new Map(forms.map((form) => [JSON.stringify(form), asSchema(form)])).values()];
  const [only = {}] = distinct;
  return distinct.length > 1 ? { anyOf: distinct } : only;
}

function asSchema(part: Json | undefined): JsonSchema {
  return isObject(part) ? part : {};
}

function noted(schema: JsonSchema, note: string): JsonSchema {
  return { ...schema, description: schema.description ? `${schema.description} ${note}` : note };
}
