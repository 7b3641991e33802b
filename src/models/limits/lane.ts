import { messageOf } from "../../core/errors.js";
import type { ModelResult } from "../caller.js";
import { isOutage, isThrottle } from "../failures.js";
import { FairQueue } from "./fair-queue.js";
import type { Grant, ModelLimits, SharedLimits } from "./limits.js";
import { Pace, type Sent } from "./pace.js";

export interface Job {
  readonly tenant: string;
  readonly signal: AbortSignal;
  /** An estimate, and the output cap. They count against `tokensPerMinute` until the usage is known. */
  readonly inputTokens: number;
  readonly outputTokens: number;
  /** It has a fallback, so it leaves the queue during a long pause or an outage. */
  readonly canMove: boolean;
  send(): Promise<ModelResult>;
}

/** Why a job left the queue with no result. */
export type Departure =
  | { readonly left: "aborted" }
  | { readonly left: "stalled"; readonly waitMs: number; readonly refusal?: string }
  | { readonly left: "uncounted"; readonly cause: string };

interface Turn {
  readonly grant: Grant;
  readonly sent: Sent;
}

interface Waiter {
  readonly job: Job;
  resolve(outcome: Turn | Departure): void;
}

/** How long a model may go without answering any call before waiting calls fail. */
const PATIENCE_MS = { canMove: 5_000, mustStay: 300_000 };
/** Nothing can lift a pause, so one absurd header must not close a model for good. */
const LONGEST_PAUSE_MS = 3_600_000;
/** A call that is refused every time, perhaps for its size, must not keep those behind it waiting. */
const REFUSALS_AT_THE_FRONT = 3;
const OUTAGE_MS = 30_000;
const SHARED_LIMITS = { retryMs: 500, patienceMs: 60_000 };

