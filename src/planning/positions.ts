import type { JsonSchema } from "../core/json.js";
import { bound } from "./input-schema.js";

/** What a task at some position in a plan may be called, and which tasks it may name. */
export interface Position {
  readonly id: JsonSchema;
  /** Absent where there is no task to wait for. */
  readonly dependsOn?: JsonSchema;
  /** The ids that it may read, as patterns. */
  readonly readable: readonly string[];
  /** A reference to the request or to a whole result, or null. */
  readonly wholeInput: JsonSchema;
}

const NUMBERED = /^t(\d{1,9})$/;

/**
 * `count` positions, which between them allow a plan of `maxTasks`. Each has one id and may name only
 * those before it. If they are too few for that, the last is open: it takes any later id, and may name any.
 */
export function positionsOf(
  count: number,
  maxTasks: number,
  finished: readonly string[],
  taken: readonly string[],
): Position[] {
  const last = taken.reduce((most, id) => Math.max(most, Number(NUMBERED.exec(id)?.[1] ?? 0)), 0);
  const ids = Array.from(
    { length: count < maxTasks ? count - 1 : count },
    (_, index) => `t${last + index + 1}`,
  );
  const exact = ids.map((id, index) => exactPosition(id, [...finished, ...ids.slice(0, index)]));
  return count < maxTasks ? [...exact, openPosition(last + ids.length, maxTasks, finished)] : exact;
}

function exactPosition(id: string, earlier: readonly string[]): Position {
  const dependsOn = { type: "array", items: { enum: earlier }, ...bound("maxItems", earlier.length) };
  return {
    id: { const: id },
    ...(earlier.length > 0 && { dependsOn }),
    readable: earlier,
    wholeInput: { enum: ["$input", ...earlier.map((one) => `$${one}`), null] },
  };
}

function openPosition(after: number, maxTasks: number, finished: readonly string[]): Position {
  const readable = ["t[0-9]{1,9}", ...finished.filter((id) => !NUMBERED.test(id))];
  const ids = readable.join("|");
  return {
    id: matching(`t(${numbersAbove(after)})`),
    dependsOn: {
      type: "array",
      items: matching(`(${ids})`),
      ...bound("maxItems", maxTasks + finished.length),
    },
    readable,
    wholeInput: { anyOf: [matching(`[$](input|${ids})`), { type: "null" }] },
  };
}

/** A pattern for the numbers above this one. With a lookahead it would be short, but no grammar takes that. */
function numbersAbove(number: number): string {
  const digits = String(number);
  const sameLength = [...digits].flatMap((digit, index) =>
    digit === "9"
      ? []
      : `${digits.slice(0, index)}[${Number(digit) + 1}-9]${"[0-9]".repeat(digits.length - index - 1)}`,
  );
  return [...sameLength, `[1-9][0-9]{${digits.length},${digits.length + 3}}`].join("|");
}

export function matching(pattern: string): JsonSchema {
  return { type: "string", pattern: `^${pattern}$` };
}
