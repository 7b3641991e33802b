import type { Context } from "hono";
import { ConvokeError, type ErrorCode } from "../../core/errors.js";
import { say, type Words, wordsOf } from "../../core/words/say.js";
import { declaredBy } from "../../tools/failures.js";
import type { ApiError, Me } from "../api.js";
import { languageOf } from "./language.js";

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
    readonly words: Words,
    readonly options: ErrorOptions & { readonly retryAfterMs?: number } = {},
  ) {
    super(say(words), options);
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

/** What the caller is told of any error. Paths, addresses and stack traces stay in the log. */
export function refusalFor(error: unknown, http?: Context): Refusal {
  const { code, words, options } = asRefusal(error, http?.get("caller"));
  return new Refusal(code, say(words, http && languageOf(http)), options);
}

function asRefusal(error: unknown, caller?: Me): Refusal {
  if (error instanceof Refusal) return error;
  if (!(error instanceof ConvokeError)) return new Refusal("internal", { code: "server-failed" });
  if (error.code === "store") return new Refusal("store", { code: "store-down" });
  const outage = declaredBy(error.cause);
  if (outage?.failure.retryable) {
    const { retryAfterMs } = outage;
    return new Refusal("unavailable", { code: "cannot-check" }, { retryAfterMs });
  }
  // A 4xx says what is wrong with the request. A 5xx speaks of the server's insides, unless it is only closing.
  const isInternal = STATUS[error.code] >= 500 && error.code !== "closed";
  if (isInternal && !caller?.roles.includes("viewer")) return new Refusal(error.code, { code: "not-set-up" });
  const retryAfterMs = error.code === "over-budget" ? DAY_MS - (Date.now() % DAY_MS) : undefined;
  return new Refusal(error.code, wordsOf(error), { retryAfterMs });
}

/** The same words whether it does not exist or is someone else's. */
export function notFound(what: "run" | "ask" | "thread" | "key" | "agent", id: string): Refusal {
  return new Refusal("not-found", { code: `no-such-${what}`, id });
}
