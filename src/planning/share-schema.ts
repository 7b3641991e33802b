import { remembered } from "../core/collections/maps.js";
import type { JsonSchema } from "../core/json.js";
import { mapParts } from "../schemas/keywords.js";

/** A `$ref` has 20 characters, but as many tokens as about 36 characters of other schema. */
const REF_COST = 36;

/** Moves each part that is repeated to `$defs`, where that makes the schema cheaper to send. */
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
    return remembered(rewritten, key, () => {
      const body = mapParts(part, share);
      const times = uses.get(key) ?? 1;
      return (times - 1) * JSON.stringify(body).length > times * REF_COST ? define(body) : body;
    });
  };
  const root = share(schema);
  return Object.keys($defs).length > 0 ? { ...root, $defs } : root;
}
