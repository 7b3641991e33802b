import { SHORT_PAUSE_MS, setTimer } from "../agenda.js";
import type { Event, FailedAttempt } from "../events.js";
import type { Attempted, Instant, Task } from "../state.js";

const FIRST_DELAY_MS = 200;
const LONGEST_DELAY_MS = 30_000;
/** However long a service asks to be left alone, the task is tried again within a day. */
const LONGEST_ASKED_MS = 86_400_000;

/** A retry after backing off, if the failure allows one and the task has one left. */
export function scheduleRetry(
  task: Attempted,
  failedAttempt: FailedAttempt,
  allowed: number,
  now: Instant,
): Event | undefined {
  // An outage of our own store is no fault of the task, and is waited out.
  if (
    failedAttempt.failure.origin !== "store" &&
    (!failedAttempt.failure.retryable || task.failures > allowed)
  )
    return undefined;
  const ceiling = Math.min(FIRST_DELAY_MS * 2 ** (task.failures - 1), LONGEST_DELAY_MS);
  const asked = Math.min(Number(failedAttempt.retryAfterMs) || 0, LONGEST_ASKED_MS);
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
  return [{ type: "task.reopened", path: task.path }, ...task.rules.retries(task).flatMap(reopenFailed)];
}
