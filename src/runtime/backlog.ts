import type { DueRun, Held } from "../store/leases.js";
import type { Taker } from "./scheduler.js";

/** A claim from a dead owner adds a strike, and finishing a task clears them. */
const SUSPECT_STRIKES = 3;
/** The one on trial may be waiting for a business key that the next one holds. */
const LONGEST_TRIAL_MS = 30_000;

export function isSuspect({ strikes, owner }: DueRun): boolean {
  return strikes >= SUSPECT_STRIKES - 1 && owner !== null;
}

/** Due runs that this process has seen and has no room for yet. */
export class Backlog {
  #byTenant = new Map<string, DueRun[]>();
  #trialEnds = 0;

  get isEmpty(): boolean {
    return this.#byTenant.size === 0;
  }

  /**
   * Runs that were aboard when three processes died in a row come back one at a time, so that the one
   * which is killing them does not get the others blocked. `held` shows whether one is being tried now.
   */
  replace(due: readonly DueRun[], held: readonly Held[], now: number): void {
    const trying = now < this.#trialEnds && held.some(({ strikes }) => strikes >= SUSPECT_STRIKES);
    const suspect = trying ? undefined : due.filter(isSuspect).sort((a, b) => a.strikes - b.strikes)[0];
    if (suspect) this.#trialEnds = now + LONGEST_TRIAL_MS;
    this.#byTenant = new Map();
    for (const run of due) {
      if (isSuspect(run) && run !== suspect) continue;
      const runs = this.#byTenant.get(run.tenant) ?? [];
      this.#byTenant.set(run.tenant, runs);
      runs.push(run);
    }
  }

  /** Hands over as many as there is room for. */
  fill(taker: Taker): void {
    while (taker.hasRoom()) {
      const run = this.#take(taker.loadOf);
      if (!run) return;
      void taker.take(run);
    }
  }

  /** The longest-due run of the tenant that has the fewest being driven. Ties go round. */
  #take(load: (tenant: string) => number): DueRun | undefined {
    let chosen: string | undefined;
    for (const tenant of this.#byTenant.keys())
      if (chosen === undefined || load(tenant) < load(chosen)) chosen = tenant;
    const runs = chosen === undefined ? undefined : this.#byTenant.get(chosen);
    const run = runs?.shift();
    if (!run || !runs) return undefined;
    this.#byTenant.delete(run.tenant);
    if (runs.length > 0) this.#byTenant.set(run.tenant, runs);
    return run;
  }
}
