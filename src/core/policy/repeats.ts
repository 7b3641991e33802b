import { isPlanned } from "../kinds/graph/place.js";
import { lineage, type Task } from "../state.js";

/** Whether its later children may do the work of its earlier ones over again. */
export function isRepeater({ rules }: Task): boolean {
  return rules.repeats === true;
}

export function mayRepeat({ parent, index }: Task): boolean {
  return index > 0 && parent !== undefined && isRepeater(parent);
}

/** The ancestor of `task`, or `task` itself, at which its lineage splits from that of `other`. */
export function branchOf(task: Task, other: Task): Task | undefined {
  const above = new Set(lineage(other));
  return lineage(task).find(({ parent }) => parent && above.has(parent));
}

/** Whether `earlier` belongs to abandoned work, and `task` to the work that replaced it. */
export function supersedes(task: Task, earlier: Task): boolean {
  const branch = branchOf(earlier, task);
  if (!branch?.parent || !isRepeater(branch.parent)) return false;
  // A new plan keeps the finished tasks of the old one, so each of those counts by itself.
  const work = lineage(earlier).find((one) => isPlanned(one) && one.parent === branch) ?? branch;
  return work.end?.status !== "done" || isReplaced(work);
}

/** Whether a task belongs to a try that has since been redone, so that its result no longer counts. */
export function isWithdrawn(said: Task): boolean {
  return lineage(said).some(isReplaced);
}

/** The one rule for finished work that no longer stands: its parent has had it done again. */
export function isReplaced(task: Task): boolean {
  return task.parent?.rules.children?.isReplaced?.(task.parent, task) ?? false;
}
