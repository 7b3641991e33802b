import { ConvokeError } from "../../core/errors.js";
import type { Event } from "../../core/events.js";
import { type Json, toJson } from "../../core/json.js";
import { hasStandingRejection } from "../../core/policy/rejections.js";
import { reopenFailed } from "../../core/policy/retry.js";
import { type Recording, recordingOf } from "../../core/recording.js";
import { type RunState, statusOf } from "../../core/state.js";
import { Bell } from "../../time/clock.js";
import { iso } from "../../views/asks.js";
import { outcomeOf, traceOf } from "../../views/outcome.js";
import { shownOutcome, shownTrace } from "../../views/requester.js";
import type { Moment, Outcome, PromptView, RunSummary, Trace, Update } from "../../views/types.js";
import { appendLocked, findRun, loadRun } from "../append.js";
import type { Driven } from "../dispatch/worker.js";
import { guardWordsTo } from "../guarded-text.js";
import { correction } from "../kinds/router/correction.js";
import { waitFor } from "../kinds/wait/signal.js";
import type { Host } from "../services.js";
import { fitting } from "./decisions.js";
import { checkCall } from "./options.js";
import { sentPromptOf } from "./sent-prompt.js";
import { follow, KEEP_ALIVE_MS, type ReadOptions, readerOf, type WatchOptions } from "./watch.js";

/** A handle on a stored run. It holds nothing of the run, and works wherever that is being driven. */
export class Run<Output = Json> {
  readonly id: string;
  readonly tenant: string;
  readonly #host: Host;
  readonly #key: string;

  constructor(host: Host, { key, id, tenant }: { key: string; id: string; tenant: string }) {
    this.#host = host;
    this.#key = key;
    this.id = id;
    this.tenant = tenant;
  }

