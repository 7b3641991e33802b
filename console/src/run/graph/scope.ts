import type { TaskView } from "../../api/types.js";
import { stepsOf } from "../model/steps.js";
import { type Tree, workOf } from "../model/tree.js";

/** Whose steps the graph shows: the task that was opened, or else the one that holds the selected task. */
export function scopeOf(tree: Tree, opened?: string, selected?: string): TaskView | undefined {
  const chosen = tree.tasks.get(opened ?? "");
  if (chosen) return workOf(tree, chosen);
  const top = tree.root && workOf(tree, tree.root);
  const parent = tree.parentOf(tree.tasks.get(selected ?? ""));
  if (!top || !parent || stepsOf(tree, top).some(({ path }) => path === selected)) return top;
  return workOf(tree, parent);
}
