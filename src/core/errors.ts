import { closest, distance } from "fastest-levenshtein";
import { say, type Worded, type Words, worded } from "./words/say.js";

export type ErrorCode =
  | "bad-config"
  | "bad-input"
  | "bad-plan"
  | "bad-usage"
  | "not-found"
  | "conflict"
  | "forbidden"
  | "too-large"
  | "overloaded"
  | "over-budget"
  | "closed"
  | "store";

/** Thrown for misuse and for a store that cannot be used. The message gives the place, cause and fix. */
export class ConvokeError extends Error {
  override readonly name = "ConvokeError";

  /** For a fault in a constructor's options: the keys that lead to it. */
  readonly at: readonly (string | number)[];

  readonly phrase?: Words;

  constructor(
    readonly code: ErrorCode,
    words: Words,
    options?: ErrorOptions & { at?: readonly (string | number)[] },
  ) {
    super(say(words), options);
    if (typeof words !== "string") this.phrase = words;
    this.at = options?.at ?? [];
  }
}

/** Where a failure came from. `user` is the project's own code: a tool, guard or mapper, or a remote agent. */
export type Origin = "user" | "model" | "store" | "engine";

/** An expected failure. It is a journalled value, never thrown. */
export interface Failure extends Worded {
  readonly code: string;
  /** Set when it ends a task. Runs that an earlier version stored have none. */
  readonly origin?: Origin;
  /** The code and message are the user's own, from `refuse`. The engine passes them on and never acts on them. */
  readonly declared?: true;
  /** The task where it began. */
  readonly path?: string;
  readonly retryable?: boolean;
}

/** A failure that the engine words itself, so that it can be shown in any language. */
export function newFailure(code: string, words: Words, more?: Omit<Failure, "code" | "message">): Failure {
  return { code, ...worded(words), ...more };
}

/** The only way in which the engine reads a failure's code, so that a user's "expired" is never taken for its own. */
export function engineCode(failure: Failure | undefined): string | undefined {
  return failure?.declared ? undefined : failure?.code;
}

/** Anything can be thrown, and many clients throw a plain `{ code, message }`. */
export function messageOf(error: unknown): string {
  // Node gives one with no message where every address of a host has refused the connection.
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join("; ");
  if (error instanceof Error) return error.message || error.name;
  if (typeof error !== "object" || error === null) return String(error);
  const fields = Object.entries(error).filter(([, value]) => ["string", "number"].includes(typeof value));
  const { message, code } = Object.fromEntries(fields);
  if (message !== undefined) return code === undefined ? String(message) : `${message} (${code})`;
  if ("error" in error && error.error instanceof Object && "message" in error.error)
    return messageOf(error.error);
  return fields.map((field) => field.join(": ")).join(", ") || "An object with no message was thrown.";
}

/** A sentence to append to a message about an unknown name: the near miss, or else the choices. */
export function suggest(name: string, known: readonly string[]): string {
  if (known.length === 0) return "";
  const nearest = closest(name, known);
  if (distance(name, nearest) <= Math.max(1, name.length / 3)) return ` Did you mean "${nearest}"?`;
  return ` Choose from: ${known.slice(0, 20).join(", ")}${known.length > 20 ? ", …" : "."}`;
}

const BREAKDOWNS = new Set([
  "bad-output",
  "bad-reply",
  "check-failed",
  "code-error",
  "context-too-long",
  "gave-up",
  "loop",
  "model-refused",
  "too-deep",
  "too-large",
  "too-many-turns",
]);

/** Whether something malfunctioned. A refusal such as "not found" is an answer, and does not count. */
export function isBreakdown(failure: Failure | undefined): boolean {
  return failure?.retryable === true || BREAKDOWNS.has(engineCode(failure) ?? "");
}
