import { ConvokeError, type ErrorCode } from "../core/errors.js";
import { declaredBy } from "../tools/failures.js";
import type { ApiError, Me } from "./api.js";

const STATUS: Readonly<Record<ErrorCode | HttpCode, number>> = {
  "bad-input": 400,
  "bad-plan": 400,
  "bad-usage": 400,
  malformed: 400,
  "too-deep": 400,
  unauthenticated: 401,
  forbidden: 403,
  "not-found": 404,
  conflict: 409,
  "too-large": 413,
  "rate-limited": 429,
  overloaded: 429,
  "over-budget": 429,
  internal: 500,
  "bad-config": 503,
  closed: 503,
  store: 503,
  unavailable: 503,
};

type HttpCode = "malformed" | "too-deep" | "unauthenticated" | "rate-limited" | "unavailable" | "internal";

/** A request that the server turns down. Its message is for the caller. */
export class Refusal extends Error {
  constructor(
    readonly code: ErrorCode | HttpCode,
    message: string,
    readonly options: ErrorOptions & { readonly retryAfterMs?: number } = {},
  ) {
    super(message, options);
  }

  get status(): number {
    return STATUS[this.code];
  }

  get body(): ApiError {
    return { error: { code: this.code, message: this.message } };
  }

  toResponse(): Response {
    const headers = new Headers();
    if (this.status === 401) headers.set("www-authenticate", "Bearer");
    if (this.status === 429 || this.status === 503) {
      headers.set("retry-after", String(Math.ceil((this.options.retryAfterMs ?? 1000) / 1000)));
    }
    return Response.json(this.body, { status: this.status, headers });
  }
}

const DAY_MS = 86_400_000;

/** These say what is wrong with the request. Any other speaks of the server's insides. */
const ABOUT_THE_REQUEST: ReadonlySet<ErrorCode> = new Set([
  "bad-input",
  "bad-plan",
  "bad-usage",
  "forbidden",
  "not-found",
  "conflict",
  "too-large",
  "overloaded",
  "over-budget",
  "closed",
]);

/** What the caller is told of any error. Paths, addresses and stack traces stay in the log. */
export function refusalFor(error: unknown, caller?: Me): Refusal {
  if (error instanceof Refusal) return error;
  if (!(error instanceof ConvokeError))
    return new Refusal("internal", "The server failed. Its log says why.");
  if (error.code === "store") return new Refusal("store", "The store cannot be used just now. Try again.");
  const outage = declaredBy(error.cause);
  if (outage?.failure.retryable) {
    const { retryAfterMs } = outage;
    return new Refusal("unavailable", "The input cannot be checked just now. Try again.", { retryAfterMs });
  }
  if (!ABOUT_THE_REQUEST.has(error.code) && !caller?.roles.includes("viewer"))
    return new Refusal(error.code, "The server is not set up to do that. Its log says why.");
  const retryAfterMs = error.code === "over-budget" ? DAY_MS - (Date.now() % DAY_MS) : undefined;
  return new Refusal(error.code, error.message, { retryAfterMs });
}

/** The same words whether it does not exist or is someone else's. */
export function notFound(what: string, id: string): Refusal {
  return new Refusal("not-found", `There is no ${what} "${id}" that this key may see.`);
}
