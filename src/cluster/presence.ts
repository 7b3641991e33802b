import { type Broker, briefly, type Consumer, LOCK_MS, type Producer } from "./broker.js";

/** After an outage every process has lost its heartbeat. This is how long they have to take another. */
const SETTLING_MS = 3000;

/**
 * Who is alive. Each process holds one BullMQ job, its heartbeat, for as long as it lives. BullMQ renews the
 * job's lock and takes it from a process that has gone silent, so the active jobs name the living.
 * One job for each process, not each run, lets a run begin where it was started, with no trip through a queue.
 */
export class Presence {
  readonly #queue: Producer<null>;
  readonly #worker: Consumer<null>;
  /** Set while this process believes that it has a heartbeat. */
  #leave?: () => void;
  #onPresent = (): void => {};
  /** Since when this process has held a heartbeat and watched the others without a gap. */
  #steadySince = Infinity;
  #lookedAt = 0;

  constructor(
    broker: Broker,
    private readonly owner: string,
  ) {
    const hold = (): Promise<void> =>
      new Promise((resolve) => {
        this.#leave = resolve;
        this.#onPresent();
      });
    this.#queue = broker.queue("seats");
    this.#worker = broker.worker("seats", hold, { name: owner });
  }

  /** Resolves once this process holds a heartbeat job. Another may take the job that it adds, so it loops. */
  async take(): Promise<void> {
    while (!this.#leave) {
      const present = new Promise<void>((resolve) => {
        this.#onPresent = resolve;
        setTimeout(resolve, 100);
      });
      await this.#offer();
      await present;
    }
  }

  /** The owners that have no heartbeat. Empty just after an outage, when this process cannot tell. */
  async absent(owners: () => Promise<string[]>): Promise<string[]> {
    const leave = this.#leave;
    const steadySince = this.#steadySince;
    this.#steadySince = Infinity;
    // Read the owners first. Each had a heartbeat before it claimed anything, so one that lacks it later is dead.
    const asked = new Set(await owners());
    const living = new Set((await this.#queue.getActive()).map((heartbeat) => heartbeat?.processedBy));
    if (!leave || !living.has(this.owner)) {
      if (leave) this.#leave = undefined;
      leave?.();
      if (!this.#leave) await this.#offer();
      return [];
    }
    const now = performance.now();
    this.#steadySince = now - this.#lookedAt < LOCK_MS / 2 ? Math.min(steadySince, now) : now;
    this.#lookedAt = now;
    return now - this.#steadySince >= SETTLING_MS ? [...asked].filter((one) => !living.has(one)) : [];
  }

  /** An unclaimed heartbeat job is harmless: the next process takes it. */
  async close(): Promise<void> {
    const paused = this.#worker.pause(true);
    const left = new Promise((resolve) => this.#worker.once("completed", resolve));
    await paused;
    this.#leave?.();
    if (this.#leave) await briefly(left);
  }

  async #offer(): Promise<void> {
    if ((await this.#queue.getWaitingCount()) === 0) await this.#queue.add("seat", null);
  }
}
