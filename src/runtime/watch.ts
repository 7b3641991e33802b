import type { Event } from "../core/events.js";
import { outputOf, type RunState, type Task } from "../core/state.js";
import { isProse } from "../prompts/output.js";
import { askOf } from "../views/asks.js";
import { planView, taskStatus, taskView } from "../views/tasks.js";
import type { Update } from "../views/types.js";
import type { LiveText } from "./feed.js";
import { isShown } from "./model-call.js";

/** Works out what one viewer has yet to be told. */
export class Viewer {
  readonly #told = new Map<Task, string>();
  readonly #asks = new Set<object>();
  readonly #texts = new Map<Task, { attempt: number; length: number }>();

  constructor(private readonly run: RunState) {}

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
    for (const [path, { attempt, text }] of live) {
      const task = this.run.tasks.get(path);
      if (task && !task.end) yield* this.#text(task, attempt, text);
    }
  }

  *#report(task: Task): Generator<Update> {
    const standing = `${taskStatus(task)} ${"attempts" in task ? task.attempts + task.failures : ""}`;
    const isNew = !this.#told.has(task);
    const changed = this.#told.get(task) !== standing;
    this.#told.set(task, standing);
    if (changed) yield { type: "task", task: taskView(task) };
    if (isNew && task.kind === "plan") yield { type: "plan", ...planView(task) };
    if (changed && task.kind === "model" && isShown(task, { streams: isProse(task.spec.output) })) {
      // The journal has the rest of what was streamed, or all of it for a viewer in another process.
      const text = outputOf(task) ?? task.partialText;
      if (typeof text === "string") yield* this.#text(task, task.attempts, text);
    }
    if (task.ask && !this.#asks.has(task.ask)) {
      this.#asks.add(task.ask);
      yield { type: "ask", ask: askOf(task, task.ask) };
    }
  }

  *#text(task: Task, attempt: number, whole: string): Generator<Update> {
    const told = this.#texts.get(task);
    const shown = whole.trimStart();
    const text = shown.slice(told?.attempt === attempt ? told.length : 0);
    if (text === "") return;
    this.#texts.set(task, { attempt, length: shown.length });
    yield { type: "text", path: task.path, attempt, text };
  }
}
