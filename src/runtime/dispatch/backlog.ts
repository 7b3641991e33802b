import { FairQueue } from "../../models/limits/fair-queue.js";
import type { DueRun, Held } from "../../store/leases.js";
import type { Taker } from "./scheduler.js";

/** A claim from a dead owner adds a strike, and finishing a task clears them. */
const SUSPECT_STRIKES = 3;
/** The suspect being retried may be waiting for a business key that the next suspect holds. */
const LONGEST_TRIAL_MS = 30_000;

export function isSuspect({ strikes, owner }: DueRun): boolean {
  return strikes >= SUSPECT_STRIKES - 1 && owner !== null;
}

/** Due runs that this process has seen and has no room for yet. */
export class Backlog {
  #queue = new FairQueue<DueRun>();
  #trialEnds = 0;

  get isEmpty(): boolean {
    return this.#queue.next() === undefined;
  }

  /**
   * A run is a suspect once three processes in a row have died while driving it. Suspects are retried one at a
   * time, so that the run which causes the crashes does not get the others blocked. `held` shows if one is running.
   */
  replace(due: readonly DueRun[], held: readonly Held[], now: number): void {
    const trying = now < this.#trialEnds && held.some(({ strikes }) => strikes >= SUSPECT_STRIKES);
    const suspect = trying ? undefined : due.filter(isSuspect).sort((a, b) => a.strikes - b.strikes)[0];
    if (suspect) this.#trialEnds = now + LONGEST_TRIAL_MS;
    this.#queue = new FairQueue();
    for (const run of due) if (!isSuspect(run) || run === suspect) this.#queue.add(run, run.tenant);
  }

  /** Hands over as many as there is room for, beginning with the tenant that has the fewest being driven. */
  fill(taker: Taker): void {
    while (taker.hasRoom()) {
      const run = this.#queue.next(taker.loadOf);
      if (!run) return;
      this.#queue.remove(run, true);
      void taker.take(run);
    }
  }
}
