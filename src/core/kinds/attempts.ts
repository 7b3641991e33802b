import { type Failure, newFailure } from "../errors.js";
import type { FailedAttempt, TaskEvent } from "../events.js";
import { dequeue } from "../policy/lanes.js";
import { charge } from "../policy/reservations.js";
import type { Attempted, Instant, Task } from "../state.js";
import type { Shows } from "./kind.js";

/** What tool calls and model calls share: both are attempted, and may fail and be tried again. */
export interface AttemptState {
  attempts: number;
  /** Failed attempts, which count against its retries. Lost ones do not. */
  failures: number;
  /** The latest failed attempt, until it has been acted on. */
  failedAttempt?: FailedAttempt;
  lastFailure?: Failure;
  retryAt?: Instant;
}

export function evolveAttempts(task: Attempted, event: TaskEvent): void {
  dequeue(task);
  switch (event.type) {
    case "attempt.started":
      task.attempts += 1;
      task.failedAttempt = task.verdict = task.retryAt = undefined;
      setInFlight(task, true);
      return;
    case "attempt.failed": {
      const { failure, uncertain, conflict, retryAfterMs, usage } = event;
      if (usage) charge(task, usage);
      if (failure.origin !== "store") task.failures += 1;
      task.lastFailure = failure;
      task.failedAttempt = { failure, uncertain, conflict, retryAfterMs };
      break;
    }
    case "attempt.lost":
      task.lastFailure = newFailure("interrupted", { code: "process-ended" });
      break;
    case "retry.scheduled":
      task.failedAttempt = undefined;
      task.retryAt = event.until;
      return;
    case "task.reopened":
      task.failures = 0;
      return;
  }
  if (ENDS_ATTEMPT.has(event.type)) setInFlight(task, false);
}

export const ENDS_ATTEMPT: ReadonlySet<TaskEvent["type"]> = new Set([
  "attempt.failed",
  "attempt.lost",
  "attempt.held",
  "attempt.accepted",
  "attempt.returned",
  "model.replied",
  "task.concluded",
  "task.redone",
  "task.done",
  "task.failed",
  "task.skipped",
  "task.cancelled",
]);

function setInFlight(task: Attempted, inFlight: boolean): void {
  if (task.run.inFlight.has(task) === inFlight) return;
  if (inFlight) task.run.inFlight.add(task);
  else task.run.inFlight.delete(task);
  for (let above: Task | undefined = task; above; above = above.parent) above.running += inFlight ? 1 : -1;
}

export function showAttempts({ attempts, end, lastFailure, retryAt, run, ask }: Attempted): Shows {
  return {
    attempts,
    status: attempts === 0 && !ask && !run.parked ? "queued" : undefined,
    error: end?.status === "done" ? undefined : lastFailure,
    waits: retryAt && !end ? { until: retryAt } : undefined,
  };
}
