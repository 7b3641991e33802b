import type { MemoryOptions } from "../../conversation/memory/memory.js";
import { Memory } from "../../conversation/memory/memory.js";
import { replyTo } from "../../conversation/reply.js";
import type { ThreadOptions } from "../../conversation/thread.js";
import { Thread } from "../../conversation/thread.js";
import { oneAtATime } from "../../core/collections/one-at-a-time.js";
import { ConvokeError } from "../../core/errors.js";
import { type Json, toJson } from "../../core/json.js";
import type { Plan } from "../../core/plan.js";
import type { RunState } from "../../core/state.js";
import type { Language } from "../../core/words/say.js";
import * as is from "../../define/options.js";
import type { Duration, Runnable } from "../../define/runnable.js";
import { Learning } from "../../learning/runtime/learning.js";
import { createRemotes } from "../../remote/remotes.js";
import type { Remotes } from "../../remote/types.js";
import { type ForkOptions, forkOf } from "../../replay/rehearsal.js";
import { askOf } from "../../views/asks.js";
import type { Ask, Cost, Outcome, Overview, RunSummary } from "../../views/types.js";
import { findRun, loadRun } from "../append.js";
import { Dispatcher } from "../dispatch/dispatcher.js";
import type { Driven } from "../dispatch/worker.js";
import { missingCode } from "../drive/takeover.js";
import { Journal } from "../journal.js";
import { cancelAbandoned } from "../kinds/tool/callback.js";
import type { Host, Services } from "../services.js";
import type { Unattached } from "./attach.js";
import { decideAsk, findAsk, type Ruling } from "./decisions.js";
import {
  type ContractView,
  type CostOptions,
  checkCall,
  type Decider,
  firstDayOf,
  type Page,
  type Period,
  paging,
  type RunSearch,
  type Scoped,
} from "./options.js";
import { type Ready, readier } from "./ready.js";
import { Run } from "./run.js";
import {
  DEFAULT_TENANT,
  type Internal,
  REQUESTER_RULE,
  START_RULES,
  type StartOptions,
  startRun,
  teamOf,
} from "./start.js";

/**
 * Which runs this process drives. "all": its own, and any that are due and nobody's, as after a crash.
 * "own": only those that it starts, decides on or waits for. "none": it only reads and records decisions.
 */
export type Drive = "all" | "own" | "none";

/** A stored run that today's code could not continue. */
export interface Stranded {
  readonly id: string;
  readonly tenant: string;
  readonly name: string;
  readonly reason: string;
}

/** Parts that are loaded only where they are configured. */
export interface Extras {
  readonly keepSchedules?: typeof import("./schedules.js").keepSchedules;
  readonly exportSpans?: typeof import("../telemetry/export.js").exportSpans;
}

const internals = new WeakMap<App, Services>();

/** For the server and the CLI, which are built on the same parts. It is no part of the public API. */
export function servicesOf(app: App): Services {
  const services = internals.get(app);
  if (!services)
    throw new ConvokeError("bad-usage", "This is not an app from this copy of Convoke's open().");
  return services;
}

export async function stateOf(app: App, { tenant, id }: { tenant: string; id: string }): Promise<RunState> {
  const services = servicesOf(app);
  return (await loadRun(services, (await findRun(services, { tenant, id })).key)).state;
}

/** An open store and the code that its runs use. `open` makes one. */
export class App {
  readonly #services: Services;
  readonly #drive: Drive;
  readonly #dispatcher: Dispatcher;
  readonly #host: Host;
  readonly #ready: Ready;
  /** Messages that are sent to a thread without waiting for each other still keep their order. */
  readonly #inOrder = oneAtATime();
  readonly #pending = new Set<Promise<unknown>>();
  readonly #stops: { schedules?: () => Promise<void>; telemetry?: () => Promise<void> };
  #closing?: Promise<void>;
  #closed = false;

