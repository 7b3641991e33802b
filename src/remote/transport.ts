import type { Json } from "../core/json.js";
import type { Message } from "./protocol.js";

/** Sends one message, and gives the answer unparsed. Only `Undelivered` means that the worker certainly did not act. */
export type Transport = (message: Message, signal: AbortSignal) => Promise<Json>;

class TransportError extends Error {
  constructor(
    message: string,
    /** Set where the worker is well, but busy. */
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

/** The worker answered with an error that leaves open whether it acted. */
export class Unanswered extends TransportError {}

export class Undelivered extends TransportError {}

/** How long the worker asked to be left alone, if it did. */
export function waitAskedBy(error: unknown): number | undefined {
  return error instanceof TransportError ? error.retryAfterMs : undefined;
}
