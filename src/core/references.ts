import { isList, isObject, type Json } from "./json.js";

/** `$t1.a.b` is `{ source: "t1", fields: ["a", "b"] }`. A list's item is read by its index: `$t1.0`. */
export interface Reference {
  readonly source: string;
  readonly fields: readonly string[];
}

/** As a field of a list: every item. `$t2.*.amount` is the list of their amounts. */
export const EVERY = "*";
/** As a field of a list, in a task with `each`: what it holds for the current item. */
export const CURRENT = "@";

/** What a task id, a step name and the head of a reference look like. */
export const NAME = /^[\p{L}_][\p{L}\p{N}_-]*$/u;

const REFERENCE = /^\$([\p{L}_][\p{L}\p{N}_-]*)((?:\.[^.[\]]*[^.[\]\s]|\[\d+\])*)$/u;

/** Reads a whole string as a reference. `$100`, `$$t1` and `see $t1` are text. */
export function parseReference(text: string): Reference | undefined {
  const [, source, trail] = REFERENCE.exec(text) ?? [];
  return source ? { source, fields: trail?.match(/[^.[\]]+/g) ?? [] } : undefined;
}

/** A condition is a reference, which holds if its value is truthy, or with "!" in front, if it is falsy. */
export function withoutNot(condition: string): string {
  return condition.replace(/^!/, "");
}

/** Every reference in a template, each with the keys that lead to it. */
export function* referencesIn(
  template: Json | undefined,
  at: readonly string[] = [],
): Generator<{ readonly reference: Reference; readonly text: string; readonly at: readonly string[] }> {
  if (typeof template === "string") {
    const reference = parseReference(template);
    if (reference) yield { reference, text: template, at };
  } else if (typeof template === "object" && template !== null) {
    for (const [key, item] of Object.entries(template)) yield* referencesIn(item, [...at, key]);
  }
}

export interface Resolved {
  readonly value: Json | undefined;
  /** The references that led nowhere. */
  readonly absent: readonly string[];
}

/** Fills a template. A missing field is left out, and so is a list with a missing item, lest it pass for complete. */
export function resolve(template: Json, read: (reference: Reference) => Json | undefined): Resolved {
  const absent: string[] = [];
  const fill = (part: Json): Json | undefined => {
    if (typeof part === "string") {
      const reference = parseReference(part);
      if (!reference) return part.startsWith("$$") ? part.slice(1) : part;
      const value = read(reference);
      if (value === undefined) absent.push(part);
      return value;
    }
    if (isList(part)) {
      const items = part.map(fill);
      return items.every((item) => item !== undefined) ? items : undefined;
    }
    if (!isObject(part)) return part;
    return Object.fromEntries(
      Object.entries(part).flatMap(([key, item]) => {
        const value = fill(item);
        return value === undefined ? [] : [[key, value]];
      }),
    );
  };
  return { value: fill(template), absent };
}

/** Which item of an `each` is being worked on, and how many there are. */
export interface Position {
  readonly index: number;
  readonly total: number;
}

/** What these fields lead to within a value. */
export function follow(
  value: Json | undefined,
  fields: readonly string[],
  position?: Position,
): Json | undefined {
  const [field, ...rest] = fields;
  if (field === undefined || value === undefined) return value;
  if (!isList(value))
    return isObject(value) && Object.hasOwn(value, field) ? follow(value[field], rest, position) : undefined;
  // An item that lacks the field leaves null, since a shorter list would pass for a complete one.
  if (field === EVERY) return value.map((item) => follow(item, rest, position) ?? null);
  // In a list of another length, the same place is not the same item.
  if (field === CURRENT)
    return value.length === position?.total ? follow(value[position.index], rest, position) : undefined;
  return /^\d+$/.test(field) ? follow(value[Number(field)], rest, position) : undefined;
}
