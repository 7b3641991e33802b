import { canonical, isList, type JsonSchema } from "../core/json.js";
import { isLongNumber } from "../core/outside-json.js";
import { listOf, mapSchema, without } from "./keywords.js";

/** A hand-written schema in the words of draft 2020-12, whether it came as that, draft-07 or OpenAPI 3.0. */
export function modernise(schema: JsonSchema): JsonSchema {
  return mapSchema(schema, (part) => {
    // Ajv gives `id`, `$async` and `nullable` meanings that the draft does not.
    let modern = without(part, "$schema", "id", "$async", "nullable");
    // Draft-07 generators label each part with its own pointer, which 2020-12 forbids.
    if (typeof part.$id === "string" && part.$id.startsWith("#/")) modern = without(modern, "$id");
    if (part.nullable === true && part.type !== undefined) {
      modern = { ...modern, type: [...new Set([...listOf(part.type), "null"])] };
    }
    if (isList(part.items) && part.prefixItems === undefined) {
      const rest = part.additionalItems === undefined ? undefined : { items: part.additionalItems };
      modern = { ...without(modern, "items", "additionalItems"), prefixItems: part.items, ...rest };
    }
    return withModernBounds(modern);
  });
}

const BOUND = /^(minimum|maximum|exclusive(Minimum|Maximum)|multipleOf|(min|max)(Length|Items|Properties))$/;
const EXCLUSIVE_BOUNDS = { exclusiveMinimum: "minimum", exclusiveMaximum: "maximum" };

function withModernBounds(schema: JsonSchema): JsonSchema {
  const part = { ...schema };
  // A bound such as the largest 64-bit integer was read as text. As a bound it needs no exact digits.
  for (const [keyword, held] of Object.entries(part)) {
    if (!BOUND.test(keyword) || typeof held !== "string" || !isLongNumber(held)) continue;
    part[keyword] = Math.max(-Number.MAX_VALUE, Math.min(Number(held), Number.MAX_VALUE));
  }
  // Draft-04 and OpenAPI 3.0 have a flag beside the bound.
  for (const [exclusive, bound] of Object.entries(EXCLUSIVE_BOUNDS)) {
    const { [exclusive]: flag, [bound]: value } = part;
    if (typeof flag !== "boolean") continue;
    delete part[exclusive];
    if (!flag || value === undefined) continue;
    delete part[bound];
    part[exclusive] = value;
  }
  return part;
}

const WELL_KNOWN_FORMAT = /^(date|time|date-time|duration|email|hostname|ipv4|ipv6|uri|uuid)$/;

/** A generated schema without what costs a model tokens and tells it nothing. The library still enforces it. */
export function withoutNoise(schema: JsonSchema): JsonSchema {
  return mapSchema(modernise(schema), (part) => {
    const noise: string[] = [];
    if (part.minimum === Number.MIN_SAFE_INTEGER) noise.push("minimum");
    if (part.maximum === Number.MAX_SAFE_INTEGER) noise.push("maximum");
    if (canonical(part.propertyNames ?? null) === '{"type":"string"}') noise.push("propertyNames");
    if (typeof part.format === "string" && part.pattern !== undefined) {
      noise.push(WELL_KNOWN_FORMAT.test(part.format) ? "pattern" : "format");
    }
    return without(part, ...noise);
  });
}