/** The queue, rate-limit pause and circuit breaker of one model on one account. */
export class Lane {
  readonly #queue = new FairQueue<Waiter>();
  readonly #movable = new Set<Waiter>();
  readonly #pace = new Pace();
  #inFlight = 0;
  #downUntil = 0;
  #lastRefusal?: string;
  #uncountedSince?: number;
  #isAdmitting = false;
  #wasWoken = false;
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly key: string,
    private readonly limits: ModelLimits,
    private readonly shared: SharedLimits,
  ) {}

  /** Until when the model is taken to be down, or 0. */
  get downUntil(): number {
    return this.#downUntil > performance.now() ? this.#downUntil : 0;
  }

  /** When it will be neither down nor paused. */
  get readyAt(): number {
    return Math.max(this.#downUntil, this.#pace.pausedUntil);
  }

  get #pausedMs(): number {
    return Math.max(0, this.#pace.pausedUntil - performance.now());
  }

  /** Sends the job when its turn comes, and again after each 429 that cost nothing. */
  async run(job: Job): Promise<ModelResult | Departure> {
    for (let refusals = 0; ; refusals++) {
      const turn = await this.#wait(job, refusals > 0 && refusals <= REFUSALS_AT_THE_FRONT);
      if ("left" in turn) return turn;
      let tokens = job.inputTokens;
      try {
        const result = await job.send();
        this.#learn(result, turn.sent);
        const usage = result.ok ? result.reply.usage : result.usage;
        if (usage) tokens = usage.inputTokens + usage.outputTokens;
        if (result.ok || usage || !isThrottle(result.failure)) return result;
        tokens = 0;
        if ((result.retryAfterMs ?? 0) > PATIENCE_MS.mustStay) return result;
      } finally {
        this.#inFlight--;
        this.#settle(turn.grant, tokens);
      }
    }
  }

  #wait(job: Job, hasReturned: boolean): Promise<Turn | Departure> {
    const { signal } = job;
    if (signal.aborted) return Promise.resolve({ left: "aborted" });
    if (this.#isStalledFor(job.canMove)) return Promise.resolve(this.#stalled());
    return new Promise((resolve) => {
      const abort = (): void => this.#dismiss(waiter, { left: "aborted" });
      const waiter: Waiter = {
        job,
        resolve: (outcome) => {
          signal.removeEventListener("abort", abort);
          this.#movable.delete(waiter);
          resolve(outcome);
        },
      };
      signal.addEventListener("abort", abort);
      if (job.canMove) this.#movable.add(waiter);
      this.#queue.add(waiter, job.tenant, hasReturned);
      if (this.#queue.next() === waiter) this.#wake();
    });
  }

  #dismiss(waiter: Waiter, departure: Departure): void {
    const wasNext = this.#queue.next() === waiter;
    this.#queue.remove(waiter, false);
    waiter.resolve(departure);
    if (wasNext) this.#wake();
  }

  #dismissAll(departure: Departure): void {
    for (let next = this.#queue.next(); next; next = this.#queue.next()) this.#dismiss(next, departure);
  }

  #dismissMovable(): void {
    for (const waiter of this.#movable) this.#dismiss(waiter, this.#stalled());
  }

  #dismissImpatient(): void {
    if (this.#isStalledFor(false)) this.#dismissAll(this.#stalled());
    else if (this.#isStalledFor(true)) this.#dismissMovable();
  }

  #isStalledFor(canMove: boolean): boolean {
    return this.#pace.stall(performance.now()) > PATIENCE_MS[canMove ? "canMove" : "mustStay"];
  }

  #stalled(): Departure {
    return { left: "stalled", waitMs: Math.ceil(this.#pausedMs), refusal: this.#lastRefusal };
  }

  #learn(result: ModelResult, sent: Sent): void {
    const now = performance.now();
    if (result.ok) {
      this.#pace.succeeded(sent, now);
      this.#downUntil = 0;
      this.#lastRefusal = undefined;
    } else if (isThrottle(result.failure)) {
      const ms = this.#pace.refused(sent, Math.min(result.retryAfterMs ?? 0, LONGEST_PAUSE_MS), now);
      this.#lastRefusal = result.failure.message;
      // If this fails, the pause still holds here, and other processes get a 429 of their own.
      this.shared.pause(this.key, ms).catch(() => {});
      this.#dismissImpatient();
    } else if (isOutage(result.failure)) {
      this.#downUntil = now + OUTAGE_MS;
      this.#dismissMovable();
    }
  }

  /** The reply is paid for, so it is returned without waiting for this update, even if the update fails. */
  #settle(grant: Grant, tokens: number): void {
    const wake = (): void => this.#wake();
    grant.settle(tokens).then(wake, wake);
  }

  /** One loop admits at a time. A wake-up that comes while it awaits a `take` is not lost. */
  #wake(): void {
    this.#wasWoken = true;
    if (this.#isAdmitting) return;
    this.#isAdmitting = true;
    clearTimeout(this.#timer);
    queueMicrotask(() => void this.#admitAll());
  }

  async #admitAll(): Promise<void> {
    let waitMs = 0;
    while (waitMs === 0 || this.#wasWoken) {
      this.#wasWoken = false;
      waitMs = await this.#admitNext().catch((error) => this.#uncounted(error));
    }
    this.#isAdmitting = false;
    if (waitMs < Infinity) this.#timer = setTimeout(() => this.#wake(), Math.ceil(waitMs));
  }

  /** Gives how long to wait before the next try, if nothing happens sooner. */
  async #admitNext(): Promise<number> {
    const waiter = this.#queue.next();
    if (!waiter || this.#inFlight >= this.#pace.limit(performance.now())) return Infinity;
    const pausedMs = this.#pausedMs;
    if (pausedMs > 0) return pausedMs;
    const { inputTokens, outputTokens } = waiter.job;
    const answer = await this.shared.take(this.key, this.limits, inputTokens + outputTokens);
    this.#uncountedSince = undefined;
    if (!answer.granted) {
      if (answer.paused) this.#pace.pause(answer.waitMs, performance.now());
      this.#dismissImpatient();
      return Math.max(1, answer.waitMs);
    }
    // While the take was under way, a 429 may have come, or the waiter may have left.
    if (this.#pausedMs > 0 || !this.#queue.remove(waiter, true)) this.#settle(answer, 0);
    else waiter.resolve({ grant: answer, sent: this.#pace.send(++this.#inFlight) });
    return 0;
  }

  /** If the shared limits cannot be read, nothing is sent. Calls wait through a short outage, and then fail. */
  #uncounted(error: unknown): number {
    const now = performance.now();
    this.#uncountedSince ??= now;
    if (now - this.#uncountedSince >= SHARED_LIMITS.patienceMs) {
      this.#uncountedSince = undefined;
      this.#dismissAll({ left: "uncounted", cause: messageOf(error) });
    }
    return SHARED_LIMITS.retryMs;
  }
}
