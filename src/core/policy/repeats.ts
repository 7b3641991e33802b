import { lineage, type Task } from "../state.js";

/** Whether its later children may do the work of its earlier ones over again. */
export function isRepeater({ rules }: Task): boolean {
  return rules.supersedes !== undefined;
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
  const fork = branchOf(earlier, task)?.parent;
  return fork?.rules.supersedes?.(fork, earlier, task) ?? false;
}

/** Whether a task belongs to a try that has since been done again. What it said then no longer stands. */
export function isWithdrawn(said: Task): boolean {
  return lineage(said).some((task) => task.parent?.rules.children?.isWithdrawn?.(task.parent, task));
}
