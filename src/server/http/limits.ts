import { RateLimiterMemory, RateLimiterRes } from "rate-limiter-flexible";
import { Refusal } from "./errors.js";

const DEFAULT_PER_MINUTE = 6000;
const DEFAULT_STREAMS = 1000;

/** Gives a function that counts one request of a tenant, and throws if that is one too many. */
export function rateLimit(
  perMinute: Readonly<Record<string, number>> = {},
): (tenant: string) => Promise<void> {
  const limiterOf = (points: number): RateLimiterMemory => new RateLimiterMemory({ points, duration: 60 });
  const named = new Map(Object.entries(perMinute).map(([tenant, points]) => [tenant, limiterOf(points)]));
  const others = named.get("*") ?? limiterOf(DEFAULT_PER_MINUTE);
  return async (tenant) => {
    const limiter = named.get(tenant) ?? others;
    try {
      await limiter.consume(tenant);
    } catch (over) {
      if (!(over instanceof RateLimiterRes)) throw over;
      throw new Refusal(
        "rate-limited",
        { code: "rate-limited", count: limiter.points },
        { retryAfterMs: over.msBeforeNext },
      );
    }
  };
}

/** How much of something each tenant holds at once. */
export class Quota {
  readonly held = new Map<string, number>();

  constructor(
    private readonly limit: number,
    private readonly whenSpent: string,
  ) {}

  take(tenant: string, amount = 1): void {
    const total = (this.held.get(tenant) ?? 0) + amount;
    if (total > this.limit) throw new Refusal("overloaded", this.whenSpent);
    this.held.set(tenant, total);
  }

  give(tenant: string, amount = 1): void {
    const left = (this.held.get(tenant) ?? 0) - amount;
    if (left > 0) this.held.set(tenant, left);
    else this.held.delete(tenant);
  }
}

export interface Hold {
  /** Aborts once the hold is released, the caller has gone or the server is closing. */
  readonly signal: AbortSignal;
  release(): void;
}

/** The requests that stay open: event streams, and waits for an outcome. */
export class Holds {
  readonly quota: Quota;
  readonly #open = new Set<() => void>();
  #closed = false;

  constructor(limit = DEFAULT_STREAMS) {
    this.quota = new Quota(
      limit,
      `This tenant already has ${limit} streams and waits open (server.maxStreams).`,
    );
  }

  take(tenant: string, request: Request): Hold {
    this.quota.take(tenant);
    const ended = new AbortController();
    const release = (): void => {
      if (!this.#open.delete(release)) return;
      this.quota.give(tenant);
      request.signal.removeEventListener("abort", release);
      ended.abort();
    };
    this.#open.add(release);
    request.signal.addEventListener("abort", release);
    if (this.#closed || request.signal.aborted) release();
    return { signal: ended.signal, release };
  }

  close(): void {
    this.#closed = true;
    for (const release of this.#open) release();
  }
}
