import { remembered } from "./collections/maps.js";
import type { Attempted, Instant, Task } from "./state.js";

/** What to look at next, so that no step walks the whole tree. Not journalled: it is rebuilt from `dirty` on loading. */
export interface Agenda {
  readonly dirty: Set<Task>;
  /** Tasks that need user code to run before they can go on. */
  readonly hooks: Set<Task>;
  /** Leaves that may be attempted, in order, by lane. One lane's head never holds up another lane. */
  readonly lanes: Map<string, Set<Attempted>>;
  /** Tasks to look at again when the task at a path changes, or a signal of a name arrives. */
  readonly watchers: Map<string, Task[]>;
  /** `holds` keeps the run in memory until then; otherwise it may be parked. */
  readonly timers: Map<Task, { readonly at: Instant; readonly holds: boolean }>;
  /** No timer is due before this. */
  earliest: Instant;
}

export function newAgenda(): Agenda {
  return {
    dirty: new Set(),
    hooks: new Set(),
    lanes: new Map(),
    watchers: new Map(),
    timers: new Map(),
    earliest: Number.POSITIVE_INFINITY,
  };
}

/** Has the task decided again when the subject changes. It gives no events, for a `decide` to return. */
export function watch(task: Task, subject: string): [] {
  remembered(task.run.agenda.watchers, subject, () => []).push(task);
  return [];
}

export function notify(agenda: Agenda, subject: string): void {
  for (const task of agenda.watchers.get(subject) ?? []) agenda.dirty.add(task);
  agenda.watchers.delete(subject);
}

/** No path holds a colon, so this cannot be mistaken for one. */
export function signalSubject(name: string): string {
  return `signal:${name}`;
}

/** For a pause this short, the run counts as running, and callers wait for its outcome. */
export const SHORT_PAUSE_MS = 60_000;

export function setTimer(task: Task, at: Instant, holds: boolean): void {
  const { agenda } = task.run;
  agenda.timers.set(task, { at, holds });
  agenda.earliest = Math.min(agenda.earliest, at);
}

export function fireTimers(agenda: Agenda, now: Instant): void {
  if (now < agenda.earliest) return;
  for (const [task, { at }] of agenda.timers) {
    if (at > now) continue;
    agenda.timers.delete(task);
    agenda.dirty.add(task);
  }
  agenda.earliest = nextTimer(agenda) ?? Number.POSITIVE_INFINITY;
}

export function nextTimer(agenda: Agenda): Instant | undefined {
  let next: Instant | undefined;
  for (const { at } of agenda.timers.values()) if (next === undefined || at < next) next = at;
  return next;
}
