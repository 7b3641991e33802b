import type { Json } from "../core/json.js";
import type { PlanTask } from "../core/plan.js";
import { withoutNot } from "../core/references.js";
import { type Needs, topologicalSort } from "../core/topological.js";

/** Every part of a task that can hold a reference, and so imply a dependency. */
export function templatesOf({ each, input, when, where }: PlanTask): Json[] {
  return [each ?? null, input ?? null, ...[when, where].map((test) => (test ? withoutNot(test) : null))];
}

export interface Graph {
  /** Each circle as the ids along it, ending where it began. Only the first few are listed. */
  readonly circles: readonly (readonly string[])[];
  /** Whether one task waits for another, directly or not. Exact where there are no circles. */
  waitsFor(id: string, other: string): boolean;
}

/** Dependencies on tasks outside the list are ignored. Of two tasks with one id, the first counts. */
export function graphOf(tasks: readonly PlanTask[]): Graph {
  const needs = needsOf(tasks);
  const { rank, circles } = topologicalSort(needs);
  let ancestors: readonly Uint32Array[] | undefined;
  return {
    circles,
    waitsFor(id, other) {
      const [later = -1, earlier = Number.POSITIVE_INFINITY] = [rank.get(id), rank.get(other)];
      if (later <= earlier) return false;
      ancestors ??= ancestorsOf(needs, rank);
      return ((ancestors[later]?.[earlier >>> 5] ?? 0) & (1 << earlier)) !== 0;
    },
  };
}

/** Labels each task so that two share a label only if each waits for the other (Kosaraju's algorithm). */
export function circleLabels(tasks: readonly PlanTask[]): ReadonlyMap<string, string> {
  const needs = needsOf(tasks);
  const waiters = new Map(Array.from(needs.keys(), (id): [string, string[]] => [id, []]));
  for (const [id, needed] of needs) for (const need of needed) waiters.get(need)?.push(id);
  const labels = new Map<string, string>();
  for (const start of [...topologicalSort(needs).rank.keys()].reverse()) {
    const pending = [start];
    for (let id = pending.pop(); id !== undefined; id = pending.pop()) {
      if (labels.has(id)) continue;
      labels.set(id, start);
      for (const waiter of waiters.get(id) ?? []) pending.push(waiter);
    }
  }
  return labels;
}

function needsOf(tasks: readonly PlanTask[]): Needs {
  const needs = new Map<string, readonly string[]>();
  for (const { task_id, depends_on = [] } of tasks) if (!needs.has(task_id)) needs.set(task_id, depends_on);
  return needs;
}

/** One bit for each pair of tasks: 6 MB at 10,000, where a search for each question would take seconds. */
function ancestorsOf(needs: Needs, rank: ReadonlyMap<string, number>): Uint32Array[] {
  const rows: Uint32Array[] = [];
  for (const [id, own] of rank) {
    const row = new Uint32Array((own >>> 5) + 1);
    row[own >>> 5] = 1 << own;
    for (const need of needs.get(id) ?? []) {
      const above = rows[rank.get(need) ?? -1] ?? [];
      for (let word = 0; word < above.length; word++) row[word] = (row[word] ?? 0) | (above[word] ?? 0);
    }
    rows.push(row);
  }
  return rows;
}

/** `a → b → a`, with the middle of a long circle left out. */
export function nameCircle(circle: readonly string[]): string {
  return (circle.length > 12 ? [...circle.slice(0, 6), "…", ...circle.slice(-3)] : circle).join(" → ");
}