  constructor(given: Omit<Services, "remotes">, drive: Drive, { keepSchedules, exportSpans }: Extras = {}) {
    let remotes: Remotes | undefined;
    const services: Services = {
      ...given,
      get remotes() {
        remotes ??= createRemotes(services);
        return remotes;
      },
    };
    services.feed.observe((run, events) => {
      for (const telling of cancelAbandoned(services, run, events)) this.#track(telling);
    });
    this.#services = services;
    internals.set(this, services);
    this.#drive = drive;
    this.#dispatcher = new Dispatcher(services, drive === "all");
    this.#ready = readier(services, this.#dispatcher);
    this.#host = {
      services,
      attend: (key, changed) => this.#attend(key, changed),
      assertOpen: () => this.#assertOpen(),
    };
    this.#stops = {
      telemetry: exportSpans?.(services, process.env),
      schedules: keepSchedules?.(services, (runnable, input, options) =>
        this.#start(runnable, input, options),
      ),
    };
  }

  /** Resolves once the run is stored. If it throws, nothing has run. */
  start<Input, Output = Json>(
    runnable: Runnable<Input, Output> | string,
    input?: NoInfer<Unattached<Input>>,
    options: StartOptions = {},
  ): Promise<Run<Output>> {
    return this.#start(runnable, input, options);
  }

  /** Has a team plan a request, and carries none of it out. The outcome's output is the plan. */
  async plan<Input>(
    team: Runnable<Input> | string,
    input?: NoInfer<Unattached<Input>>,
    options: StartOptions = {},
  ): Promise<Outcome<Plan>> {
    return (await this.#start<Plan>(team, input, options, { planOnly: true })).outcome();
  }

  /** A new run with today's code. It keeps what came before a task, and runs from that task again. */
  async fork(id: string, options: ForkOptions & Scoped): Promise<Run> {
    this.#admit("fork", options);
    const { tenant = DEFAULT_TENANT } = options;
    const state = await stateOf(this, { tenant, id });
    const { requester, limits, plan } = state.start;
    const start = { id: options.id, tenant, requester, limits, plan, rehearsal: forkOf(state, options) };
    return this.#start(state.spec.root, state.root?.input, start, {
      forked: state.start,
      planOnly: state.start.planOnly,
      attached: [...state.files.values()],
    });
  }

  /** A conversation, under any id. */
  thread(id: string, options: ThreadOptions = {}): Thread {
    this.#assertOpen();
    is.checkOptions(
      "thread",
      { id, ...options },
      { id: is.required(is.label), tenant: is.label, requester: REQUESTER_RULE },
    );
    return new Thread(this.#host, this.start.bind(this), id, options);
  }

  /** What is remembered of one requester. */
  memory(options: MemoryOptions): Memory {
    this.#assertOpen();
    return new Memory(this.#host, options);
  }

  learning({ tenant = DEFAULT_TENANT }: Scoped = {}): Learning {
    this.#assertOpen();
    return new Learning(this.#services, tenant);
  }

  async run<Output = Json>(id: string, options: Scoped = {}): Promise<Run<Output>> {
    this.#admit("run", { id, ...options });
    const { tenant = DEFAULT_TENANT } = options;
    return new Run(this.#host, await findRun(this.#services, { tenant, id }));
  }

  /** Newest first. */
  async runs(filter: Page & RunSearch = {}): Promise<RunSummary[]> {
    this.#admit("runs", filter);
    return this.#services.store.lists.runs({ ...filter, ...paging(filter) });
  }

  /** The inbox: open asks, those of the oldest runs first. */
  async asks(
    filter: Page & { language?: Language; run?: string; to?: string | readonly (string | null)[] } = {},
  ): Promise<Ask[]> {
    this.#admit("asks", filter);
    return this.#services.store.lists.asks({ ...filter, ...paging(filter) });
  }

  /** Throws unless the ask is open. */
  async ask(
    id: string,
    { tenant = DEFAULT_TENANT, language }: Scoped & { language?: Language } = {},
  ): Promise<Ask> {
    this.#admit("ask", { id, language });
    const [listed] = await this.#services.store.lists.asks({ tenant, id, language, limit: 1 });
    if (listed) return listed;
    // This says what became of it.
    const { task, ask } = await findAsk(this.#services, tenant, id);
    return askOf(task, ask, language);
  }

  /** With `input`, approves those arguments, or that plan, in place of the ones asked about. */
  async approve(ask: string, options: Decider & { input?: unknown }): Promise<Run> {
    checkCall("approve", options);
    const value = options.input === undefined ? undefined : toJson(options.input, "The edited input");
    return this.#decide(ask, options, { verdict: "approved", by: options.by, value });
  }

  async reject(ask: string, options: Decider & { reason: string }): Promise<Run> {
    checkCall("reject", options);
    return this.#decide(ask, options, { verdict: "rejected", by: options.by, reason: options.reason });
  }

  /** `value` must fit the ask's `schema`. */
  async answer(ask: string, options: Decider & { value: unknown }): Promise<Run> {
    checkCall("answer", options);
    const value = toJson(options.value, "The answer");
    return this.#decide(ask, options, { verdict: "answered", by: options.by, value });
  }

  /** Totals from the ledger, by model unless `by` says otherwise. */
  async cost(options: CostOptions = {}): Promise<Cost[]> {
    this.#admit("cost", options);
    const { store, clock } = this.#services;
    const { tenant = DEFAULT_TENANT, by = "model", limit = 1000 } = options;
    return store.ledger.cost({ tenant, by, limit, since: firstDayOf(options, clock.now()) });
  }

  /** How runs have ended, day by day. */
  async overview(options: Period = {}): Promise<Overview> {
    this.#admit("overview", options);
    const { store, clock } = this.#services;
    return store.overview(options.tenant ?? DEFAULT_TENANT, firstDayOf(options, clock.now()));
  }

  /** How many runs, of one tenant or of all, are due and waiting for a process to drive them. */
  async queueDepth({ tenant }: Scoped = {}): Promise<number> {
    this.#assertOpen();
    return this.#services.store.leases.queued(this.#services.clock.now(), tenant);
  }

  contracts(): ContractView[] {
    const { catalog, config } = this.#services;
    return catalog.all().map((one) => ({ ...one.spec, exposed: config.runs?.includes(one) ?? false }));
  }

  /** Takes up every run that could move, of every tenant, and gives their handles. */
  async resume(): Promise<Run[]> {
    this.#assertOpen();
    const { store, clock } = this.#services;
    const movable = (await store.lists.unfinished()).filter(
      ({ status, due_at }) => status !== "waiting" || (due_at !== null && due_at <= clock.now()),
    );
    for (const { key } of movable) await this.#attend(key);
    return movable.map((run) => new Run(this.#host, run));
  }

  /** The unfinished runs that this code would leave blocked. Ask before a deploy. */
  async stranded(): Promise<Stranded[]> {
    this.#assertOpen();
    const { store } = this.#services;
    const stranded: Stranded[] = [];
    for (const run of await store.lists.unfinished()) {
      const failure = missingCode(this.#services, (await Journal.load(store.journal, run)).state);
      if (failure) stranded.push({ id: run.id, tenant: run.tenant, name: run.name, reason: failure.message });
    }
    return stranded;
  }

  /** Deletes the runs that ended at least this long ago, and gives their number. Business keys stay. */
  async prune(options: { olderThan: Duration }): Promise<number> {
    this.#admit("prune", options);
    return this.#services.store.prune(this.#services.clock.now() - is.millisecondsOf(options.olderThan));
  }

  /** Starts nothing more, gives calls in flight `grace` (10 s) to land, and releases every run. */
  async close(options: { grace?: Duration } = {}): Promise<void> {
    checkCall("close", options);
    this.#closing ??= this.#close(is.millisecondsOf(options.grace ?? "10s"));
    return this.#closing;
  }

  async #close(graceMs: number): Promise<void> {
    const { catalog, faults, feed, store } = this.#services;
    await this.#stops.schedules?.();
    await Promise.allSettled(this.#pending);
    await this.#dispatcher.close(graceMs);
    this.#closed = true;
    // Whoever is still waiting for a run learns that the app has closed.
    for (const key of feed.viewed()) feed.changed(key);
    await Promise.allSettled(this.#pending);
    await Promise.all(
      catalog
        .all()
        .map(({ name, code }) => code.close?.().catch(faults.report(`"${name}" could not be closed`))),
    );
    await this.#stops.telemetry?.();
    await this.#services.remotes.close();
    await store.close();
  }

  async #start<Output>(
    target: Runnable | string,
    input: unknown,
    options: StartOptions,
    internal: Internal = {},
  ): Promise<Run<Output>> {
    if (this.#closing) throw closed();
    if (this.#drive === "none")
      throw new ConvokeError("bad-usage", 'An app opened with drive: "none" starts no runs.');
    is.checkOptions("start", options, START_RULES);
    const { tenant = DEFAULT_TENANT, thread } = options;
    const start = async (): ReturnType<typeof startRun> => {
      const runnable = await this.#ready(target, options);
      if (internal.planOnly) teamOf(runnable, "makes");
      const asker =
        thread !== undefined &&
        (await replyTo(this.#services, runnable.name, input, { ...options, ...internal, tenant, thread }));
      if (asker) return this.#attend(asker.key, true).then(() => asker);
      const limits = { ...this.#services.config.limits, ...runnable.spec.limits, ...options.limits };
      return startRun(this.#services, this.#dispatcher, runnable, input, { ...options, limits, ...internal });
    };
    return new Run(
      this.#host,
      await this.#track(
        thread === undefined ? start() : this.#inOrder(JSON.stringify([tenant, thread]), start),
      ),
    );
  }

  /** Closing waits for it. */
  #track<Result>(work: Promise<Result>): Promise<Result> {
    this.#pending.add(work);
    return work.finally(() => this.#pending.delete(work));
  }

  async #decide(ask: string, { tenant = DEFAULT_TENANT }: Scoped, ruling: Ruling): Promise<Run> {
    this.#assertOpen();
    is.checkOptions("The decision", { ask }, { ask: is.required(is.label) });
    const run = await decideAsk(this.#services, tenant, ask, ruling);
    await this.#attend(run.key, true);
    return new Run(this.#host, run);
  }

  async #attend(key: string, changed = false): Promise<Driven | undefined> {
    const driven = this.#dispatcher.driven(key);
    if (driven && !changed) return driven;
    if (this.#closing && !changed) throw closed();
    const { catalog, clock } = this.#services;
    // With no code at all, a process could only mark runs as blocked.
    if (this.#drive === "none" || catalog.all().length === 0) return undefined;
    const run = await findRun(this.#services, { key });
    const isDue = run.due_at !== null && run.due_at <= clock.now();
    return isDue || this.#dispatcher.driven(key) ? this.#dispatcher.wake(run) : undefined;
  }

  #admit(...call: Parameters<typeof checkCall>): void {
    this.#assertOpen();
    checkCall(...call);
  }

  #assertOpen(): void {
    if (this.#closed) throw closed();
  }
}

function closed(): ConvokeError {
  return new ConvokeError(
    "closed",
    "The app is closed. Its unfinished runs go on when the store is next opened.",
  );
}
