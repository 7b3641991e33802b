import { isList, isObject, type Json, type JsonSchema } from "../core/json.js";

/** A `$ref` has 20 characters, but as many tokens as about 36 characters of other schema. */
const REF_COST = 36;

/**
 * Moves each part that is repeated to `$defs`, where that makes the schema cheaper to send. It knows only
 * the keywords that a plan's schema nests by.
 */
export function shareRepeats(schema: JsonSchema): JsonSchema {
  const uses = new Map<string, number>();
  const count = (part: JsonSchema): JsonSchema => {
    const key = JSON.stringify(part);
    const before = uses.get(key) ?? 0;
    uses.set(key, before + 1);
    // A repeated part is written once, so what it holds is counted once.
    return before === 0 ? mapParts(part, count) : part;
  };
  count(schema);

  const $defs: Record<string, JsonSchema> = {};
  const rewritten = new Map<string, JsonSchema>();
  const define = (body: JsonSchema): JsonSchema => {
    const name = `d${Object.keys($defs).length}`;
    $defs[name] = body;
    return { $ref: `#/$defs/${name}` };
  };
  const share = (part: JsonSchema): JsonSchema => {
    const key = JSON.stringify(part);
    const known = rewritten.get(key);
    if (known) return known;
    const body = mapParts(part, share);
    const times = uses.get(key) ?? 1;
    const result = (times - 1) * JSON.stringify(body).length > times * REF_COST ? define(body) : body;
    rewritten.set(key, result);
    return result;
  };
  const root = share(schema);
  return Object.keys($defs).length > 0 ? { ...root, $defs } : root;
}

function mapParts(schema: JsonSchema, change: (part: JsonSchema) => JsonSchema): JsonSchema {
  const { properties, items, anyOf } = schema;
  const changed = (part: Json): Json => (isObject(part) ? change(part) : part);
  return {
    ...schema,
    ...(isObject(properties) && {
      properties: Object.fromEntries(Object.entries(properties).map(([name, part]) => [name, changed(part)])),
    }),
    ...(isObject(items) && { items: change(items) }),
    ...(isList(anyOf) && { anyOf: anyOf.map(changed) }),
  };
}
