import { fireTimers, setTimer } from "./agenda.js";
import { fail } from "./endings.js";
import { newFailure } from "./errors.js";
import type { Event } from "./events.js";
import { beforeItem } from "./kinds/each/chains.js";
import { afterExpiry } from "./policy/asks.js";
import { dequeue } from "./policy/lanes.js";
import { type Instant, isAttempted, limitOf, lineage, type RunState, type Task } from "./state.js";

/** Yields events for the tasks that changed, until the run is settled. The caller applies each batch before the next. */
export function* decide(run: RunState, now: Instant): Generator<readonly Event[]> {
  const { dirty } = run.agenda;
  fireTimers(run.agenda, now);
  // A Set is iterated live: what the caller's evolving adds is visited in this same pass.
  for (const task of dirty) {
    dirty.delete(task);
    const events = task.end ? [] : decideTask(task, now);
    if (events.length > 0) yield events;
  }
}

/** Whether the run will move without a person, a signal or a long wait. */
export function isBusy({ inFlight, agenda }: RunState): boolean {
  if (inFlight.size > 0 || agenda.hooks.size > 0) return true;
  for (const { holds } of agenda.timers.values()) if (holds) return true;
  return false;
}

function decideTask(task: Task, now: Instant): readonly Event[] {
  if (task.stopping) return windDown(task, now);
  if (task.phase !== "active") return beforeUserCode(task);
  if (task.ask?.expiresAt !== undefined) {
    if (task.ask.expiresAt <= now) return [afterExpiry(task, task.ask, task.ask.expiresAt, now)];
    setTimer(task, task.ask.expiresAt, false);
  }
  return task.rules.decide(task, now);
}

function beforeUserCode(task: Task): readonly Event[] {
  if (task.openChildren > 0) return [];
  const instead = task.rules.instead?.(task) ?? beforeItem(task);
  if (instead) return instead;
  const delegates = ({ rules }: Task): boolean => rules.delegates === true;
  if (delegates(task) && lineage(task).filter(delegates).length - 1 > limitOf(task, "depth"))
    return [fail(task, newFailure("too-deep", { code: "too-deep", depth: limitOf(task, "depth") }))];
  task.run.agenda.hooks.add(task);
  return [];
}

/** Starts nothing new. When draining, calls in flight may finish, and their results are kept. */
function windDown(task: Task, now: Instant): readonly Event[] {
  if (isAttempted(task)) dequeue(task);
  if (task.openChildren > 0) return [];
  if (task.stopping === "drain") {
    if (task.running > 0) return [];
    if (task.phase === "finishing") return beforeUserCode(task);
    const events = task.phase === "active" && task.children.length > 0 ? task.rules.decide(task, now) : [];
    if (events[0]?.type === "task.done" || events[0]?.type === "task.concluded") return events;
  }
  return [{ type: "task.cancelled", path: task.path }];
}
