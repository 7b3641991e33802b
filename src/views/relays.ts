import type { Asker, Event } from "../core/events.js";
import type { RunState } from "../core/state.js";

/**
 * What one run's commit means for another, `to`: a settlement for a run above it, or the end of the task that asked
 * for a run below. It is stored with the commit and delivered afterwards, so a crash cannot lose it.
 */
export type Relay = { readonly to: string } & (
  | { readonly settlement: Extract<Event, { type: "call.settled" }> }
  | { readonly ends: Asker }
);

const ENDINGS = ["task.done", "task.failed", "task.skipped", "task.cancelled"];

export function relaysOf(run: RunState, event: Event): Relay[] {
  if ("settles" in event && event.settles !== undefined && run.start.chain?.above) {
    // Runs further below relay their own spending to every run above them.
    if (event.type === "call.settled" && event.below) return [];
    const settles = idAbove(run, event.settles);
    const usageBelow = event.type === "model.replied" && event.rehearsed ? undefined : event.usage;
    return run.start.chain.above.map(({ run: to, path }) => ({
      to,
      settlement: { type: "call.settled", path, settles, below: true, usageBelow },
    }));
  }
  const task = "path" in event && ENDINGS.includes(event.type) ? run.tasks.get(event.path) : undefined;
  if (task?.kind !== "tool" || !task.delegated) return [];
  return [...task.delegated].map((to) => ({ to, ends: { run: run.start.id, path: task.path } }));
}

/** The id under which the runs above know one of this run's reservations. */
export function idAbove(run: RunState, id: string): string {
  return `${run.start.key}:${id}`;
}
