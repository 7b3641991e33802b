/**
 * Restricts a tool's `identifiers` to those that the model was shown. They are not restricted to those that the tool
 * would accept, since a model that could not name the requested record would name another.
 */

import { remembered } from "../../core/collections/maps.js";
import { isList, isObject, type Json, type JsonSchema } from "../../core/json.js";
import { type Message, textOfParts } from "../../core/model.js";
import { compilePattern } from "../../routing/rules.js";
import { withoutDate } from "../date.js";
import type { Offer } from "./calls.js";

/** With more than this many, a schema leaves the argument free, and only the call is checked. */
const MOST_LISTED = 200;
/** Lets a model that has begun a call say that it lacks the identifier. The call is then refused. */
const UNKNOWN = "unknown";

export type ShownIds = (pattern: string) => readonly string[];

/** Finds identifiers in earlier turns, the brief less its date, and results. Corrections and errors repeat made-up ones. */
export function shownIn(system: string, messages: readonly Message[], opening: number): ShownIds {
  const found = new Map<string, readonly string[]>();
  const find = (pattern: string): string[] => {
    const texts = messages.flatMap((message, at) =>
      at < opening || (message.role === "tool" && !message.failed)
        ? withoutDate(textOfParts(message.parts))
        : [],
    );
    const matcher = compilePattern(pattern).matcher([system, ...texts].join("\n"));
    const ids = new Set<string>();
    while (matcher.find()) ids.add(matcher.group(Math.min(matcher.groupCount(), 1)) ?? "");
    return [...ids].filter(Boolean);
  };
  return (pattern) => remembered(found, pattern, () => find(pattern));
}

/** The tool's input, with each identifier a choice among those shown. */
export function heldInput({ input, identifiers = {} }: Offer, shown: ShownIds): JsonSchema {
  const properties = isObject(input.properties) ? input.properties : {};
  const held = Object.entries(identifiers).flatMap(([field, pattern]) => {
    const own = properties[field];
    if (!isObject(own) || shown(pattern).length > MOST_LISTED) return [];
    const choice = { type: "string", enum: [...shown(pattern), UNKNOWN] };
    return [[field, own.type === "array" ? { ...own, items: choice } : choice]];
  });
  return held.length > 0 ? { ...input, properties: { ...properties, ...Object.fromEntries(held) } } : input;
}

/** What is wrong, if the arguments hold an identifier that was not shown. */
export function madeUp({ identifiers = {} }: Offer, input: Json, shown: ShownIds): string | undefined {
  for (const [field, pattern] of Object.entries(identifiers)) {
    const given = isObject(input) ? input[field] : undefined;
    const stray = (isList(given) ? given : [given]).find(
      (id) => typeof id === "string" && !shown(pattern).includes(id),
    );
    if (typeof stray !== "string") continue;
    // A near miss is not suggested: the nearest id is another record's.
    return `${field}: ${JSON.stringify(stray)} is not among the ids that you were shown. Copy one exactly, or look it up.`;
  }
  return undefined;
}
