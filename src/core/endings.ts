import { engineCode, type Failure, isBreakdown, newFailure } from "./errors.js";
import type { Event } from "./events.js";
import type { Json } from "./json.js";
import { placeOf } from "./kinds/graph/place.js";
import { failureOf, isAttempted, type Task } from "./state.js";
import { type Words, wordsOf } from "./words/say.js";

/** Whether a failure shows that the plan is wrong. The lead is told of these even if the task is optional. */
function isForTheLead(failure: Failure): boolean {
  return ["doubted", "false-premise", "declined"].includes(engineCode(failure) ?? "");
}

/** The event that ends a task which cannot succeed. An optional one is skipped. */
export function fail(task: Task, cause: Failure): Event {
  const mayFallBack =
    isAttempted(task) || task.fallbackResult?.cached
      ? isBreakdown(cause) && cause.code !== "check-failed"
      : !isForTheLead(cause);
  if (task.fallbackResult && mayFallBack)
    return { ...task.fallbackResult, type: "task.done", path: task.path };
  const failure = { ...cause, origin: cause.origin ?? "engine", path: cause.path ?? task.path };
  const skipped = task.step?.optional && !(placeOf(task)?.plan && isForTheLead(failure));
  return { type: skipped ? "task.skipped" : "task.failed", path: task.path, failure };
}

export function failLike(task: Task, child: Task): Event {
  return fail(
    task,
    failureOf(child) ?? newFailure("cancelled", { code: "task-cancelled", path: child.path }),
  );
}

/** Ends a task that has children. If a schema, guard or mapper applies to the output, that runs first. */
export function conclude(task: Task, value: Json | undefined, report: { summary?: Words } = {}): Event {
  const { output, functions } = task.spec;
  if (value === undefined || output || functions.includes("guards.output")) {
    return { type: "task.concluded", path: task.path, value, ...report };
  }
  return { type: "task.done", path: task.path, value, ...report };
}

/** Work that was asked for and left undone. */
export type Lack = Readonly<Record<"path" | "task" | "member" | "code", string>> & {
  readonly message: Words;
};

export function lackOf(task: Task): Lack[] {
  const failure = failureOf(task);
  // A file that could not be read is listed once, as a file. A call that another turn has pending is that turn's.
  const isElsewhere = ["unread", "already-waiting"].includes(engineCode(failure) ?? "");
  return failure && !isElsewhere ? [lack(task, failure.code, wordsOf(failure))] : [];
}

export function lack({ path, step, id, spec }: Task, code: string, message: Words): Lack {
  return { path, task: step?.id ?? id, member: spec.name, code, message };
}
