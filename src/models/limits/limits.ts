import { remembered } from "../../core/collections/maps.js";
import { Line } from "./line.js";

/** What a model may be sent. Each is a whole number, and an absent one is no limit. */
export interface ModelLimits {
  /** Calls in flight at once. */
  readonly concurrency?: number;
  /** Calls started in any 60 seconds. */
  readonly requestsPerMinute?: number;
  /** Input and output tokens of the calls started in any 60 seconds. */
  readonly tokensPerMinute?: number;
}

/**
 * The counts that all processes calling a model must agree on. Queueing, fairness between tenants and
 * learning from 429s stay in the gateway, which has at most one `take` under way for a key.
 *
 * - A key stands for an endpoint, account and model. It is 32 hex digits, the same in every process.
 * - Times are durations, so an implementation uses one clock of its own, such as the database's.
 * - A method may reject. The gateway then repeats a `take`, but never a `settle` or a `pause`.
 *
 * An implementation that spans processes has two more duties. It frees, within seconds, a slot whose
 * process died or whose `settle` failed, for instance by renewing a lease while the call lasts. And it
 * lets refused processes go in turn: one that has just settled asks again at once, and would always win.
 */
export interface SharedLimits {
  /**
   * Atomically, and without waiting: grants a call if the key is not paused and the call fits every
   * limit, counting one slot, one request and `tokens`. A refusal counts nothing. A call of more than
   * `tokensPerMinute` fits when no tokens are counted. With no limits, only the pause need be looked at.
   */
  take(key: string, limits: ModelLimits, tokens: number): Promise<Grant | Refusal>;
  /** Refuses every `take` of the key for `ms` from now. It never shortens a pause. */
  pause(key: string, ms: number): Promise<void>;
}

export interface Grant {
  readonly granted: true;
  /** Called once. Frees the slot, and corrects the tokens, which count until 60 s after the grant. */
  settle(tokens: number): Promise<void>;
}

export interface Refusal {
  readonly granted: false;
  readonly paused: boolean;
  /** What is left of the pause. Otherwise when to ask again: soon, if another's `settle` could make room. */
  readonly waitMs: number;
}

/** What counts against a key's limits now. */
export interface Counted {
  readonly requests: number;
  readonly tokens: number;
  readonly inFlight: number;
  readonly untilOldestLapses: number;
}

export const MINUTE_MS = 60_000;
const ASK_AGAIN_MS = 100;

interface Counts {
  pausedUntil: number;
  inFlight: number;
  /** The last minute's grants. A fixed window would let twice the limit through around its edge. */
  readonly recent: Line<{ readonly until: number; tokens: number }>;
  tokens: number;
}

/** Limits that hold within one process. */
export function memoryLimits(): SharedLimits {
  const byKey = new Map<string, Counts>();

  const countsOf = (key: string): Counts =>
    remembered(byKey, key, () => ({ pausedUntil: 0, inFlight: 0, recent: new Line(), tokens: 0 }));

  return {
    async take(key, limits, tokens) {
      const counts = countsOf(key);
      const now = performance.now();
      if (counts.pausedUntil > now) return { granted: false, paused: true, waitMs: counts.pausedUntil - now };
      forgetOld(counts, now);
      const untilOldestLapses = (counts.recent.first?.item.until ?? now) - now;
      const waitMs = waitFor({ ...counts, requests: counts.recent.size, untilOldestLapses }, limits, tokens);
      return waitMs > 0 ? { granted: false, paused: false, waitMs } : grant(counts, tokens, now);
    },
    async pause(key, ms) {
      const counts = countsOf(key);
      counts.pausedUntil = Math.max(counts.pausedUntil, performance.now() + ms);
    },
  };
}

function forgetOld(counts: Counts, now: number): void {
  for (let old = counts.recent.first; old && old.item.until <= now; old = counts.recent.first) {
    counts.tokens -= old.item.tokens;
    counts.recent.leave(old);
  }
}

/** How long until a call should ask again, or 0 if it fits. */
export function waitFor(counts: Counted, limits: ModelLimits, tokens: number): number {
  const { concurrency = Infinity, requestsPerMinute = Infinity, tokensPerMinute = Infinity } = limits;
  const { untilOldestLapses } = counts;
  if (counts.requests >= requestsPerMinute) return untilOldestLapses;
  if (counts.inFlight >= concurrency) return ASK_AGAIN_MS;
  if (counts.tokens === 0 || counts.tokens + tokens <= tokensPerMinute) return 0;
  return counts.inFlight > 0 ? Math.min(ASK_AGAIN_MS, untilOldestLapses) : untilOldestLapses;
}

function grant(counts: Counts, tokens: number, now: number): Grant {
  const call = { until: now + MINUTE_MS, tokens };
  counts.recent.join(call);
  counts.tokens += tokens;
  counts.inFlight++;
  return {
    granted: true,
    async settle(used) {
      counts.inFlight--;
      if (call.until <= performance.now()) return;
      counts.tokens += used - call.tokens;
      call.tokens = used;
    },
  };
}
