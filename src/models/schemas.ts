import { isList, isObject, type Json, type JsonSchema } from "../core/json.js";
import type { Structured } from "./config.js";
import type { Dialect } from "./providers.js";

/** The ways of asking a provider for this schema that could work, strictest first. */
export function formatsFor(schema: JsonSchema, dialect: Dialect | undefined): Structured[] {
  const isObjectRoot = schema.type === "object";
  // JSON mode yields an object, whatever the prompt asks for. Only Gemini's yields any value.
  const looser: Structured[] = isObjectRoot || dialect === "google" ? ["json", "prompt"] : ["prompt"];
  switch (dialect) {
    case "deepseek":
      return looser;
    case "google":
      return subschemas(schema).some(isFreeForm) ? looser : ["schema", ...looser];
    case "openai":
    case "anthropic":
    case "alibaba":
      return isObjectRoot ? ["schema", ...looser] : looser;
    case "compatible":
    case undefined:
      return ["schema", ...looser];
  }
}

/** Gemini's schemas cannot say "any value" or "any keys": it refuses them, or leaves the object empty. */
function isFreeForm(schema: Json): boolean {
  if (!isObject(schema) || !["type", "anyOf", "oneOf", "enum", "const", "$ref"].some((key) => key in schema))
    return true;
  if (hasType(schema, "array")) return schema.items === undefined;
  return (
    hasType(schema, "object") &&
    (Boolean(schema.additionalProperties) || valuesOf(schema.properties).length === 0)
  );
}

const STRICT_KEYWORDS = new Set(
  `$schema $defs $ref type title description enum const anyOf properties required additionalProperties items
   minItems maxItems pattern format minimum maximum exclusiveMinimum exclusiveMaximum multipleOf`.split(
    /\s+/,
  ),
);
const STRICT_FORMATS = /^(date-time|time|date|duration|email|hostname|ipv4|ipv6|uuid)$/;

/** Anchored, with no class escape such as \d and no lookaround. */
const PLAIN_PATTERN = /^\^(?!.*(\\[a-z]|\(\?)).*\$$/is;

/** The schema as it is sent, and whether OpenAI's strict mode can enforce it. The reply is checked against the original. */
export function wireSchema(
  original: JsonSchema,
  dialect: Dialect | undefined,
): { schema: JsonSchema; strict: boolean } {
  if (dialect !== "openai" && dialect !== "compatible") return { schema: original, strict: false };
  const schema = structuredClone(original);
  const parts = subschemas(schema);
  const strict = original.type === "object" && !("anyOf" in original) && parts.every(fitsStrictMode);
  for (const part of parts) {
    if (!isObject(part)) continue;
    if (strict && hasType(part, "object")) Object.assign(part, { additionalProperties: false });
    if (dialect !== "compatible") continue;
    for (const keyword of uncompilable(part)) Reflect.deleteProperty(part, keyword);
  }
  return { schema, strict };
}

/** Given one keyword that it cannot compile, llama.cpp drops the whole grammar. */
function uncompilable(schema: JsonSchema): string[] {
  const bounds = ["maxLength", "maxItems"].filter((keyword) => Number(schema[keyword]) > 1000);
  return PLAIN_PATTERN.test(String(schema.pattern)) ? bounds : [...bounds, "pattern"];
}

function fitsStrictMode(schema: Json): boolean {
  if (!isObject(schema) || isFreeForm(schema)) return false;
  const { required, properties, format } = schema;
  return (
    Object.keys(schema).every((keyword) => STRICT_KEYWORDS.has(keyword)) &&
    (format === undefined || STRICT_FORMATS.test(String(format))) &&
    (isList(required) ? required.length : 0) === valuesOf(properties).length
  );
}

function subschemas(schema: Json): Json[] {
  if (!isObject(schema)) return [schema];
  const { properties, $defs, anyOf, oneOf, allOf, prefixItems, items, additionalProperties } = schema;
  const listed = [properties, $defs, anyOf, oneOf, allOf, prefixItems].flatMap(valuesOf);
  const children = [...listed, items || [], additionalProperties || []].flat();
  return [schema, ...children.flatMap(subschemas)];
}

function valuesOf(collection: Json | undefined): Json[] {
  return typeof collection === "object" && collection !== null ? Object.values(collection) : [];
}

function hasType({ type }: JsonSchema, name: string): boolean {
  return isList(type) ? type.includes(name) : type === name;
}
