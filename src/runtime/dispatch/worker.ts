import { ConvokeError } from "../../core/errors.js";
import type { Event } from "../../core/events.js";
import { unlessCharged } from "../../core/policy/reservations.js";
import type { RunState } from "../../core/state.js";
import type { AppendResult, NewRun, OwnerAppend } from "../../store/journal.js";
import type { Claim } from "../../store/leases.js";
import { sleep, within } from "../../time/clock.js";
import { relaysOf } from "../../views/relays.js";
import { appendLocked, loadRun } from "../append.js";
import { inCleanContext } from "../clean-context.js";
import type { Fact } from "../drive/attempt.js";
import { Driver, type Lease } from "../drive/driver.js";
import { patientStore } from "../drive/patient-store.js";
import { takeoverEvents } from "../drive/takeover.js";
import type { Journal } from "../journal.js";
import type { Services } from "../services.js";
import { deliverRelays } from "../spending/delegation.js";

const STORE_RETRY_MS = 500;
/** How long closing waits for work that was aborted, in case it lands after all. */
const LATE_GRACE_MS = 2000;

export interface Driven {
  readonly driver: Driver;

  /** The run as it was released, or nothing if it was taken away or given up. */
  readonly released: Promise<RunState | undefined>;
  /** Each is told when the store fails the run. The driver keeps its results and tries again. */
  readonly onTrouble: Set<(error: unknown) => void>;
}

/** The runs that this process owns, each with its driver. Who owns what is the dispatcher's business. */
export class Worker {
  readonly driven = new Map<string, Driven>();
  readonly #late = new Set<Promise<unknown>>();
  #state: "open" | "draining" | "closed" = "open";

  private readonly services: Services;

  constructor(private readonly impatient: Services) {
    const pause = async (error: unknown): Promise<boolean> => {
      impatient.faults.report("A run is waiting for the store")(error);
      if (this.#state !== "closed") await sleep(impatient.clock, STORE_RETRY_MS);
      return this.#state !== "closed";
    };
    // Only a database server is waited for in an outage. A SQLite file does not restart.
    this.services = impatient.scheduler
      ? { ...impatient, store: patientStore(impatient.store, pause) }
      : impatient;
    // If this fails, or the process dies first, a server's sweep delivers them.
    impatient.feed.observe((run, events) => {
      if (!events.some((event) => relaysOf(run, event).length > 0)) return;
      const failed = impatient.faults.report("A delegated run could not be updated");
      this.#track(deliverRelays(impatient, run.start.key).catch(failed));
    });
  }

  /** Drives a new run, or with `queue` only stores it as due. Resolves once it is stored, or with false if its id is taken. */
  begin(journal: Journal, run: NewRun, queue: boolean): Promise<boolean> {
    return new Promise((resolve, reject) => {
      let first = true;
      const commit = async (append: OwnerAppend): Promise<AppendResult> => {
        if (!first) return this.#commit(append);
        first = false;
        const sentAt = this.services.clock.now();
        const created = await this.services.store.journal.create(run, append).catch(reject);
        resolve(created === true);
        return created && (await this.#stillOurs(append.key, append.epoch, sentAt)) ? "ok" : "fenced";
      };
      this.#drive(journal, { epoch: 1, commit, opening: async () => [] }, queue).released.catch(reject);
    });
  }

  /** Drives a run that this process has just claimed. */
  async take(key: string, { epoch, strikes }: Claim): Promise<Driven> {
    const opening = (run: RunState): Promise<Event[]> => takeoverEvents(this.services, run, strikes);
    // If this fails, the claim has no driver, and lapses.
    const journal = await loadRun(this.impatient, key);
    return this.#drive(journal, { epoch, commit: (append) => this.#commit(append), opening });
  }

  /** Lets work in flight land, for up to `graceMs`, and releases every run. */
  async close(graceMs: number): Promise<void> {
    const { clock } = this.services;
    const released = (): Promise<unknown> =>
      Promise.allSettled(Array.from(this.driven.values(), (one) => one.released));
    this.#state = "draining";
    for (const { driver } of this.driven.values()) driver.drain();
    await within(clock, graceMs, released(), () => undefined);
    this.#state = "closed";
    for (const { driver } of this.driven.values()) driver.leave();
    await released();
    const landed = async (): Promise<void> => {
      while (this.#late.size > 0) await Promise.all(this.#late);
    };
    await within(clock, LATE_GRACE_MS, landed(), () => undefined);
  }

  #drive(journal: Journal, lease: Pick<Lease, "epoch" | "commit" | "opening">, queue = false): Driven {
    const { key } = journal.state.start;
    const { report } = this.services.faults;
    const driver = new Driver(this.services, journal, {
      ...lease,
      stillOurs: (since) => this.#stillOurs(key, lease.epoch, since),
      leftover: (fact) =>
        this.#track(this.#recordLate(key, fact).catch(report("A late result could not be recorded"))),
      abandoned: (returned) => this.#track(returned),
    });
    if (queue || this.#state !== "open") driver.drain();
    const released = inCleanContext(() => driver.drive()).finally(() => {
      if (this.driven.get(key)?.driver === driver) this.driven.delete(key);
      this.services.feed.changed(key);
    });
    // The run's lease lapses and it is taken up again. Whoever is waiting for it gets the error.
    released.catch(report("A run could not be driven"));
    const driven = { driver, released, onTrouble: new Set<(error: unknown) => void>() };
    if (!queue) this.driven.set(key, driven);
    return driven;
  }

  /** Keeps retrying the commit, since it may hold the result of a payment. */
  async #commit(append: OwnerAppend): Promise<AppendResult> {
    const { store, clock } = this.services;
    const sentAt = clock.now();
    for (;;) {
      try {
        const result = await store.journal.append(append);
        // The commit may have landed long ago, so its effects begin only if the run is still ours.
        const begins = result === "ok" && !append.release;
        return begins && !(await this.#stillOurs(append.key, append.epoch, sentAt)) ? "fenced" : result;
      } catch (error) {
        for (const tell of this.driven.get(append.key)?.onTrouble ?? []) tell(error);
        if (this.#state === "closed" || !(error instanceof ConvokeError)) throw error;
        this.services.faults.report("A run is waiting for the store")(error);
        await sleep(clock, STORE_RETRY_MS);
      }
    }
  }

  /** The store is asked only after a long enough delay for the lease to have been lost. */
  async #stillOurs(key: string, epoch: number, since: number): Promise<boolean> {
    const { store, clock } = this.services;
    return clock.now() - since < STORE_RETRY_MS || store.leases.holds(key, epoch);
  }

  /** This process no longer owns the run, so it can only record that a late result arrived. */
  async #recordLate(key: string, { late }: Fact): Promise<void> {
    if (late)
      await appendLocked(this.services, await loadRun(this.services, key), (run) => [
        unlessCharged(run, late),
      ]);
  }

  /** Closing waits for it. An abandoned call rejects because it was aborted, which is no fault. */
  #track(work: Promise<unknown>): void {
    const tracked = work.catch(() => {}).finally(() => this.#late.delete(tracked));
    this.#late.add(tracked);
  }
}
