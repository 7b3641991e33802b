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

/** The schema with its objects closed, if OpenAI's strict mode can then enforce it. */
export function strictForm(schema: JsonSchema): JsonSchema | undefined {
  const closed = structuredClone(schema);
  const all = subschemas(closed);
  if (schema.type !== "object" || "anyOf" in schema || !all.every(fitsStrictMode)) return undefined;
  for (const part of all) {
    if (isObject(part) && hasType(part, "object")) Object.assign(part, { additionalProperties: false });
  }
  return closed;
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
  const { properties, $defs, anyOf, oneOf, items } = schema;
  const children = [...[properties, $defs, anyOf, oneOf].flatMap(valuesOf), ...(items ? [items] : [])];
  return [schema, ...children.flatMap(subschemas)];
}

function valuesOf(collection: Json | undefined): Json[] {
  return typeof collection === "object" && collection !== null ? Object.values(collection) : [];
}

function hasType({ type }: JsonSchema, name: string): boolean {
  return isList(type) ? type.includes(name) : type === name;
}
