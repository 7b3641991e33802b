import type { TaskView } from "../../api/types.js";
import { endOf, startOf, type Tree } from "./tree.js";

/** The paths of the tasks that decided how long the run took: from the last to end, back through what held each up. */
export function criticalPath(tree: Tree, now: number): Set<string> {
  const critical = new Set<string>();

  function mark(task: TaskView): void {
    critical.add(task.path);
    const ordered = tree
      .childrenOf(task)
      .map((child) => ({ child, end: endOf(child, now) }))
      .sort((a, b) => a.end - b.end);
    let held: TaskView | undefined;
    for (const { child, end } of ordered.reverse()) {
      if (held && !heldUp(held, child, end, task)) continue;
      held = child;
      mark(child);
    }
  }

  if (tree.root) mark(tree.root);
  return critical;
}

/** In a graph a task waits for what it needs. Elsewhere it waits for whatever ended before it began. */
function heldUp(task: TaskView, by: TaskView, end: number, parent: TaskView): boolean {
  return parent.kind === "plan" || parent.kind === "flow" ? task.needs.includes(by.id) : end <= startOf(task);
}
