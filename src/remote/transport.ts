import type { Json } from "../core/json.js";
import type { Message } from "./protocol.js";

/**
 * Carries one message to one worker, and gives its answer unread. It throws `Undelivered` only if the
 * worker certainly did not act on the message. After any other error, it may have.
 */
export type Transport = (message: Message, signal: AbortSignal) => Promise<Json>;

/** The worker answered with an error that leaves open whether it acted. */
export class Unanswered extends Error {
  constructor(
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

/** How long the worker asked to be left alone, if it did. */
export function waitAskedBy(error: unknown): number | undefined {
  return error instanceof Undelivered || error instanceof Unanswered ? error.retryAfterMs : undefined;
}

export class Undelivered extends Error {
  constructor(
    message: string,
    /** Set where the worker is well, but busy. */
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}
