/** For each id, the ids that must come before it. Those that are not keys are ignored. */
export type Needs = ReadonlyMap<string, readonly string[]>;

const MAX_CIRCLES = 5;

/** Ranks each id after its needs. Depth first, on a stack of its own: chains can be long. */
export function topologicalSort(needs: Needs): { rank: Map<string, number>; circles: string[][] } {
  const rank = new Map<string, number>();
  const circles: string[][] = [];
  const path: { readonly id: string; readonly rest: Iterator<string> }[] = [];
  const depths = new Map<string, number>();
  const visit = (id: string): void => {
    const rest = needs.get(id)?.values();
    if (!rest || rank.has(id)) return;
    const depth = depths.get(id);
    if (depth === undefined) depths.set(id, path.push({ id, rest }) - 1);
    else if (circles.length < MAX_CIRCLES) circles.push([...path.slice(depth).map((step) => step.id), id]);
  };
  for (const start of needs.keys()) {
    visit(start);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const next = top.rest.next();
      if (next.done) {
        rank.set(top.id, rank.size);
        path.pop();
      } else visit(next.value);
    }
  }
  return { rank, circles };
}
