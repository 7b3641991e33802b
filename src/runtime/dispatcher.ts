import { randomUUID } from "node:crypto";
import type { NewRun } from "../store/journal.js";
import type { DueRun } from "../store/leases.js";
import type { Journal } from "./journal.js";
import type { Services } from "./services.js";
import { MISSING_CODE } from "./takeover.js";
import { type Driven, Worker } from "./worker.js";

const SWEEP_MS = 200;
const RENEW_MS = 1000;
const LEASE_MS = 3000;
const SWEEP_BATCH = 200;
/** Beyond this many, due runs are left for later or for another process. */
const MOST_RECOVERED = 1000;

/**
 * Decides which runs this process drives, by a claim on each run's row. Several processes may share
 * a store: each renews its own leases, and sweeps for runs that are due and have no living owner.
 */
export class Dispatcher {
  readonly #owner = randomUUID();
  readonly #worker: Worker;
  readonly #claiming = new Map<string, Promise<Driven | undefined>>();
  /** Specs that this code has proved unable to continue. Their blocked runs are left to others. */
  readonly #unfit = new Set<string>();
  #renewedAt = 0;
  #sweeping: Promise<void> = Promise.resolve();
  #cancelSweep = (): void => {};
  #closing = false;
  #closed = false;

  /** Without `recovers`, it drives only the runs that it is asked to. */
  constructor(
    private readonly services: Services,
    private readonly recovers: boolean,
  ) {
    this.#worker = new Worker(services);
    this.#sweepIn(0);
  }

  begin(journal: Journal, run: Omit<NewRun, "owner" | "leaseUntil">): Promise<boolean> {
    const leaseUntil = this.services.clock.now() + LEASE_MS;
    return this.#worker.begin(journal, { ...run, owner: this.#owner, leaseUntil });
  }

  driven(key: string): Driven | undefined {
    return this.#worker.driven.get(key);
  }

  /** Looks at a run now: through its driver if it is ours, or by claiming it if it is nobody's. */
  async wake(run: Pick<DueRun, "key" | "spec" | "status">): Promise<Driven | undefined> {
    const { key } = run;
    const driven = this.driven(key) ?? (await this.#claiming.get(key));
    driven?.driver.poke();
    if (driven || this.#closing || (run.status === "blocked" && this.#unfit.has(run.spec))) return driven;
    const claiming = this.#claiming.get(key) ?? this.#claim(run).finally(() => this.#claiming.delete(key));
    this.#claiming.set(key, claiming);
    return claiming;
  }

  /** After new code has been added, runs that were blocked deserve another look. */
  reconsider(): void {
    this.#unfit.clear();
  }

  async close(graceMs: number): Promise<void> {
    this.#closing = true;
    await Promise.allSettled(this.#claiming.values());
    await this.#worker.close(graceMs);
    this.#closed = true;
    this.#cancelSweep();
    await this.#sweeping;
  }

  async #claim({ key, spec }: Pick<DueRun, "key" | "spec">): Promise<Driven | undefined> {
    const { store, clock } = this.services;
    const claim = await store.leases.claim(key, this.#owner, clock.now(), clock.now() + LEASE_MS);
    const driven = claim && (await this.#worker.take(key, claim));
    driven?.released.then(
      (run) => run?.blocked?.code === MISSING_CODE && this.#unfit.add(spec),
      () => {},
    );
    return driven;
  }

  #sweepIn(ms: number): void {
    const sweep = (): void => {
      // A sweep that the store fails is made good by the next one.
      this.#sweeping = this.#sweep()
        .catch(() => SWEEP_MS)
        .then((next) => {
          if (!this.#closed) this.#sweepIn(next);
        });
    };
    // The first sweep keeps the process alive, so that a program which only opens a store recovers it.
    this.#cancelSweep = this.services.clock.after(ms, sweep, ms > 0);
  }

  /** Gives the time until the next sweep. */
  async #sweep(): Promise<number> {
    const { store, clock, catalog } = this.services;
    await this.#tend();
    const names = catalog.all().map(({ name }) => name);
    const room = Math.min(SWEEP_BATCH, MOST_RECOVERED - this.#worker.driven.size);
    if (!this.recovers || this.#closing || names.length === 0 || room <= 0) return SWEEP_MS;
    const due = await store.leases.due(clock.now(), names, [...this.#unfit], room);
    return (await this.#recover(due)) === SWEEP_BATCH ? 0 : SWEEP_MS;
  }

  /** Renews our leases, and pokes the drivers whose runs others have written to or taken. */
  async #tend(): Promise<void> {
    const { store, clock } = this.services;
    const { driven } = this.#worker;
    if (driven.size === 0) return;
    if (clock.now() - this.#renewedAt >= RENEW_MS) {
      const keys = (): string[] => [...driven.keys(), ...this.#claiming.keys()];
      await store.leases.renew(this.#owner, keys, clock.now() + LEASE_MS);
      this.#renewedAt = clock.now();
    }
    const held = new Map((await store.leases.held(this.#owner)).map((run) => [run.key, run]));
    for (const [key, { driver }] of driven) {
      const run = held.get(key);
      if (run?.epoch !== driver.lease.epoch || run.seq > driver.seq) driver.poke();
    }
  }

  /**
   * Runs that were aboard when three processes died in a row come back one to a sweep, so that the one
   * which is killing them does not get the others blocked.
   */
  async #recover(due: readonly DueRun[]): Promise<number> {
    const waiting = due.filter(({ key }) => !this.driven(key));
    const isSuspect = ({ strikes, owner }: DueRun): boolean => strikes > 1 && owner !== null;
    const suspect = waiting.filter(isSuspect).sort((a, b) => a.strikes - b.strikes)[0];
    let taken = 0;
    for (const run of waiting.filter((one) => one === suspect || !isSuspect(one))) {
      if (await this.wake(run).catch(() => undefined)) taken += 1;
    }
    return taken;
  }
}
