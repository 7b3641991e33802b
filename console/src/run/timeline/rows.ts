import type { TaskView } from "../../api/types.js";
import type { Tree } from "../model/tree.js";

export interface Row {
  readonly task: TaskView;
  readonly depth: number;
  /** Undefined where there is nothing beneath it. */
  readonly open?: boolean;
}

export function rowsOf(tree: Tree, closed: ReadonlySet<string>, only?: ReadonlySet<string>): Row[] {
  const rows: Row[] = [];
  const visit = (task: TaskView, depth: number): void => {
    if (only && !only.has(task.path)) return;
    const children = tree.childrenOf(task);
    const open = children.length > 0 ? !closed.has(task.path) : undefined;
    rows.push({ task, depth, open });
    if (open) for (const child of children) visit(child, depth + 1);
  };
  if (tree.root) visit(tree.root, 0);
  return rows;
}
