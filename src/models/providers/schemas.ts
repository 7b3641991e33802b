/** What each provider takes of JSON Schema, for tools' inputs and for replies. */
import { isList, isObject, type Json, type JsonSchema } from "../../core/json.js";
import { listOf, mapSchema, propertiesOf, without } from "../../schemas/keywords.js";
import type { Target } from "../target.js";
import {
  asOneObject,
  inGeminiKeywords,
  isCombined,
  withItems,
  withOneType,
  withoutBooleans,
  withPlainRefs,
  withPrefixItems,
  withTextChoices,
} from "./loosen-schema.js";
import { makerOf } from "./maker.js";

type Recipient = Pick<Target, "dialect" | "id">;

/** The schema as this model's provider takes it. It allows all that the original does, and may allow more. */
export function fitSchema(original: JsonSchema, use: "tool" | "reply", target: Recipient): JsonSchema {
  const maker = makerOf(target);
  // A model object of another provider has a client of its own to do this.
  if (maker === undefined && target.dialect === undefined) return original;
  const root = withPlainRefs(original);
  const fitted = mapSchema(use === "tool" ? asArguments(root) : root, (given) => {
    const part = withPrefixItems(withoutBooleans(given));
    if (maker === "google") return withOneType(withItems(withTextChoices(inGeminiKeywords(part, root))));
    // Anthropic holds each choice to a list of types as if that were one type.
    if (maker === "anthropic")
      return withItems(part.enum && isList(part.type) ? without(part, "type") : part);
    if (maker) return withItems(part);
    return use === "reply" && target.dialect === "compatible" ? without(part, ...uncompilable(part)) : part;
  });
  const closes = use === "reply" && isStrict(fitted, target);
  return closes ? mapSchema(fitted, closed) : fitted;
}

/** A tool's input must be one object with its fields listed, and not a choice among several. */
function asArguments(root: JsonSchema): JsonSchema {
  const whole = isCombined(root) || root.$ref ? asOneObject(root, root) : root;
  return { ...without(whole, "enum", "const", "not"), properties: propertiesOf(whole) };
}

/** Whether the provider can hold a reply to this fitted schema, and still let the model write all that it allows. */
export function canConstrain(schema: JsonSchema, target: Recipient): boolean {
  const maker = makerOf(target);
  if (target.dialect === "deepseek") return false;
  if (maker === "google") return !hasFreeForm(schema);
  if (maker === "anthropic" && subschemas(schema).some(isAnyValue)) return false;
  const needsObject = maker === "openai" || maker === "anthropic" || target.dialect === "alibaba";
  return !needsObject || (schema.type === "object" && !isCombined(schema) && "properties" in schema);
}

/** Gemini's own form of schema cannot say "any value" or "any keys": it refuses them, or leaves the object empty. */
export function hasFreeForm(schema: JsonSchema): boolean {
  return subschemas(schema).some(isFreeForm);
}

function isAnyValue(schema: JsonSchema): boolean {
  return !["type", "anyOf", "oneOf", "allOf", "enum", "const", "$ref"].some((keyword) => keyword in schema);
}

function isFreeForm(schema: JsonSchema): boolean {
  if (hasType(schema, "array")) return schema.items === undefined;
  const isOpen = Boolean(schema.additionalProperties) || valuesOf(schema.properties).length === 0;
  return isAnyValue(schema) || (hasType(schema, "object") && isOpen);
}

const STRICT_KEYWORDS = new Set(
  `$schema $defs $ref type title description enum const anyOf properties required additionalProperties items
   minItems maxItems pattern format minimum maximum exclusiveMinimum exclusiveMaximum multipleOf`.split(
    /\s+/,
  ),
);
const STRICT_FORMATS = /^(date-time|time|date|duration|email|hostname|ipv4|ipv6|uuid)$/;

/** Whether OpenAI's strict mode, which compatible servers also have, can enforce this fitted schema. */
export function isStrict(schema: JsonSchema, { dialect }: Recipient): boolean {
  if (dialect !== "openai" && dialect !== "compatible") return false;
  return schema.type === "object" && !isCombined(schema) && subschemas(schema).every(fitsStrictMode);
}

function fitsStrictMode(schema: JsonSchema): boolean {
  const { required, properties, format } = schema;
  return (
    !isFreeForm(schema) &&
    Object.keys(schema).every((keyword) => STRICT_KEYWORDS.has(keyword)) &&
    (format === undefined || STRICT_FORMATS.test(String(format))) &&
    listOf(required).length === valuesOf(properties).length
  );
}

function closed(schema: JsonSchema): JsonSchema {
  return hasType(schema, "object") ? { ...schema, additionalProperties: false } : schema;
}

/** Anchored, with no class escape such as \d and no lookaround. */
const PLAIN_PATTERN = /^\^(?!.*(\\[a-z]|\(\?)).*\$$/is;

/** Given one keyword that it cannot compile, llama.cpp drops the whole grammar. */
function uncompilable(schema: JsonSchema): string[] {
  const bounds = ["maxLength", "maxItems"].filter((keyword) => Number(schema[keyword]) > 1000);
  return PLAIN_PATTERN.test(String(schema.pattern)) ? bounds : [...bounds, "pattern"];
}

function subschemas(schema: Json): JsonSchema[] {
  if (!isObject(schema)) return [];
  const { properties, $defs, anyOf, oneOf, allOf, prefixItems, items, additionalProperties } = schema;
  const listed = [properties, $defs, anyOf, oneOf, allOf, prefixItems].flatMap(valuesOf);
  return [schema, ...[...listed, ...listOf(items), ...listOf(additionalProperties)].flatMap(subschemas)];
}

function valuesOf(collection: Json | undefined): Json[] {
  return typeof collection === "object" && collection !== null ? Object.values(collection) : [];
}

function hasType({ type }: JsonSchema, name: string): boolean {
  return listOf(type).includes(name);
}
