import { ConvokeError, suggest } from "../core/errors.js";
import type { Event } from "../core/events.js";
import { type Json, toJson } from "../core/json.js";
import { reopenFailed } from "../core/retry.js";
import { type RunState, statusOf } from "../core/state.js";
import * as is from "../define/options.js";
import { outcomeOf, traceOf } from "../views/outcome.js";
import type { Outcome, Trace, Update } from "../views/types.js";
import { amend, findRun, loadRun } from "./amend.js";
import { Bell } from "./clock.js";
import { fitting } from "./decisions.js";
import type { Services } from "./services.js";
import { Viewer } from "./watch.js";
import type { Driven } from "./worker.js";

/** How often to look at a run that another process is driving. */
const POLL_MS = 100;

/** What a run's handle needs of its app. */
export interface Host {
  readonly services: Services;
  /** Has the run driven if it is due and this process can. Throws once the app is closed. */
  attend(key: string, changed?: boolean): Promise<Driven | undefined>;
  assertOpen(): void;
}

/** A handle on a stored run. It holds nothing of the run, and works wherever that is being driven. */
export class Run<Output = Json> {
  readonly #host: Host;
  readonly #key: string;

  constructor(
    host: Host,
    key: string,
    readonly id: string,
  ) {
    this.#host = host;
    this.#key = key;
  }

  /** Resolves once the run cannot move by itself: it has ended, is blocked, or is waiting. */
  async outcome(): Promise<Outcome<Output>> {
    const { services } = this.#host;
    const bell = new Bell();
    const unsubscribe = services.feed.subscribe(this.#key, bell.ring);
    try {
      for (;;) {
        const driven = await this.#host.attend(this.#key);
        const state = driven ? await releaseOf(driven) : await this.#ifResting();
        const outcome = state && outcomeOf(state);
        if (outcome) return typed(outcome);
        await bell.wait(services.clock, POLL_MS);
      }
    } finally {
      unsubscribe();
    }
  }

  /** The run so far, then each change, and last its outcome. */
  async *watch(): AsyncGenerator<Update<Output>> {
    this.#host.assertOpen();
    const { services } = this.#host;
    const bell = new Bell();
    const unsubscribe = services.feed.subscribe(this.#key, bell.ring);
    let trouble: { error: unknown } | undefined;
    const onTrouble = (error: unknown): void => {
      trouble = { error };
    };
    try {
      const journal = await loadRun(services, this.#key);
      const viewer = new Viewer(journal.state);
      for (let first = true; !trouble; first = false) {
        const driven = await this.#host.attend(this.#key);
        driven?.onTrouble.add(onTrouble);
        const events = journal.absorb(await services.store.journal.read(this.#key, journal.state.seq));
        yield* typed<Iterable<Update<Output>>>(viewer.changes(first ? undefined : events));
        yield* typed<Iterable<Update<Output>>>(viewer.texts(services.feed.textsOf(this.#key)));
        const outcome = driven ? undefined : outcomeOf(journal.state);
        if (outcome) return yield { type: "outcome", outcome: typed(outcome) };
        await bell.wait(services.clock, POLL_MS);
      }
      throw trouble.error;
    } finally {
      unsubscribe();
    }
  }

  /** Everything about the run as it stands: its plans, and each task's input, output, time and tokens. */
  async trace(): Promise<Trace> {
    this.#host.assertOpen();
    return traceOf((await loadRun(this.#host.services, this.#key)).state);
  }

  /** Aborts every call, starts nothing more and closes its asks. Cancelling twice is harmless. */
  async cancel(options: { by?: string } = {}): Promise<void> {
    is.checkOptions("cancel", options, { by: is.label });
    await this.#amend((run) => {
      if (statusOf(run) === "cancelled") return [];
      assertUnfinished(run);
      return [{ type: "task.stopped", path: run.spec.root, abort: true, by: options.by }];
    });
  }

  /** Continues a failed or blocked run from the tasks that failed. Finished work is kept. */
  async retry(): Promise<void> {
    await this.#amend((run) => {
      const status = statusOf(run);
      if (status === "blocked") return [{ type: "run.unblocked" }];
      if (status === "failed") return reopenFailed(run);
      throw new ConvokeError(
        "conflict",
        `The run "${this.id}" is ${status}. Only a failed or blocked run can be retried.`,
      );
    });
  }

  /** Delivers a signal. One that comes before the run waits for it is kept. */
  async signal(name: string, given: unknown = null, options: { by?: string } = {}): Promise<void> {
    this.#host.assertOpen();
    is.checkOptions("signal", { name, ...options }, { name: is.required(is.label), by: is.label });
    const { store } = this.#host.services;
    const spec = await store.journal.spec(await findRun(this.#host.services, { key: this.#key }));
    const waits = Object.values(spec.nodes).filter((node) => node.kind === "wait");
    const wait = waits.find(({ signal }) => signal === name.split(":")[0]);
    if (!wait) {
      const hint = suggest(
        name,
        waits.flatMap(({ signal }) => signal ?? []),
      );
      throw new ConvokeError(
        "bad-input",
        `Nothing in the run "${this.id}" waits for a signal "${name}".${hint}`,
      );
    }
    const value = await fitting(wait.output, toJson(given, "The signal's value"), "The signal's value");
    await this.#amend((run) => {
      assertUnfinished(run);
      return [{ type: "signal.received", name, value, by: options.by }];
    });
  }

  async #amend(write: (run: RunState) => Event[]): Promise<void> {
    this.#host.assertOpen();
    const { services } = this.#host;
    await amend(services, await loadRun(services, this.#key), write);
    await this.#host.attend(this.#key, true);
  }

  async #ifResting(): Promise<RunState | undefined> {
    const { services } = this.#host;
    const { status } = await findRun(services, { key: this.#key });
    return status === "running" ? undefined : (await loadRun(services, this.#key)).state;
  }
}

function releaseOf({ released, onTrouble }: Driven): Promise<RunState | undefined> {
  return new Promise((resolve, reject) => {
    onTrouble.add(reject);
    released.then(resolve, reject);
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
