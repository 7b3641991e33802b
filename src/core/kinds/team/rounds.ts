import { limitOf, type PlanTask, type Task, type TeamTask } from "../../state.js";
import { plansOf } from "./planned.js";

/**
 * The replans and rounds that the lead has left, before the child `before`. A plan after a failed one is a replan, and
 * any other is a round. Redos and starts that skip the lead are free, and a person's decision resets both counts.
 */
export function plansLeft(
  team: TeamTask,
  before = Number.POSITIVE_INFINITY,
): { rounds: number; replans: number } {
  const left = { rounds: limitOf(team, "rounds"), replans: limitOf(team, "replans") };
  let previous: PlanTask | undefined;
  for (const graph of plansOf(team)) {
    if (graph.index < team.since || graph.index >= before || graph.source === "classifier") continue;
    if (!graph.redoes) left[needsReplan(previous) ? "replans" : "rounds"] -= 1;
    previous = graph;
  }
  return left;
}

/** Whether the plan after this one is a replan. */
export function needsReplan(graph: PlanTask | undefined): boolean {
  return graph?.end?.status === "failed" && graph.source !== "classifier";
}

/** Whether a task is a plan that follows a failed one. A round that the lead chose is no replan. */
export function isReplan(task: Task): boolean {
  return (
    task.kind === "plan" && needsReplan(plansOf(task.parent).findLast(({ index }) => index < task.index))
  );
}
