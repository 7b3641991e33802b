import { unescape as percentDecode } from "node:querystring";
import { isList, isObject, type Json, type JsonObject, type JsonSchema } from "../core/json.js";

const HOLDS_SCHEMAS =
  /^(items|(prefix|additional|unevaluated)Items|contains|(additional|unevaluated)Properties|propertyNames|(all|any|one)Of|not|if|then|else)$/;
const HOLDS_NAMED_SCHEMAS =
  /^(properties|patternProperties|dependentSchemas|dependencies|\$defs|definitions)$/;

/** Rewrites a schema and those within it, innermost first. */
export function mapSchema(schema: JsonSchema, change: (schema: JsonSchema) => JsonSchema): JsonSchema {
  return change(mapParts(schema, (part) => mapSchema(part, change)));
}

/** Rewrites the schemas directly within this one. Data, such as a default, is left alone. */
export function mapParts(schema: JsonSchema, change: (part: JsonSchema) => JsonSchema): JsonSchema {
  const visit = (part: Json): Json => {
    if (isList(part)) return part.map(visit);
    return isObject(part) ? change(part) : part;
  };
  const entries = Object.entries(schema).map(([keyword, held]): [string, Json] => {
    if (HOLDS_SCHEMAS.test(keyword)) return [keyword, visit(held)];
    if (!HOLDS_NAMED_SCHEMAS.test(keyword) || !isObject(held)) return [keyword, held];
    return [keyword, Object.fromEntries(Object.entries(held).map(([name, part]) => [name, visit(part)]))];
  });
  return Object.fromEntries(entries);
}

/** What a `$ref` such as `#/$defs/Order` points at. References by `$id` or anchor are not followed. */
export function followRef(ref: string, root: JsonSchema): Json | undefined {
  return /^#(\/|$)/.test(ref) ? valueAt(root, keysOfPointer(percentDecode(ref))) : undefined;
}

export function keysOfPointer(pointer: string): string[] {
  const [, ...keys] = pointer.split("/");
  return keys.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}

export function valueAt(value: Json | undefined, keys: readonly string[]): Json | undefined {
  return keys.reduce((part, key) => {
    if (isList(part)) return /^\d+$/.test(key) ? part[Number(key)] : undefined;
    return isObject(part) && Object.hasOwn(part, key) ? part[key] : undefined;
  }, value);
}

/** The value of a keyword that holds a list, or one item standing for a list, as `type` may. */
export function listOf(held: Json | undefined): readonly Json[] {
  if (held === undefined) return [];
  return isList(held) ? held : [held];
}

export function propertiesOf(schema: JsonSchema): JsonObject {
  return isObject(schema.properties) ? schema.properties : {};
}

/** The fields that a caller must give. One with a default is filled in before it can be missed. */
export function requiredOf(schema: JsonSchema): string[] {
  return listOf(schema.required)
    .map(String)
    .filter((name) => valueAt(schema, ["properties", name, "default"]) === undefined);
}

/** The only values that a schema allows, if it lists them. */
export function choicesOf(schema: JsonSchema): readonly Json[] | undefined {
  if (schema.const !== undefined) return [schema.const];
  return isList(schema.enum) ? schema.enum : undefined;
}

/** The types that a schema states, or that its keywords suggest. Empty where it says nothing. */
export function typeNamesOf(schema: JsonSchema): string[] {
  if (schema.type !== undefined) return listOf(schema.type).map(String);
  if (schema.properties || schema.required || schema.additionalProperties) return ["object"];
  return schema.items || schema.prefixItems ? ["array"] : [];
}

export function typeNameOf(value: Json): string {
  if (value === null) return "null";
  return isList(value) ? "array" : typeof value;
}

export function without(schema: JsonSchema, ...keywords: readonly string[]): JsonSchema {
  return Object.fromEntries(Object.entries(schema).filter(([keyword]) => !keywords.includes(keyword)));
}
