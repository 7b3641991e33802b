import { messageOf, type Origin } from "../core/errors.js";
import type { FailedAttempt } from "../core/events.js";
import { isObject } from "../core/json.js";

// A registered symbol, since a project and the CLI may each have loaded their own copy of the package.
const FAILED_ATTEMPT = Symbol.for("convoke.setback");

class Declared extends Error {
  readonly [FAILED_ATTEMPT]: FailedAttempt;

  constructor(failedAttempt: FailedAttempt) {
    super(failedAttempt.failure.message);
    this[FAILED_ATTEMPT] = failedAttempt;
  }
}

/** Ends a tool or a guard for a business reason. Nothing was done, and it is never retried. */
export function refuse(code: string, message: string): never {
  if (typeof message !== "string") refuse("refused", String(code));
  throw new Declared({ failure: { code: String(code), message, origin: "user", declared: true } });
}

/** Ends a task with one of Convoke's own codes. Nothing was done, and it is never retried. Users have `refuse`. */
export function failWith(code: string, message: string, origin: Origin = "engine"): never {
  throw new Declared({ failure: { code, message, origin } });
}

/** Ends a member because the plan assumes something that is not so. The lead plans again. */
export function falsePremise(message: string): never {
  failWith("false-premise", message, "user");
}

/** Ends an attempt that certainly had no effect, so that even a `once` tool may be tried again. */
export function unavailable(message: string, options: { retryAfterMs?: number } = {}): never {
  const { retryAfterMs } = options;
  const code = retryAfterMs === undefined ? "unavailable" : "rate-limited";
  throw new Declared({ failure: { code, message, origin: "user", retryable: true }, retryAfterMs });
}

/** Ends an attempt as another process said that it ended. */
export function failAs(failedAttempt: FailedAttempt): never {
  throw new Declared(failedAttempt);
}

export function declaredBy(error: unknown): FailedAttempt | undefined {
  return isDeclared(error) ? error[FAILED_ATTEMPT] : undefined;
}

function isDeclared(error: unknown): error is Declared {
  return isObject(error) && FAILED_ATTEMPT in error;
}

/** With the cause, since `fetch failed` alone says nothing. */
export function describeError(error: unknown): string {
  const cause = error instanceof Error && error.cause instanceof Error ? ` (${error.cause.message})` : "";
  return `${messageOf(error)}${cause}`.slice(0, 2000);
}

/** As the common HTTP clients and SDKs report a 401. */
export function isUnauthorized(error: unknown): boolean {
  if (!isObject(error)) return false;
  return [error.status, error.statusCode, isObject(error.response) && error.response.status].includes(401);
}
