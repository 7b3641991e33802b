import type { Json } from "../../json.js";
import type { Position } from "../../references.js";
import type { Step } from "../../spec.js";
import { lineage, type PlanTask } from "../../state.js";
import type { GraphTask, Task } from "../index.js";

/** Where a task stands in a flow or a plan. */
export interface Place {
  readonly graph: GraphTask;
  /** The same graph, where it is a plan. */
  readonly plan?: PlanTask;
  readonly step: Step;
  /** Present for an item of an `each`. */
  readonly item?: Json;
  readonly position?: Position;
}

export function placeOf(task: Task): Place | undefined {
  return task.parent?.rules.children?.placeOf?.(task.parent, task);
}

/** The plans at or above a task, nearest first. */
export function plansAbove(task: Task): PlanTask[] {
  return lineage(task).filter((above) => above.kind === "plan");
}

/** Whether it is one of a plan's own tasks, and not an item or a try of one. */
export function isPlanned(task: Task): task is Task & { readonly parent: PlanTask } {
  return task.parent?.kind === "plan";
}
