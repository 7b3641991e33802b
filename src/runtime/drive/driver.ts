import { nextTimer } from "../../core/agenda.js";
import { isBusy } from "../../core/decide.js";
import { engineCode } from "../../core/errors.js";
import type { Event } from "../../core/events.js";
import { due } from "../../core/policy/lanes.js";
import { ownReservations } from "../../core/policy/reservations.js";
import { type Instant, isAttempted, type RunState, statusOf, type Task } from "../../core/state.js";
import type { AppendResult, OwnerAppend } from "../../store/journal.js";
import { Bell } from "../../time/clock.js";
import { loadRun } from "../append.js";
import type { Journal } from "../journal.js";
import type { Services } from "../services.js";
import { eventsOf, type Fact, type Performance, perform } from "./attempt.js";
import { inTime, reachesOutside, runHook } from "./hooks.js";
import { Reservations } from "./reservations.js";
import { MISSING_CODE } from "./takeover.js";

/** What a driver needs of whoever gave it the run. */
export interface Lease {
  readonly epoch: number;
  /** Resolves once the store has answered, however many tries that takes. */
  commit(append: OwnerAppend): Promise<AppendResult>;
  /** Whether this process, which owned the run at that instant, still does. */
  stillOurs(since: number): Promise<boolean>;
  /** What to record first, given the run as it is stored. */
  opening(run: RunState): Promise<Event[]>;
  /** Takes a result that arrived after the driver released the run. */
  leftover(fact: Fact): void;
  /** Hears of work that was given up, and has yet to return. */
  abandoned(returned: Promise<void>): void;
}

/**
 * The loop: fold, decide, commit, perform. It holds one run for as long as that can move by itself.
 * Starting, resuming and recovering differ only in what the journal holds when it begins.
 */
