import type { Cluster } from "../../cluster/cluster.js";
import type { Wakeup, Wakeups } from "../../cluster/wakeups.js";
import type { DueRun, Held } from "../../store/leases.js";
import { loadRun } from "../append.js";
import { missingCode } from "../drive/takeover.js";
import type { Services } from "../services.js";
import { Backlog, isSuspect } from "./backlog.js";
import { type Scheduler, SWEEP_BATCH, type Taker, type Wakeable } from "./scheduler.js";

/** A timer waits in the store, and enters the queue only this long before it is due. */
const LOOK_AHEAD_MS = 1000;
/** How long a run is left for a process that has its code, before it is shown as blocked. */
const LEAVE_MS = 5000;
const MOST_REMEMBERED = 10_000;

/**
 * For processes that share PostgreSQL. BullMQ says which of them are alive, and hands due runs to those
 * that have room. Every job is made from the store, by a sweep, so a lost one is simply made again.
 */
export class ClusterScheduler implements Scheduler {
  readonly owner: string;
  /** Blocked runs and suspects bypass the queue, since only some processes may take them. */
  readonly #picked = new Backlog();
  readonly #fitSpecs = new Set<string>();
  readonly #leftSince = new Map<string, number>();
  #wakeups?: Wakeups<Wakeable>;

  constructor(
    private readonly services: Services,
    private readonly taker: Taker,
    private readonly cluster: Cluster,
  ) {
    this.owner = cluster.owner;
  }

  leaseUntil(): null {
    return null;
  }

  async keep(): Promise<Held[]> {
    const { store, clock } = this.services;
    const { cluster, taker, owner } = this;
    // Trouble with BullMQ must not keep cancellations from the runs that are being driven.
    await cluster
      .reap(store.leases, () => clock.now())
      .catch(this.services.faults.report("The check for dead processes failed"));
    const held = await store.leases.held(owner);
    const driven = new Set(taker.keys());
    // A run of ours that is due means that we were taken for dead. One with no driver means a claim's reply was lost.
    if (held.some(({ key, due_at }) => driven.has(key) !== (due_at === null)))
      await store.leases.renew(owner, taker.keys, null);
    return held;
  }

  async recover(names: readonly string[], unfit: readonly string[], held: readonly Held[]): Promise<void> {
    const { store, clock } = this.services;
    const now = clock.now();
    const due = await store.leases.due(now + LOOK_AHEAD_MS, names, unfit, SWEEP_BATCH);
    const isPicked = (run: DueRun): boolean => run.status === "blocked" || isSuspect(run);
    this.#picked.replace(due.filter(isPicked), held, this.services.clock.now());
    this.#picked.fill(this.taker);
    // Processes that have different runnables need never pass each other's runs on.
    this.#wakeups ??= this.cluster.wakeups<Wakeable>(`runs ${names.toSorted()}`, {
      hasRoom: this.taker.hasRoom,
      accepts: async (run) =>
        !(await this.leaves(run).catch(this.services.faults.report("A due run could not be read"))),
      wake: this.taker.take,
    });
    const queued = due.filter((run) => !isPicked(run));
    this.#wakeups.add(this.#ranked(queued, now));
  }

  async leaves({ key, spec, status }: Wakeable): Promise<boolean> {
    const { services } = this;
    if (status === "blocked" || this.#fitSpecs.has(spec)) return false;
    if (!missingCode(services, (await loadRun(services, key)).state)) {
      this.#fitSpecs.add(spec);
      return false;
    }
    if (this.#leftSince.size >= MOST_REMEMBERED) this.#leftSince.clear();
    const since = this.#leftSince.get(key) ?? services.clock.now();
    this.#leftSince.set(key, since);
    return services.clock.now() - since < LEAVE_MS;
  }

  queued(): void {}

  freed(): boolean {
    this.#picked.fill(this.taker);
    this.#wakeups?.hasRoomAgain();
    return false;
  }

  async close(): Promise<void> {
    await this.cluster.close();
  }

  /**
   * A run goes behind those of tenants that have fewer ahead of it, driven or queued. Ranks double in
   * width, so that one tenant's long queue shares a rank and keeps its order.
   */
  #ranked(due: readonly DueRun[], now: number): Wakeup<Wakeable>[] {
    const ahead = new Map<string, number>();
    return due.map(({ key, tenant, spec, status, due_at }) => {
      const place = (ahead.get(tenant) ?? this.taker.loadOf(tenant)) + 1;
      ahead.set(tenant, place);
      return {
        subject: { key, tenant, spec, status },
        dueAt: due_at ?? now,
        rank: 1 + Math.ceil(Math.log2(place)),
      };
    });
  }
}
