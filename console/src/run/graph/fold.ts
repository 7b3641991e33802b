import type { Standing } from "../../ui/status.js";
import type { Step } from "../model/steps.js";

/** A box of the graph: one step, or several that were folded together. */
export interface Box {
  readonly id: string;
  readonly steps: readonly Step[];
  /** Ids of other boxes. */
  readonly needs: readonly string[];
}

/** More than this cannot be read at once, and takes long to lay out. */
export const MAX_BOXES = 40;
const MAX_STACKS = 16;
const MAX_NEEDS = 8;
const BANDS = 8;

/**
 * A large graph folds: first by member and depth, which keeps the shape of a wide one, and failing
 * that into a few bands of consecutive depths.
 */
export function fold(steps: readonly Step[]): Box[] {
  if (steps.length <= MAX_BOXES) return boxesOf(steps, ({ path }) => path);
  const depths = depthsOf(steps);
  const depthOf = ({ path }: Step): number => depths.get(path) ?? 0;
  const alike = (step: Step): string => `${depthOf(step)} ${step.label} ${step.change}`;
  if (new Set(steps.map(alike)).size <= MAX_STACKS) return boxesOf(steps, alike);
  // A power of two, so that the bands of a growing flow seldom move.
  const deepest = steps.reduce((most, step) => Math.max(most, depthOf(step)), 0);
  const size = 2 ** Math.max(0, Math.ceil(Math.log2((deepest + 1) / BANDS)));
  return boxesOf(steps, (step) => `band ${Math.floor(depthOf(step) / size)}`);
}

function boxesOf(steps: readonly Step[], groupOf: (step: Step) => string): Box[] {
  const groups = new Map(steps.map((step) => [step.path, groupOf(step)]));
  const boxes = Array.from(Map.groupBy(steps, groupOf), ([id, members]) => {
    const needs = new Set(members.flatMap((step) => step.needs.flatMap((path) => groups.get(path) ?? [])));
    needs.delete(id);
    return { id, steps: members, needs: [...needs] };
  });
  // In a dense graph, a line that only repeats a path through another box is noise.
  const direct = new Map(boxes.map(({ id, needs }) => [id, needs]));
  return boxes.map((box) => {
    if (box.needs.length <= MAX_NEEDS) return box;
    const implied = new Set(box.needs.flatMap((id) => direct.get(id) ?? []));
    return { ...box, needs: box.needs.filter((id) => !implied.has(id)) };
  });
}

/** The length of the longest chain that leads to each step. Without recursion: a chain may be 10,000 long. */
function depthsOf(steps: readonly Step[]): Map<string, number> {
  const needs = new Map(steps.map((step) => [step.path, step.needs]));
  const depths = new Map<string, number>();
  const entered = new Set<string>();
  const stack = steps.map(({ path }) => path).reverse();
  for (let path = stack.pop(); path !== undefined; path = stack.pop()) {
    if (depths.has(path)) continue;
    const before = (needs.get(path) ?? []).filter((one) => needs.has(one));
    if (entered.has(path)) {
      depths.set(
        path,
        before.reduce((most, one) => Math.max(most, (depths.get(one) ?? 0) + 1), 0),
      );
    } else {
      entered.add(path);
      stack.push(path, ...before.filter((one) => !entered.has(one)));
    }
  }
  return depths;
}

const BY_URGENCY: readonly Standing[] = [
  "failed",
  "running",
  "waiting",
  "queued",
  "planned",
  "cancelled",
  "done",
];

export function statusOfBox({ steps }: Box): Standing {
  const present = new Set(steps.map(({ status }) => status));
  return BY_URGENCY.find((status) => present.has(status)) ?? "skipped";
}
