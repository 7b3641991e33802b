/** How an attempt ends when another service answered it with an HTTP error. */
import { isRejection } from "../http/status.js";
import { failAs, failWith, unavailable } from "./failures.js";

export interface HttpFault {
  readonly message: string;
  readonly status: number;
  readonly retryAfterMs?: number;
}

const DEFAULT_WAIT_MS = 1000;
/** The request was turned away for its credentials or its route, and not for what it asked. */
const MAY_PASS = [401, 407, 421, 425];

export function failForStatus({ status, message, retryAfterMs }: HttpFault, writes: boolean): never {
  if (!isRejection(status)) failUnanswered(message, writes, retryAfterMs);
  if (status === 429) unavailable(message, { retryAfterMs: retryAfterMs ?? DEFAULT_WAIT_MS });
  if (!MAY_PASS.includes(status)) failWith(status === 404 ? "not-found" : "refused", message, "user");
  try {
    unavailable(message);
  } catch (error) {
    // An account's token is renewed when a tool throws an error with the status 401.
    throw Object.assign(Object(error), { status });
  }
}

/** Ends an attempt that may have taken effect. If it can be made again, that waits for `retryAfterMs`. */
export function failUnanswered(message: string, writes: boolean, retryAfterMs?: number): never {
  const failure = { code: "tool-error", message, origin: "user", retryable: true } as const;
  failAs({ failure, uncertain: writes || undefined, retryAfterMs });
}
