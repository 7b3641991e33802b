import { watch } from "../../agenda.js";
import { digest } from "../../digest.js";
import { fail, failLike } from "../../endings.js";
import type { Event, Reading } from "../../events.js";
import type { Json } from "../../json.js";
import { enqueue } from "../../policy/lanes.js";
import { isBackingOff, scheduleRetry } from "../../policy/retry.js";
import { type Caller, type Instant, type ModelRole, type ModelTask, newChild } from "../../state.js";
import type { Task } from "../index.js";

/** A model whose reply cannot be used is told why, and asked this many more times. */
const MORE_TRIES = 2;

export function decideModel(task: ModelTask, now: Instant): Event[] {
  if (task.running > 0) return [];
  const { failedAttempt } = task;
  if (failedAttempt)
    return [
      scheduleRetry(task, failedAttempt, task.settings.retries, now) ??
        fail(task, { origin: "model", ...failedAttempt.failure }),
    ];
  if (!isBackingOff(task, now)) enqueue(task);
  return [];
}

export function callsOf(task: Caller): ModelTask[] {
  return task.children.filter((child) => child.kind === "model");
}

export function callModel(task: Caller, role: ModelRole): Event {
  const count = callsOf(task).filter((call) => call.role === role).length;
  return newChild(task, `${role === "plan" ? "lead" : role}-${count + 1}`, { kind: "model", role });
}

export function hasTriesLeft(task: Caller): boolean {
  const latest = task.children.slice(task.since).slice(-1 - MORE_TRIES);
  const faulty = latest.filter((child) => readingOf(child)?.kind === "faults");
  return faulty.length <= MORE_TRIES;
}

/** A summary is made once. Where another call has begun the same one, this gives what to do instead. */
export function sharedSummary(task: ModelTask): Event[] | undefined {
  const first = task.role === "summary" ? task.run.summaries.get(task.id) : undefined;
  if (!first || first === task) return undefined;
  if (first.end?.status === "done") return [{ type: "task.done", path: task.path, value: first.end.output }];
  if (first.end) return [failLike(task, first)];
  return watch(task, first.path);
}

/** What was made of a task's reply, if it is a model call that has one. */
export function readingOf(task: Task | undefined): Reading | undefined {
  return task?.kind === "model" ? task.reply?.reading : undefined;
}

/** The id of the call that summarises a value. */
export function summaryIdOf(value: Json): string {
  return `summary-${digest(JSON.stringify(value)).slice(0, 12)}`;
}
