import type { PlanTask, TaskView } from "../../api/types.js";
import type { Standing } from "../../ui/status.js";
import { endOf, labelOf, plansOf, startOf, type Tree } from "./tree.js";

/** How a task of a replan stands to the plans before it. */
export type Change = "kept" | "added" | "changed" | "again" | "dropped";

/** One piece of a task's work. It has no `task` until it begins. */
export interface Step {
  readonly path: string;
  readonly id: string;
  readonly label: string;
  readonly description?: string;
  readonly status: Standing;
  /** Paths of other steps. */
  readonly needs: readonly string[];
  readonly task?: TaskView;
  readonly planned?: PlanTask;
  readonly change?: Change;
}

export function stepsOf(tree: Tree, scope: TaskView): Step[] {
  if (scope.kind === "plan") return withChanges(tree, scope);
  const children = tree.childrenOf(scope);
  if (children.length === 0) return [stepOf(scope, [])];
  if (scope.kind === "each") return children.map((task) => stepOf(task, []));
  if (scope.kind !== "flow") return inWaves(children);
  return children.map((task) =>
    stepOf(
      task,
      task.needs.map((id) => `${scope.path}/${id}`),
    ),
  );
}

export function stepOf(task: TaskView, needs: readonly string[] = []): Step {
  const { path, id, description, status } = task;
  return { path, id, label: labelOf(task), description, status, needs, task };
}

/** Turns and rounds declare no dependencies, but each begins only when all before it have ended. */
function inWaves(tasks: readonly TaskView[]): Step[] {
  let previous: string[] = [];
  let wave: string[] = [];
  let waveEnd = Number.NEGATIVE_INFINITY;
  let waveName: string | undefined;
  return tasks.map((task) => {
    // The calls of one turn, or the members of one round, share the part of their ids before a dot.
    const name = task.id.includes(".") ? task.id.split(".")[0] : undefined;
    if (name === undefined ? startOf(task) >= waveEnd : name !== waveName) [previous, wave] = [wave, []];
    wave.push(task.path);
    waveName = name;
    waveEnd = Math.max(waveEnd, endOf(task, Number.POSITIVE_INFINITY));
    return stepOf(task, previous);
  });
}

function plannedSteps(tree: Tree, plan: TaskView): Step[] {
  return (tree.plans.get(plan.path)?.plan.tasks ?? []).map((planned) => {
    const path = `${plan.path}/${planned.task_id}`;
    const task = tree.tasks.get(path);
    return {
      path,
      id: planned.task_id,
      label: planned.assignee,
      description: planned.description,
      status: task?.status ?? "planned",
      needs: (planned.depends_on ?? []).map((id) => `${plan.path}/${id}`),
      task,
      planned,
    };
  });
}

/** A replan lists only the work that remained. Here it stands beside what was kept and what was given up. */
function withChanges(tree: Tree, plan: TaskView): Step[] {
  const own = plannedSteps(tree, plan);
  const all = plansOf(tree, tree.parentOf(plan));
  const earlier = all.slice(0, all.indexOf(plan)).map((one) => plannedSteps(tree, one));
  const last = earlier.at(-1);
  if (!last) return own;

  const kept = earlier.flat().filter(({ status }) => status === "done");
  const unfinished = new Set(last.filter(({ status }) => status !== "done"));
  const again = pair(own, unfinished, ({ planned }) =>
    JSON.stringify([planned?.assignee, planned?.input, planned?.each]),
  );
  const changed = pair(
    own.filter((step) => !again.has(step)),
    unfinished,
    ({ label }) => label,
  );
  const current = own.map(
    (step): Step => ({
      ...step,
      change: again.has(step) ? "again" : changed.has(step) ? "changed" : "added",
    }),
  );

  // A dependency names an id, which stands for the latest task that has it.
  const paths = new Map([...kept, ...own].map(({ id, path }) => [id, path]));
  const dropped = [...unfinished].map((step): Step => ({ ...step, change: "dropped" }));
  const droppedPaths = new Set(dropped.map(({ path }) => path));
  const relink = (step: Step): Step => ({
    ...step,
    needs: step.needs.map((path) =>
      droppedPaths.has(path) ? path : (paths.get(path.slice(path.lastIndexOf("/") + 1)) ?? path),
    ),
  });
  return [...kept.map((step): Step => ({ ...step, change: "kept" })), ...dropped, ...current].map(relink);
}

/** The steps that have a like among the old ones. Each like is taken out of `old`. */
function pair(steps: readonly Step[], old: Set<Step>, likeness: (step: Step) => string): Set<Step> {
  const likes = Map.groupBy([...old].reverse(), likeness);
  const paired = new Set<Step>();
  for (const step of steps) {
    const like = likes.get(likeness(step))?.pop();
    if (like && old.delete(like)) paired.add(step);
  }
  return paired;
}

export function countDone(steps: readonly { readonly status: Standing }[]): number {
  return steps.filter(({ status }) => status === "done" || status === "skipped").length;
}