  /** Resolves once the run cannot move by itself: it has ended, is blocked, or is waiting. `signal` ends only the wait. */
  async outcome(options: ReadOptions & { signal?: AbortSignal } = {}): Promise<Outcome<Output>> {
    const { signal } = options;
    const reader = readerOf(options);
    const { services } = this.#host;
    const bell = new Bell();
    const unsubscribe = services.feed.subscribe(this.#key, (stored) => stored && bell.ring());
    signal?.addEventListener("abort", bell.ring);
    try {
      for (;;) {
        signal?.throwIfAborted();
        const driven = await this.#host.attend(this.#key);
        const state = driven ? await releaseOf(driven, signal) : await this.#ifResting();
        const outcome = state && outcomeOf(state, options.language);
        if (outcome) return typed(reader ? shownOutcome(reader, state, outcome) : outcome);
        await bell.wait(services.clock, KEEP_ALIVE_MS);
      }
    } finally {
      signal?.removeEventListener("abort", bell.ring);
      unsubscribe();
    }
  }

  /** The run so far, or all since the event `after`, then each change, and last its outcome. */
  watch(options: WatchOptions = {}): AsyncGenerator<Update<Output>> {
    this.#host.assertOpen();
    return typed(follow(this.#host, this.#key, options));
  }

  /** Everything about the run as it stands, or as it stood at an event: its plans, and each task in full. */
  async trace(options: ReadOptions & { at?: number } = {}): Promise<Trace> {
    const reader = readerOf(options);
    const state = await this.#state(options.at);
    const trace = traceOf(state, options.language);
    return reader ? shownTrace(reader, state, trace) : trace;
  }

  async summary(): Promise<RunSummary> {
    this.#host.assertOpen();
    const { services } = this.#host;
    const { tenant, id } = await findRun(services, { key: this.#key });
    const [summary] = await services.store.lists.runs({ tenant, id, limit: 1 });
    if (!summary) throw new ConvokeError("not-found", `Run "${id}" was pruned.`);
    return summary;
  }

  /** Its journal's commits, without their data. */
  async history(): Promise<Moment[]> {
    this.#host.assertOpen();
    return (await this.#host.services.store.journal.read(this.#key, 0)).map(({ seq, at, events }) => ({
      seq,
      at: iso(at),
      events: JSON.parse(events).map(({ type, path }: Moment["events"][number]) => ({ type, path })),
    }));
  }

  /** Its model and tool replies, to replay with `start(…, { rehearsal: { recording, offline: true } })`. */
  async recording(): Promise<Recording> {
    return JSON.parse(JSON.stringify(recordingOf(await this.#state())));
  }

  /** What a model call was sent, or why that cannot be rebuilt from the journal, and what it replied. */
  async prompt(path: string): Promise<PromptView> {
    const task = (await this.#state()).tasks.get(path);
    if (task?.kind !== "model")
      throw new ConvokeError("not-found", `The run "${this.id}" has no model call at "${path}".`);
    return sentPromptOf(task);
  }

  /** Aborts every call, starts nothing more and closes its asks. Cancelling twice is harmless. */
  async cancel(options: { by?: string } = {}): Promise<void> {
    checkCall("cancel", options);
    await this.#appendLocked((run) => {
      if (statusOf(run) === "cancelled") return [];
      assertUnfinished(run);
      return [{ type: "task.stopped", path: run.spec.root, abort: true, by: options.by }];
    });
  }

  /**
   * Continues a failed or blocked run from the tasks that failed. Finished work is kept. `from` says that the
   * requester asks, who may neither reopen a rejection nor release a run that waits for an operator.
   */
  async retry(options: { from?: "requester" } = {}): Promise<void> {
    checkCall("retry", options);
    await this.#appendLocked((run) => {
      const status = statusOf(run);
      if (options.from && status === "blocked")
        throw new ConvokeError("forbidden", { code: "retry-blocked" });
      if (options.from && status === "failed" && hasStandingRejection(run))
        throw new ConvokeError("forbidden", { code: "retry-rejected" });
      if (status === "blocked") return [{ type: "run.unblocked" }];
      if (status === "failed") return reopenFailed(run.root);
      throw new ConvokeError(
        "conflict",
        `The run "${this.id}" is ${status}. Only a failed or blocked run can be retried.`,
      );
    });
  }

  /** Says who should have had a routed request. The run stands; the router learns, for this tenant. */
  async correct(member: string, options: { by: string; path?: string }): Promise<void> {
    checkCall("correct", { member, ...options });
    const registered = await this.#host.services.remotes.list(this.tenant);
    await this.#appendLocked((run) => [correction(run, registered, member, options)]);
  }

  /** Delivers a signal. One that comes before the run waits for it is kept. `from` says that the requester sent it. */
  async signal(
    name: string,
    given: unknown = null,
    options: { by?: string; from?: "requester" } = {},
  ): Promise<void> {
    this.#host.assertOpen();
    checkCall("signal", { name, ...options });
    const { store, catalog } = this.#host.services;
    const spec = await store.journal.spec(await findRun(this.#host.services, { key: this.#key }));
    const wait = waitFor(catalog, spec, name, options.from !== undefined);
    const sent = toJson(given, "The signal's value");
    const root = options.from && (await this.#state()).root;
    const said = root ? await guardWordsTo(this.#host.services, root, sent, wait.output) : sent;
    // Only the schema in code has its refinements and transforms.
    const schema = catalog.find(wait.name)?.code.output ?? wait.output;
    const value = await fitting(schema, said, "The signal's value");
    await this.#appendLocked((run) => {
      assertUnfinished(run);
      return [{ type: "signal.received", name, value, by: options.by }];
    });
  }

  async #state(at?: number): Promise<RunState> {
    this.#host.assertOpen();
    return (await loadRun(this.#host.services, this.#key, at)).state;
  }

  async #appendLocked(write: (run: RunState) => Event[]): Promise<void> {
    this.#host.assertOpen();
    const { services } = this.#host;
    await appendLocked(services, await loadRun(services, this.#key), write);
    await this.#host.attend(this.#key, true);
  }

  async #ifResting(): Promise<RunState | undefined> {
    const { services } = this.#host;
    const { status } = await findRun(services, { key: this.#key });
    return status === "running" ? undefined : (await loadRun(services, this.#key)).state;
  }
}

/** The run as its driver let go of it. Nothing if it was taken away, or if the wait is aborted. */
function releaseOf({ released, onTrouble }: Driven, signal?: AbortSignal): Promise<RunState | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => resolve(undefined);
    signal?.addEventListener("abort", giveUp);
    onTrouble.add(reject);
    released.then(resolve, reject).finally(() => signal?.removeEventListener("abort", giveUp));
  });
}

function assertUnfinished(run: RunState): void {
  if (run.root?.end)
    throw new ConvokeError("conflict", `The run "${run.start.id}" is already ${statusOf(run)}.`);
}

/** The one place where stored JSON takes on the output type that its runnable declared and checked. */
function typed<View>(view: unknown): View {
  return view as View;
}
