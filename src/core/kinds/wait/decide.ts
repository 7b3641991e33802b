import { SHORT_PAUSE_MS, setTimer, signalSubject, watch } from "../../agenda.js";
import { fail } from "../../endings.js";
import { newFailure } from "../../errors.js";
import type { Event } from "../../events.js";
import { isObject, textOf } from "../../json.js";
import { mayRepeat, supersedes } from "../../policy/repeats.js";
import { type Instant, lineage, outputOf, type Task, type WaitTask } from "../../state.js";

export function decideWait(task: WaitTask, now: Instant): Event[] {
  const { path } = task;
  const { signal, until } = awaited(task);
  if (signal === undefined) {
    if (until === undefined) {
      const message = `"${task.spec.name}" needs an input such as { "until": "2030-01-31T09:00:00+08:00" }.`;
      return [fail(task, { code: "bad-input", message })];
    }
    if (until <= now) return [{ type: "task.done", path, value: null }];
    setTimer(task, until, until - now <= SHORT_PAUSE_MS);
    return [];
  }
  const heard = heardBefore(task, signal);
  if (heard)
    return [{ type: "task.done", path, value: outputOf(heard) ?? null, signal, replayOf: heard.path }];
  const value = task.run.signals.get(signal)?.[0];
  if (value !== undefined) return [{ type: "task.done", path, value, signal }];
  if (until !== undefined && until <= now) {
    return [fail(task, newFailure("expired", { code: "no-signal", signal }))];
  }
  if (until !== undefined) setTimer(task, until, false);
  return watch(task, signalSubject(signal));
}

/** A signal is sent only once, so redone work gets the signals that it used before, in order. */
function heardBefore(task: WaitTask, signal: string): Task | undefined {
  if (!lineage(task).some(mayRepeat)) return undefined;
  const same = task.run.heard.get(signal) ?? [];
  const isReplay = ({ end }: Task): boolean => end?.status === "done" && end.replayOf !== undefined;
  const standing = same.filter((one) => isReplay(one) && !supersedes(task, one));
  return same.filter((one) => !isReplay(one) && supersedes(task, one))[standing.length];
}

/** An input's `key` tells apart waits for the same kind of signal: `parcel-back:TRK-17`. */
export function awaited({ spec, input, openedAt }: WaitTask): { signal?: string; until?: Instant } {
  const { key, until } = isObject(input) ? input : {};
  const after = (ms?: number): Instant | undefined => (ms === undefined ? undefined : openedAt + ms);
  if (spec.signal !== undefined) {
    return {
      signal: key !== undefined ? `${spec.signal}:${textOf(key)}` : spec.signal,
      until: after(spec.withinMs),
    };
  }
  // A time with no offset would mean different moments to different workers.
  const stated = typeof until === "string" && /T.*(Z|[+-]\d\d:\d\d)$/.test(until) && Date.parse(until);
  return { until: after(spec.forMs) ?? (stated || undefined) };
}
