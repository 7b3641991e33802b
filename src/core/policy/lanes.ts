import { remembered } from "../collections/maps.js";
import type { Event } from "../events.js";
import {
  type Attempted,
  type Instant,
  limitsSetBy,
  lineage,
  ownLimit,
  type RunState,
  type Task,
} from "../state.js";

/** Marks a leaf as free to be attempted as soon as the limits above it allow. */
export function enqueue(task: Attempted): void {
  remembered(task.run.agenda.lanes, laneOf(task), () => new Set()).add(task);
}

export function dequeue(task: Attempted): void {
  const { lanes } = task.run.agenda;
  if (lanes.size === 0) return;
  const name = laneOf(task);
  const lane = lanes.get(name);
  if (lane?.delete(task) && lane.size === 0) lanes.delete(name);
}

/** The next attempt to begin, or the events in its place. Only the owner asks, as it must perform what it journals. */
export function due(run: RunState, now: Instant): Event | undefined {
  if (run.root && isFull(run.root)) return undefined;
  for (const [head] of run.agenda.lanes.values()) {
    if (!head || lineage(head).some(isFull)) continue;
    const event = head.rules.start?.(head, now);
    if (event) return event;
  }
  return undefined;
}

function isFull(task: Task): boolean {
  return task.running >= (ownLimit(task, "concurrency") ?? Number.POSITIVE_INFINITY);
}

/** The leaves in one lane are under the same limits, so if its head must wait, so must the rest. */
function laneOf(task: Attempted): string {
  let scope: Task = task;
  while (scope.parent && !limitsSetBy(scope)) scope = scope.parent;
  return `${task.kind}:${scope.path}`;
}
