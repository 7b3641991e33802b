import type { Event } from "../../core/events.js";
import type { RunState, Task } from "../../core/state.js";
import { LANGUAGES, type Language } from "../../core/words/say.js";
import * as is from "../../define/options.js";
import { Bell } from "../../time/clock.js";
import { askOf } from "../../views/asks.js";
import { outcomeOf } from "../../views/outcome.js";
import { REQUESTER, type Reader, shownUpdate } from "../../views/requester.js";
import { planView, taskStatus, taskView } from "../../views/tasks.js";
import type { Update } from "../../views/types.js";
import { loadRun } from "../append.js";
import type { LiveText } from "../feed.js";
import { effectsOf } from "../kinds/index.js";
import type { Host } from "../services.js";

/** The feed brings every change. This timer only keeps the process alive while someone is waiting. */
export const KEEP_ALIVE_MS = 10_000;

export interface ReadOptions {
  /** Gives only what a requester may read: progress, the answer, and the questions put to them. */
  readonly as?: "requester" | Reader;
  /** The language of the engine's messages. English by default. */
  readonly language?: Language;
}

export function readerOf({ as, language }: ReadOptions): Reader | undefined {
  const rules = { as: is.oneOf("requester"), language: is.oneOf(...LANGUAGES) };
  is.checkOptions("The options", { as: typeof as === "object" && as ? undefined : as, language }, rules);
  return as && { ...(as === "requester" ? REQUESTER : as), language };
}

export interface WatchOptions extends ReadOptions {
  /** Resumes after the update that had this `seq`. */
  readonly after?: number;
  /** Goes on through waits, yielding each outcome, until the run has ended. */
  readonly follow?: boolean;
  /** Ends the watch, and nothing else. */
  readonly signal?: AbortSignal;
}

export async function* follow(host: Host, key: string, options: WatchOptions): AsyncGenerator<Update> {
  const { after, signal, follow: staysOn, language } = options;
  const reader = readerOf(options);
  const { services } = host;
  const bell = new Bell();
  let stale = true;
  let trouble: { error: unknown } | undefined;
  const unsubscribe = services.feed.subscribe(key, (stored) => {
    stale ||= stored;
    bell.ring();
  });
  const onTrouble = (error: unknown): void => {
    trouble = { error };
    bell.ring();
  };
  signal?.addEventListener("abort", bell.ring);
  try {
    const journal = await loadRun(services, key, after);
    const { state } = journal;
    const viewer = new Viewer(state, language);
    const shown = (updates: Iterable<Update>): Update[] =>
      [...updates].flatMap((update) => (reader ? (shownUpdate(reader, state, update) ?? []) : update));
    // Only the last update gets a `seq`, since a viewer is up to date only once it has them all.
    const numbered = (updates: Update[]): Update[] =>
      updates.map((update, index) => (index === updates.length - 1 ? { ...update, seq: state.seq } : update));
    // A viewer that is resuming has been told all this.
    if (after !== undefined && state.seq <= after) Array.from(viewer.changes());
    let concluded: number | undefined;
    for (let first = true; !signal?.aborted; first = false) {
      if (trouble) throw trouble.error;
      if (stale) {
        stale = false;
        const driven = await host.attend(key);
        driven?.onTrouble.add(onTrouble);
        const events = journal.absorb(await services.store.journal.read(key, state.seq));
        yield* numbered(shown(viewer.changes(first ? undefined : events)));
        const outcome = driven ? undefined : outcomeOf(state, language);
        if (outcome && concluded !== state.seq) yield* numbered(shown([{ type: "outcome", outcome }]));
        if (outcome && (!staysOn || state.root?.end)) return;
        if (outcome) concluded = state.seq;
      }
      yield* shown(viewer.texts(services.feed.textsOf(key)));
      await bell.wait(services.clock, KEEP_ALIVE_MS);
    }
  } finally {
    signal?.removeEventListener("abort", bell.ring);
    unsubscribe();
  }
}

/** Works out what one viewer has yet to be told. */
class Viewer {
  readonly #told = new Map<Task, string>();
  readonly #asks = new Set<object>();
  readonly #texts = new Map<Task, { attempt: number; length: number }>();

  constructor(
    private readonly run: RunState,
    private readonly language?: Language,
  ) {}

  /** The updates for these events, which the run has absorbed. Without any, for all of the run so far. */
  *changes(events?: readonly Event[]): Generator<Update> {
    const { tasks } = this.run;
    const everything = !events || events.some(({ type }) => type === "run.parked");
    const touched = everything
      ? tasks.values()
      : new Set(events.map((one) => "path" in one && tasks.get(one.path)));
    for (const task of touched) if (task) yield* this.#report(task);
  }

  *texts(live: ReadonlyMap<string, LiveText>): Generator<Update> {
    for (const [path, text] of live) {
      const task = this.run.tasks.get(path);
      if (task && !task.end) yield* this.#text(task, text);
    }
  }

  *#report(task: Task): Generator<Update> {
    const standing = `${taskStatus(task)} ${"attempts" in task ? task.attempts + task.failures : ""}`;
    const isNew = !this.#told.has(task);
    const changed = this.#told.get(task) !== standing;
    this.#told.set(task, standing);
    if (changed) yield { type: "task", task: taskView(task, this.language) };
    if (isNew && task.kind === "plan") yield { type: "plan", ...planView(task) };
    const stored = changed && effectsOf(task).text?.(task);
    if (stored) yield* this.#text(task, stored);
    if (task.ask && !this.#asks.has(task.ask)) {
      this.#asks.add(task.ask);
      yield { type: "ask", ask: askOf(task, task.ask, this.language) };
    }
  }

  *#text(task: Task, { attempt, text: whole }: LiveText): Generator<Update> {
    const told = this.#texts.get(task);
    const shown = whole.trimStart();
    const offset = told?.attempt === attempt ? told.length : 0;
    const text = shown.slice(offset);
    if (text === "") return;
    this.#texts.set(task, { attempt, length: shown.length });
    yield { type: "text", path: task.path, attempt, offset, text };
  }
}