export class Driver {
  readonly #bell = new Bell();
  readonly #reservations = new Reservations(this.#bell.ring, (late) =>
    this.#report({ path: late.path, attempt: 0, late }),
  );
  readonly #performing = new Map<string, Performance>();
  /** Results not yet committed. They outlive a reload, which discards all else that is unsaved. */
  #facts: Fact[] = [];
  #recorded = 0;
  #hooks = new Map<Task, readonly Event[]>();
  #finishedHooks: Task[] = [];
  #opened = false;
  #stale = false;
  #mode: "driving" | "draining" | "leaving" | "gone" = "driving";

  constructor(
    private readonly services: Services,
    private journal: Journal,
    readonly lease: Lease,
  ) {}

  get seq(): number {
    return this.journal.state.seq;
  }

  /** Someone else has appended to the run, or taken it. */
  poke(): void {
    this.#stale = true;
    this.#bell.ring();
  }

  /** Starts nothing more, and releases the run once the calls in flight have finished. */
  drain(): void {
    if (this.#mode === "driving") this.#mode = "draining";
    this.#bell.ring();
  }

  /** Releases the run once its aborted model calls are settled. The next owner marks other attempts as lost. */
  leave(): void {
    if (this.#mode !== "gone") this.#mode = "leaving";
    this.#bell.ring();
  }

  /** Resolves with the run as it was released, or with nothing if another owner took it. */
  async drive(): Promise<RunState | undefined> {
    try {
      for (;;) {
        const result = await this.#turn();
        if (result === "released") return this.journal.state;
        if (result === "fenced") return undefined;
        if (result === "behind") await this.#reload();
        else await this.#rest();
      }
    } finally {
      this.#mode = "gone";
      this.#reservations.close();
      this.#abandon(() => true);
      for (const fact of this.#facts) this.lease.leftover(fact);
    }
  }

  async #turn(): Promise<AppendResult | "released"> {
    const { journal, lease } = this;
    const { clock, store, feed } = this.services;
    const { state } = journal;
    const poked = this.#stale;
    this.#stale = false;
    if (poked && !journal.hasUnsaved) journal.absorb(await store.journal.read(state.start.key, state.seq));
    if (!this.#opened) journal.record(await lease.opening(state), clock.now());
    await this.#think();
    const release = this.#startOrRelease(clock.now());
    // After a poke, even an empty commit is sent: it is how a driver learns that it was fenced.
    if (!journal.hasUnsaved && !release && !poked) {
      this.#reservations.committed();
      return "ok";
    }
    const { events, key, tenant, after, commit, index } = journal.take();
    const result = await lease.commit({ key, tenant, after, commit, index, epoch: lease.epoch, release });
    if (result !== "ok") return result;
    this.#opened = true;
    this.#facts = this.#facts.slice(this.#recorded);
    this.#recorded = 0;
    this.#reservations.committed();
    feed.committed(state, events);
    this.#perform(events, poked);
    return release ? "released" : "ok";
  }

  /** Records results and all that follows from them. User code that returns at once shares the commit. */
  async #think(): Promise<void> {
    const { journal, services } = this;
    const { state } = journal;
    for (;;) {
      const now = services.clock.now();
      for (const fact of this.#facts.slice(this.#recorded)) journal.record(eventsOf(state, fact), now);
      this.#recorded = this.#facts.length;
      this.#reservations.recordIn(journal, now);
      for (const task of this.#finishedHooks.splice(0)) {
        const events = task.end ? undefined : this.#hooks.get(task);
        if (events?.length === 0) state.agenda.dirty.add(task);
        else if (events) journal.record(events, now);
        this.#hooks.delete(task);
      }
      journal.settle(now);
      if (state.blocked || state.agenda.hooks.size === 0) return;
      const waiting = [...state.agenda.hooks].filter(
        (task) => !journal.hasSaved(task) && reachesOutside(task),
      );
      if (waiting.length === state.agenda.hooks.size) return this.#bell.ring();
      const tasks = [...state.agenda.hooks].filter(
        (task) => !this.#hooks.has(task) && !waiting.includes(task),
      );
      state.agenda.hooks.clear();
      for (const task of waiting) state.agenda.hooks.add(task);
      await this.#runHooks(tasks);
    }
  }

  /** Most hooks return within one turn of the event loop. Only the others get a timeout. */
  async #runHooks(tasks: readonly Task[]): Promise<void> {
    const { services } = this;
    const hooks = this.#hooks;
    const pending = new Map<Task, Promise<readonly Event[]>>();
    const finish = (task: Task, events: readonly Event[]): void => {
      if (hooks !== this.#hooks) return;
      hooks.set(task, events);
      this.#finishedHooks.push(task);
    };
    for (const task of tasks) {
      const hook = runHook(services, this.#reservations, task);
      hooks.set(task, []);
      pending.set(task, hook);
      void hook.then((events) => pending.delete(task) && finish(task, events));
    }
    await services.clock.tick();
    for (const [task, hook] of pending) {
      void inTime(services, task, hook).then((events) => {
        finish(task, events);
        this.#bell.ring();
      });
    }
    pending.clear();
  }

  /** Starts every attempt that may begin. If nothing is left to wait for, says how to let go of the run. */
  #startOrRelease(now: Instant): OwnerAppend["release"] {
    const { journal } = this;
    const { state } = journal;
    // A request that is aborted settles at once, and so is in the ledger before anyone hears of the run's outcome.
    const owes = ownReservations(state).length > 0;
    if (owes && (state.root?.end || this.#mode === "leaving")) this.#abortRequests();
    if (owes && (state.root?.end || this.#mode !== "driving")) return undefined;
    if (state.root?.end) return { dueAt: null };
    if (state.blocked) return { dueAt: state.blocked.code === MISSING_CODE ? now : null };
    if (this.#mode !== "driving") {
      return this.#mode === "leaving" || state.inFlight.size === 0 ? { dueAt: now } : undefined;
    }
    let undecided = false;
    for (let event = due(state, now); event; event = due(state, now)) {
      journal.record([event], now);
      if (event.type === "attempt.started") continue;
      // An ask or a failure in place of an attempt has consequences, which the next turn decides.
      undecided = true;
      this.#bell.ring();
    }
    if (undecided || owes || isBusy(state) || this.#hooks.size > 0) return undefined;
    if (statusOf(state) === "running") journal.record([{ type: "run.parked" }], now);
    return { dueAt: nextTimer(state.agenda) ?? null };
  }

  /** Only now, with their start committed, do effects begin. */
  #perform(events: readonly Event[], othersWrote: boolean): void {
    const { state } = this.journal;
    if (othersWrote || events.some(({ type }) => type === "task.cancelled"))
      this.#abandon((task) => task?.end);
    for (const event of events) {
      const task = event.type === "attempt.started" ? state.tasks.get(event.path) : undefined;
      if (!task || !isAttempted(task)) continue;
      const performance = perform(this.services, this.#reservations, task, this.#report, this.#stillOurs);
      this.#performing.set(task.path, performance);
    }
  }

  /** An attempt that finds that the run has a new owner reports nothing, so the driver must check too. */
  readonly #stillOurs = async (since: number): Promise<boolean> => {
    const ours = await this.lease.stillOurs(since);
    if (!ours) this.poke();
    return ours;
  };

  readonly #report = (fact: Fact): void => {
    if (this.#mode === "gone") {
      this.lease.leftover(fact);
      return;
    }
    const performing = this.#performing.get(fact.path);
    if (performing?.attempt === fact.attempt) {
      this.#performing.delete(fact.path);
      const timedOut = fact.event?.type === "attempt.failed" && engineCode(fact.event.failure) === "timeout";
      if (timedOut) this.lease.abandoned(performing.returned);
    }
    this.#facts.push(fact);
    this.#bell.ring();
  };

  #abortRequests(): void {
    this.#reservations.stop();
    this.#abandon((task) => task?.kind === "model");
  }

  /** Aborts the attempts of the tasks that pass the test. */
  #abandon(isGivenUp: (task?: Task) => unknown): void {
    for (const [path, performing] of this.#performing) {
      if (!isGivenUp(this.journal.state.tasks.get(path))) continue;
      this.#performing.delete(path);
      performing.abort();
      this.lease.abandoned(performing.returned);
    }
  }

  /** Events change the state in place, so after a conflict the driver loads the run again. */
  async #reload(): Promise<void> {
    this.journal = await loadRun(this.services, this.journal.state.start.key);
    this.#recorded = 0;
    this.#reservations.reloaded();
    this.#hooks = new Map();
    this.#finishedHooks = [];
    this.#abandon((task) => task?.end);
  }

  async #rest(): Promise<void> {
    const { clock } = this.services;
    const { earliest } = this.journal.state.agenda;
    await this.#bell.wait(clock, Number.isFinite(earliest) ? Math.max(earliest - clock.now(), 0) : undefined);
    // Results that are ready together then share a commit.
    await clock.tick();
  }
}
