import { failureOf, lineage, type Task } from "./state.js";
import { isTry } from "./tries.js";

/** Whether its later children may do the work of its earlier ones over again. */
export function isRepeater({ kind }: Task): boolean {
  return kind === "agent" || kind === "team" || kind === "review" || kind === "router";
}

export function mayRepeat({ parent, index }: Task): boolean {
  return index > 0 && parent !== undefined && isRepeater(parent);
}

/** The task at or above `task` where its line parts from that of `other`. */
export function branchOf(task: Task, other: Task): Task | undefined {
  const above = new Set(lineage(other));
  return lineage(task).find(({ parent }) => parent && above.has(parent));
}

/** Whether `earlier` was part of work that has been given up, and `task` is part of what came in its place. */
export function supersedes(task: Task, earlier: Task): boolean {
  const branch = branchOf(earlier, task);
  const fork = branch?.parent;
  if (!branch || !fork) return false;
  if (fork.kind === "agent") return branch.end?.status !== "done" || branch.index < (fork.redo?.from ?? 0);
  if (fork.kind !== "team") return isRepeater(fork);
  // A new plan keeps the finished tasks of the old, unless it is there to redo one.
  const line = lineage(earlier);
  const planned = line[line.indexOf(branch) - 1];
  const plan = branchOf(task, earlier);
  const isRedone = plan?.kind === "plan" && plan.redoes && planned && plan.planned.has(planned.id);
  return Boolean(isRedone) || planned?.end?.status !== "done";
}

/** Whether a task belongs to a try that has since been done again. What it said then no longer stands. */
export function isWithdrawn(said: Task): boolean {
  return lineage(said).some((task) => {
    const { parent, index, id } = task;
    if (parent?.kind === "agent") return index < (parent.redo?.from ?? 0);
    if (parent?.kind === "review") return parent.children.slice(index + 1).some(isTry);
    if (parent?.kind !== "plan") return false;
    const replanned = parent.parent.children
      .slice(parent.index + 1)
      .some((plan) => plan.kind === "plan" && plan.planned.has(id));
    return replanned && !failureOf(task);
  });
}
