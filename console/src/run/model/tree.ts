import type { PlanView, TaskView, Trace } from "../../api/types.js";

/** A trace's tasks, indexed. Children are in the order they began. */
export interface Tree {
  readonly root: TaskView | undefined;
  readonly tasks: ReadonlyMap<string, TaskView>;
  readonly plans: ReadonlyMap<string, PlanView>;
  childrenOf(task: TaskView | undefined): readonly TaskView[];
  parentOf(task: TaskView | undefined): TaskView | undefined;
}

export function treeOf(run: Pick<Trace, "tasks" | "plans">): Tree {
  const tasks = new Map(run.tasks.map((task) => [task.path, task]));
  const children = Map.groupBy(run.tasks, ({ parent }) => parent);
  return {
    root: run.tasks[0],
    tasks,
    plans: new Map(run.plans.map((plan) => [plan.path, plan])),
    childrenOf: (task) => (task && children.get(task.path)) || [],
    parentOf: (task) => tasks.get(task?.parent ?? ""),
  };
}

/** From the root down to the task. */
export function lineOf(tree: Tree, task: TaskView | undefined): TaskView[] {
  return task ? [...lineOf(tree, tree.parentOf(task)), task] : [];
}

export function plansOf(tree: Tree, team: TaskView | undefined): TaskView[] {
  return tree.childrenOf(team).filter(({ kind }) => kind === "plan");
}

/** The task whose children stand for this one's work: for a team, its latest plan. */
export function workOf(tree: Tree, task: TaskView): TaskView {
  return plansOf(tree, task).at(-1) ?? task;
}

export function startOf(task: TaskView): number {
  return Date.parse(task.startedAt);
}

export function endOf(task: TaskView, now: number): number {
  return task.ms === undefined ? Math.max(now, startOf(task)) : startOf(task) + task.ms;
}

/** A model call and a plan carry their owner's name, so they go by their ids. */
export function labelOf({ kind, id, name }: TaskView): string {
  return ["model", "plan", "question"].includes(kind) ? id : name;
}

/** The model call whose text is, so far, the answer of this task. */
export function answeringCall(tree: Tree, task: TaskView | undefined): TaskView | undefined {
  const last = tree.childrenOf(task).at(-1);
  if (last?.kind === "model") return last;
  const returns = last && tree.plans.get(last.path)?.plan.returns;
  if (typeof returns !== "string") return undefined;
  return answeringCall(tree, tree.tasks.get(`${last?.path}/${returns}`));
}
