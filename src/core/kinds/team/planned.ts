import { type Json, preview } from "../../json.js";
import type { Plan } from "../../plan.js";
import { childOf, type GraphTask, outputOf, type PlanTask, type Task, type TeamTask } from "../../state.js";
import { lookUpId } from "../look-ups.js";

export function plansOf(task: TeamTask): PlanTask[] {
  return task.children.filter((child) => child.kind === "plan");
}

/** For each id, its task in the latest plan that has one, among the plans before the child `before`. */
export function standingTasks(task: TeamTask, before = Number.POSITIVE_INFINITY): Task[] {
  const latest = new Map<string, Task | undefined>();
  for (const graph of plansOf(task).filter(({ index }) => index < before)) {
    for (const { task_id } of graph.plan.tasks) latest.set(task_id, childOf(graph, task_id));
  }
  return [...latest.values()].filter((one) => one !== undefined);
}

/** The planned tasks that are done. A later plan keeps them. */
export function finishedTasks(task: TeamTask, before?: number): Task[] {
  return standingTasks(task, before).filter(({ end }) => end?.status === "done");
}

/** The members last offered to the lead, by its calls up to the child `upTo`. */
export function lastOffered(
  { children }: TeamTask,
  upTo = Number.POSITIVE_INFINITY,
): readonly string[] | undefined {
  const calls = children.slice(0, upTo + 1).filter((child) => child.kind === "model");
  return calls.findLast(({ offered }) => offered)?.offered;
}

export function plannedAs({ parent, id }: Task): Plan["tasks"][number] | undefined {
  return parent?.kind === "plan" ? parent.planned.get(id) : undefined;
}

export function unfinishedOf(graph: PlanTask): Plan["tasks"] {
  return graph.plan.tasks.filter(({ task_id }) => childOf(graph, task_id)?.end?.status !== "done");
}

/** The step of that id, or where a plan has none, the finished task of an earlier plan. */
export function stepTask(graph: GraphTask, id: string): Task | undefined {
  if (graph.kind === "flow" || graph.progress.layout.byId.has(id)) return childOf(graph, id);
  return graph.parent.children
    .map((plan) => childOf(plan, id))
    .findLast((task) => task?.end?.status === "done");
}

/** The task behind a reference's head: a step, or one of the team's look-ups. */
export function sourceTask(graph: GraphTask, name: string): Task | undefined {
  const isGiven = graph.kind === "plan" && Object.hasOwn(graph.spec.lookUps ?? {}, name);
  return isGiven ? childOf(graph.parent, lookUpId(name)) : stepTask(graph, name);
}

/** What a reference's head stands for within a graph. */
export function sourceIn(graph: GraphTask, name: string): Json | undefined {
  if (name === "input") return graph.kind === "plan" ? graph.parent.input : graph.input;
  return outputOf(sourceTask(graph, name));
}

/** The constraints of these plans, outermost first. The plans are given nearest first. */
export function constraintsOf(plans: readonly PlanTask[]): string[] {
  return [...new Set(plans.toReversed().flatMap(({ plan }) => plan.constraints ?? []))];
}

export const GOAL_LENGTH = 2000;

/** The plan's goal, or else the request if that is text. A structured request is passed only by its fields. */
export function goalOf({ plan, parent }: PlanTask): string {
  return (
    plan.goal ??
    (typeof parent.input === "string" ? preview(parent.input, GOAL_LENGTH) : parent.spec.description)
  );
}
