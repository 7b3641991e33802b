import type { NewRun } from "../../store/journal.js";
import type { Held } from "../../store/leases.js";
import { MISSING_CODE } from "../drive/takeover.js";
import type { Journal } from "../journal.js";
import type { Services } from "../services.js";
import { EmbeddedScheduler } from "./embedded.js";
import type { Scheduler, Taker, Wakeable } from "./scheduler.js";
import { type Driven, Worker } from "./worker.js";

const SWEEP_MS = 200;
const MAX_RUNS = 1000;
const MAX_QUEUED = 10_000;

/** Drives as many runs as there is room for, each under a claim. Its scheduler finds due runs and expires dead claims. */
export class Dispatcher {
  readonly #scheduler: Scheduler;
  readonly #worker: Worker;
  readonly #claiming = new Map<string, Promise<Driven | undefined>>();
  /** Specs that this code has proved unable to continue. Their blocked runs are left to others. */
  readonly #unfit = new Set<string>();
  /** How many runs each tenant has here, being claimed or driven. */
  readonly #loads = new Map<string, number>();
  #load = 0;
  /** Each tenant's queue, as last counted and since added to. */
  readonly #queued = new Map<string, Promise<{ count: number }>>();
  #sweepPending = false;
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
    const taker: Taker = {
      hasRoom: () => this.#hasRoom() && !this.#closing,
      loadOf: (tenant) => this.#loads.get(tenant) ?? 0,
      keys: () => [...this.#worker.driven.keys(), ...this.#claiming.keys()],
      take: async (run) => {
        if (!this.driven(run.key) && !this.#claiming.has(run.key))
          await this.#take(run).catch(services.faults.report("A due run could not be taken up"));
      },
    };
    this.#scheduler = services.scheduler?.(services, taker) ?? new EmbeddedScheduler(services, taker);
    this.#sweepIn(0);
  }

  /** False if the run would have to be queued, and its tenant's queue is full. */
  async admits(tenant: string): Promise<boolean> {
    const { store, config, clock } = this.services;
    if (this.#hasRoom()) return true;
    const counted =
      this.#queued.get(tenant) ?? store.leases.queued(clock.now(), tenant).then((count) => ({ count }));
    this.#queued.set(tenant, counted);
    return (await counted).count++ < (config.maxQueued ?? MAX_QUEUED);
  }

  async begin(journal: Journal, run: Omit<NewRun, "owner" | "leaseUntil">): Promise<boolean> {
    const { key, tenant } = journal.state.start;
    const lease = { owner: this.#scheduler.owner, leaseUntil: this.#scheduler.leaseUntil() };
    const queue = !this.#hasRoom();
    const begun = this.#worker.begin(journal, { ...run, ...lease }, queue);
    if (!queue) this.#count(tenant, Promise.resolve(this.driven(key)));
    const created = await begun;
    if (queue) this.#scheduler.queued();
    return created;
  }

  driven(key: string): Driven | undefined {
    return this.#worker.driven.get(key);
  }

  /** Looks at a run now: through its driver if it is ours, or by claiming it if it is nobody's. */
  async wake(run: Wakeable): Promise<Driven | undefined> {
    const { key } = run;
    const driven = this.driven(key) ?? (await this.#claiming.get(key));
    driven?.driver.poke();
    if (driven || this.#closing || (run.status === "blocked" && this.#unfit.has(run.spec))) return driven;
    return this.#claiming.get(key) ?? (this.#hasRoom() ? this.#take(run) : undefined);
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
    await this.#scheduler.close?.();
  }

  #hasRoom(): boolean {
    return this.#load < (this.services.config.maxRuns ?? MAX_RUNS);
  }

  #take(run: Wakeable): Promise<Driven | undefined> {
    const claiming = this.#claim(run).finally(() => this.#claiming.delete(run.key));
    this.#claiming.set(run.key, claiming);
    this.#count(run.tenant, claiming);
    return claiming;
  }

  /** Counts a run against this process's capacity until it is released, and then takes another. */
  #count(tenant: string, driven: Promise<Driven | undefined>): void {
    const add = (change: number): void => {
      const load = (this.#loads.get(tenant) ?? 0) + change;
      if (load > 0) this.#loads.set(tenant, load);
      else this.#loads.delete(tenant);
      this.#load += change;
    };
    const free = (): void => {
      add(-1);
      if (this.#scheduler.freed() && this.#sweepPending) this.#sweepIn(0);
    };
    add(1);
    driven.then((one) => one?.released).then(free, free);
  }

  async #claim(run: Wakeable): Promise<Driven | undefined> {
    const { key, spec } = run;
    const { store, clock } = this.services;
    const scheduler = this.#scheduler;
    if (await scheduler.leaves?.(run)) return undefined;
    const claim = await store.leases.claim(key, scheduler.owner, clock.now(), scheduler.leaseUntil());
    const driven = claim && (await this.#worker.take(key, claim));
    driven?.released.then(
      (run) => run?.blocked?.code === MISSING_CODE && this.#unfit.add(spec),
      () => {}, // The worker reports it.
    );
    return driven;
  }

  #sweepIn(ms: number): void {
    const sweep = (): void => {
      this.#sweepPending = false;
      this.#sweeping = this.#sweep()
        .catch(this.services.faults.report("The sweep for due runs failed, and will be tried again"))
        .then(() => {
          if (!this.#closed) this.#sweepIn(SWEEP_MS);
        });
    };
    this.#cancelSweep();
    this.#sweepPending = true;
    // The first sweep keeps the process alive, so that a program which only opens a store recovers it.
    this.#cancelSweep = this.services.clock.after(ms, sweep, ms > 0);
  }

  async #sweep(): Promise<void> {
    this.#queued.clear();
    const held = await this.#tend();
    await this.#tellViewers();
    const names = this.services.catalog.all().map(({ name }) => name);
    if (!this.recovers || this.#closing || names.length === 0) return;
    await this.#scheduler.recover(names, [...this.#unfit], held);
  }

  /** Notifies viewers of other processes' commits, and of runs that have become due. */
  async #tellViewers(): Promise<void> {
    const { store, clock, feed } = this.services;
    for (const { key, seq, due_at } of await store.leases.standing(
      feed.viewed().filter((key) => !this.driven(key)),
    )) {
      const takeable = !this.recovers && this.#hasRoom() && due_at !== null && due_at <= clock.now();
      feed.changed(key, takeable ? undefined : seq);
    }
  }

  /** Wakes the drivers whose runs another process has appended to or taken. */
  async #tend(): Promise<Held[]> {
    const { driven } = this.#worker;
    const held = new Map((await this.#scheduler.keep()).map((run) => [run.key, run]));
    for (const [key, { driver }] of driven) {
      const run = held.get(key);
      if (run?.epoch !== driver.lease.epoch || run.seq > driver.seq) driver.poke();
    }
    return [...held.values()];
  }
}
