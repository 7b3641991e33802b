import { SHORT_PAUSE_MS, setTimer } from "./agenda.js";
import { engineCode } from "./errors.js";
import type { Event, Setback } from "./events.js";
import { hasFailed, lookUpsOf } from "./look-ups.js";
import type { Attempted, Instant, Task } from "./state.js";
import { roundsOf } from "./votes.js";

const FIRST_DELAY_MS = 200;
const LONGEST_DELAY_MS = 30_000;
/** Being told to slow down is not a tool's fault, so it has an allowance. Models wait in their gateway. */
const RATE_LIMIT_RETRIES = 10;
/** However long a service asks to be left alone, the task is tried again within a day. */
const LONGEST_ASKED_MS = 86_400_000;

/** A retry after backing off, if the failure allows one and the task has one left. */
export function scheduleRetry(task: Attempted, setback: Setback, now: Instant): Event | undefined {
  const { retries } = task.kind === "tool" ? task.spec : task.settings;
  const allowed =
    retries +
    (task.kind === "tool" && engineCode(setback.failure) === "rate-limited" ? RATE_LIMIT_RETRIES : 0);
  // An outage of our own store is no fault of the task, and is waited out.
  if (setback.failure.origin !== "store" && (!setback.failure.retryable || task.failures > allowed))
    return undefined;
  const ceiling = Math.min(FIRST_DELAY_MS * 2 ** (task.failures - 1), LONGEST_DELAY_MS);
  const asked = Math.min(Number(setback.retryAfterMs) || 0, LONGEST_ASKED_MS);
  const delay = Math.max(ceiling * (0.5 + jitter(task) / 2), asked);
  return { type: "retry.scheduled", path: task.path, until: now + Math.ceil(delay) };
}

export function isBackingOff(task: Attempted, now: Instant): boolean {
  if (task.retryAt === undefined || task.retryAt <= now) return false;
  setTimer(task, task.retryAt, task.retryAt - now <= SHORT_PAUSE_MS);
  return true;
}

/** In [0, 1): differs between runs, tasks and attempts, yet keeps the core free of chance. */
function jitter(task: Attempted): number {
  let hash = task.attempts;
  for (const char of task.run.start.key + task.path) hash = Math.imul(hash ^ char.charCodeAt(0), 0x01000193);
  return (hash >>> 0) / 2 ** 32;
}

/** Continues a failed task: reopens the tasks that failed and those stopped on their account. */
export function reopenFailed(task: Task | undefined): Event[] {
  if (task?.end?.status !== "failed" && task?.end?.status !== "cancelled") return [];
  return [{ type: "task.reopened", path: task.path }, ...unfinishedChildren(task).flatMap(reopenFailed)];
}

function unfinishedChildren(task: Task): Task[] {
  if (task.kind === "flow" || task.kind === "plan" || task.kind === "each") return task.children;
  // What a member would have said in an earlier round can no longer change anything.
  if (task.kind === "panel") return task.children.slice(roundsOf(task).slice(0, -1).flat().length);
  if (task.kind === "review") return task.children;
  const lookUps = lookUpsOf(task).filter((one) => hasFailed(one) || one.end?.status === "cancelled");
  if (lookUps.length > 0) return lookUps;
  // A call that failed is part of the agent's conversation, and the model has been or will be told.
  if (task.kind === "agent") {
    return task.children.filter((child) => child.kind === "model" || child.end?.status === "cancelled");
  }
  return task.kind === "team" || task.kind === "router" ? task.children.slice(-1) : [];
}
