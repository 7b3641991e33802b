import { engineCode, type Failure, isBreakdown } from "./errors.js";
import type { Event } from "./events.js";
import type { Json } from "./json.js";
import { failureOf, type Task } from "./state.js";
import { type Words, worded } from "./words/say.js";

/** Whether a failure says that the plan is wrong, which the lead hears of even where the task is optional. */
function isForTheLead(failure: Failure): boolean {
  return ["doubted", "false-premise", "declined"].includes(engineCode(failure) ?? "");
}

/** The event that ends a task which cannot succeed. An optional one is skipped. */
export function fail(task: Task, cause: Failure): Event {
  const standsBy =
    task.kind === "tool" || task.standby?.cached
      ? isBreakdown(cause) && cause.code !== "check-failed"
      : !isForTheLead(cause);
  if (task.standby && standsBy) return { ...task.standby, type: "task.done", path: task.path };
  const failure = { ...cause, origin: cause.origin ?? "engine", path: cause.path ?? task.path };
  const graph = task.parent?.kind === "each" ? task.parent.parent : task.parent;
  const skipped = task.step?.optional && !(graph?.kind === "plan" && isForTheLead(failure));
  return { type: skipped ? "task.skipped" : "task.failed", path: task.path, failure };
}

export function failLike(task: Task, child: Task): Event {
  return fail(
    task,
    failureOf(child) ?? { code: "cancelled", ...worded({ code: "task-cancelled", path: child.path }) },
  );
}

/** Ends a branch with its output, by way of user code if any has a say in it. */
export function conclude(task: Task, value: Json | undefined, report: { summary?: Words } = {}): Event {
  const { output, functions } = task.spec;
  if (value === undefined || output || functions.includes("guards.output")) {
    return { type: "task.concluded", path: task.path, value, ...report };
  }
  return { type: "task.done", path: task.path, value, ...report };
}
