import type { TaskStatus, TaskView } from "../views/types.js";

interface Node {
  task: TaskView;
  readonly parent?: Node;
  readonly index: number;
  readonly children: Node[];
  ended: number;
}

export interface Row {
  readonly task: TaskView;
  /** The lines that join it to its parent. */
  readonly branches: string;
  /** Where some of its children are left out: how many have ended, of how many. */
  readonly progress?: readonly [ended: number, all: number];
}

/** A run's tasks as they are reported. Choosing rows costs the same however many tasks there are. */
export class TaskTree {
  readonly #nodes = new Map<string, Node>();
  /** Tasks that get a row before others do, most important first. */
  readonly #notable = new Map<TaskStatus, Set<Node>>([
    ["running", new Set()],
    ["waiting", new Set()],
    ["failed", new Set()],
  ]);
  #root?: Node;

  update(task: TaskView): void {
    const known = this.#nodes.get(task.path);
    const node = known ?? this.#add(task);
    if (node.parent)
      node.parent.ended += Number(hasEnded(task)) - Number(known ? hasEnded(known.task) : false);
    if (node.task.status !== task.status) this.#notable.get(node.task.status)?.delete(node);
    this.#notable.get(task.status)?.add(node);
    node.task = task;
  }

  task(path: string): TaskView | undefined {
    return this.#nodes.get(path)?.task;
  }

  /** At most `room` rows, in tree order: what is under way or has failed, then whatever is nearest the top. */
  rows(room = Infinity): Row[] {
    const chosen = this.#choose(room);
    const beneath = new Map<Node | undefined, Node[]>();
    for (const node of chosen) beneath.set(node, []).get(node.parent)?.push(node);
    const rows: Row[] = [];
    const visit = (node: Node, branches: string, rail: string): void => {
      const shown = (beneath.get(node) ?? []).sort((a, b) => a.index - b.index);
      const { task, ended, children } = node;
      rows.push({
        task,
        branches,
        progress: shown.length < children.length ? [ended, children.length] : undefined,
      });
      for (const child of shown) {
        const last = child === shown.at(-1);
        visit(child, rail + (last ? "└ " : "├ "), rail + (last ? "  " : "│ "));
      }
    };
    if (this.#root) visit(this.#root, "", "");
    return rows;
  }

  #add(task: TaskView): Node {
    const parent = task.parent === undefined ? undefined : this.#nodes.get(task.parent);
    const node: Node = { task, parent, index: parent?.children.length ?? 0, children: [], ended: 0 };
    parent?.children.push(node);
    this.#nodes.set(task.path, node);
    this.#root ??= node;
    return node;
  }

  /** Every node comes after its parent. */
  #choose(room: number): Set<Node> {
    const chosen = new Set(this.#root ? [this.#root] : []);
    const take = (node: Node): boolean => {
      if (chosen.has(node)) return true;
      if ((node.parent && !take(node.parent)) || chosen.size >= room) return false;
      chosen.add(node);
      return true;
    };
    for (const nodes of this.#notable.values()) for (const node of nodes) if (!take(node)) return chosen;
    for (const { children } of chosen) for (const child of children.slice(-room).reverse()) take(child);
    return chosen;
  }
}

function hasEnded({ ms }: TaskView): boolean {
  return ms !== undefined;
}
