import { preview } from "../core/json.js";
import { lineage, type RunState, type Task, unboundOf } from "../core/state.js";
import { writesUnder } from "../core/writes.js";
import { summaryOf } from "./tasks.js";
import type { Write } from "./types.js";

export function writesOf({ root }: RunState): Write[] {
  return (root ? writesUnder(root) : []).map((task) => {
    const { path, spec } = task;
    const summary = task.end?.status === "done" ? summaryOf(task) : preview(task.landed ?? null);
    return { path, tool: spec.name, ...(!isBeneathGuard(task) && { input: unboundOf(task), summary }) };
  });
}

/** An output guard above a task has not seen its result. */
export function isBeneathGuard(task: Task): boolean {
  return lineage(task)
    .slice(1)
    .some((above) => above.spec.functions.includes("guards.output"));
}
