/** How things stood when a call was sent. */
export interface Sent {
  /** Calls sent between two pauses share a round, so a burst of 429s counts as one. */
  readonly round: number;
  /** The calls in flight, this one included. */
  readonly load: number;
}

const FIRST_PAUSE_MS = 100;
const LONGEST_BACKOFF_MS = 10_000;
/** Retrying a refused load causes a pause for everyone, so it waits for this many pause lengths. */
const PAUSES_BETWEEN_PROBES = 10;
const LONGEST_HOLD_MS = 30_000;
/** This long after a pause, what caused it is taken to be over. */
const CALM_MS = 60_000;
const FORGET_MS = 600_000;

/**
 * Learns from 429s how many calls at once a server takes. A refusal halves the load. Successes bring it
 * back to just under the load that was refused, and after a while add one for each full set of calls.
 */
export class Pace {
  #limit = Infinity;
  #round = 0;
  /** Rounds refused since a success. */
  #streak = 0;
  /** The lowest load refused in the streak's first round. Later rounds start from a load that we cut. */
  #refusedLoad = Infinity;
  #holdUntil = 0;
  #stuckSince?: number;
  pausedUntil = 0;

  limit(now: number): number {
    if (now > this.pausedUntil + FORGET_MS) this.#limit = Infinity;
    return Math.floor(this.#limit);
  }

  send(load: number): Sent {
    return { round: this.#round, load };
  }

  /** How long the model will have gone without answering, when the pause ends. */
  stall(now: number): number {
    return this.pausedUntil > now ? this.pausedUntil - (this.#stuckSince ?? now) : 0;
  }

  pause(ms: number, now: number): void {
    if (now > this.pausedUntil + CALM_MS) {
      this.#stuckSince = undefined;
      this.#streak = 0;
    }
    this.pausedUntil = Math.max(this.pausedUntil, now + ms);
  }

  /** Gives the pause, which is never shorter than the server asked for. */
  refused({ round, load }: Sent, askedMs: number, now: number): number {
    this.pause(askedMs, now);
    if (round === this.#round) {
      this.#round++;
      if (++this.#streak === 1) this.#refusedLoad = Infinity;
    }
    if (this.#streak <= 1) this.#refusedLoad = Math.min(this.#refusedLoad, load);
    this.#limit = Math.min(this.#limit, Math.ceil(load / 2));
    this.#stuckSince ??= now;
    const backoff = Math.min(FIRST_PAUSE_MS * 2 ** Math.max(0, this.#streak - 1), LONGEST_BACKOFF_MS);
    const ms = Math.max(askedMs, backoff);
    this.pause(ms, now);
    this.#holdUntil = this.pausedUntil + Math.min(ms * PAUSES_BETWEEN_PROBES, LONGEST_HOLD_MS);
    return ms;
  }

  succeeded({ round }: Sent, now: number): void {
    this.#stuckSince = undefined;
    // A call from before the pause says nothing about the load since.
    if (round !== this.#round) return;
    this.#streak = 0;
    // If the only call in flight was refused, load was not the cause.
    const safe = this.#refusedLoad > 1 ? this.#refusedLoad - 1 : Infinity;
    if (this.#limit < safe || now > this.pausedUntil + CALM_MS) this.#limit += 1;
    else if (now >= this.#holdUntil) this.#limit += 1 / Math.floor(this.#limit);
  }
}
