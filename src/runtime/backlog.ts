import type { DueRun } from "../store/leases.js";

/** A claim from a dead owner adds a strike, and finishing a task clears them. */
export const SUSPECT_STRIKES = 3;

/** Due runs that this process has seen and has no room for yet. */
export class Backlog {
  #byTenant = new Map<string, DueRun[]>();

  get isEmpty(): boolean {
    return this.#byTenant.size === 0;
  }

  /**
   * Runs that were aboard when three processes died in a row come back one at a time, so that the one
   * which is killing them does not get the others blocked. `trying` says that one is being tried now.
   */
  replace(due: readonly DueRun[], trying: boolean): void {
    const isSuspect = ({ strikes, owner }: DueRun): boolean =>
      strikes >= SUSPECT_STRIKES - 1 && owner !== null;
    const suspect = trying ? undefined : due.filter(isSuspect).sort((a, b) => a.strikes - b.strikes)[0];
    this.#byTenant = new Map();
    for (const run of due) {
      if (isSuspect(run) && run !== suspect) continue;
      const runs = this.#byTenant.get(run.tenant) ?? [];
      this.#byTenant.set(run.tenant, runs);
      runs.push(run);
    }
  }

  /** The longest-due run of the tenant that has the fewest being driven. Ties go round. */
  take(load: (tenant: string) => number): DueRun | undefined {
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
