import { remembered } from "../../collections/maps.js";
import type { Json } from "../../json.js";
import type { Plan } from "../../plan.js";
import { CURRENT, type Reference, referencesIn, withoutNot } from "../../references.js";
import type { Step } from "../../spec.js";
import { topologicalSort } from "../../topological.js";

/** What can be worked out from a list of steps alone. The runs of one flow share it. */
export interface Layout {
  readonly byId: ReadonlyMap<string, Step>;
  readonly dependants: ReadonlyMap<string, readonly Step[]>;
  /** For each step, the steps before it in its chain: it begins when they do, and its items wait for theirs. */
  readonly chained: ReadonlyMap<Step, readonly string[]>;
  /** The steps as listed, except that each comes after those it needs. */
  readonly order: readonly Step[];
  readonly rank: ReadonlyMap<string, number>;
}

/** How far one run of a graph has come. */
export interface Progress {
  readonly layout: Layout;
  /** Steps that have not begun, and whose needs have all been met. */
  readonly startable: Set<Step>;
  readonly unmet: Map<Step, number>;
  /** Steps that are neither done nor skipped. */
  remaining: number;
}

const layouts = new WeakMap<readonly Step[], Layout>();

export function newProgress(steps: readonly Step[]): Progress {
  const layout = remembered(layouts, steps, () => layOut(steps));
  const progress: Progress = { layout, startable: new Set(), unmet: new Map(), remaining: steps.length };
  for (const step of steps) {
    // A need that is not in this graph is finished work of an earlier plan.
    const unmet = step.needs.filter((need) => layout.byId.has(need)).length;
    if (unmet === 0) progress.startable.add(step);
    else progress.unmet.set(step, unmet);
  }
  return progress;
}

/** An `each` has its list, so the steps that are chained to it can begin. */
export function beginStep(progress: Progress, id: string): void {
  meet(progress, id, true);
}

export function passStep(progress: Progress, id: string): void {
  progress.remaining -= 1;
  meet(progress, id, false);
}

function meet(progress: Progress, id: string, forChained: boolean): void {
  const { dependants, chained } = progress.layout;
  for (const step of dependants.get(id) ?? []) {
    if ((chained.get(step)?.includes(id) ?? false) !== forChained) continue;
    const unmet = (progress.unmet.get(step) ?? 1) - 1;
    progress.unmet.set(step, unmet);
    if (unmet === 0) progress.startable.add(step);
  }
}

export function stepsOfPlan(plan: Plan): Step[] {
  return plan.tasks.map(({ task_id, assignee, depends_on = [], estimated_steps, ...same }) => ({
    ...same,
    id: task_id,
    node: assignee,
    needs: depends_on,
    follows: followedBy(same),
    estimatedSteps: estimated_steps,
  }));
}

type Templates = Pick<Step, "input" | "each" | "when" | "where">;

/** Every reference that a step reads. */
export function readBy({ input = null, each, when = "", where = "" }: Templates): Reference[] {
  const templates: Json = [
    input,
    typeof each === "string" ? each : null,
    withoutNot(when),
    withoutNot(where),
  ];
  return Array.from(referencesIn(templates), ({ reference }) => reference);
}

/** The results that a step reads item by item, as in `$t2.@`. */
export function followedBy(step: Templates): string[] | undefined {
  const sources = step.each === undefined ? [] : readBy(step).filter(isOfCurrentItem);
  return sources.length > 0 ? [...new Set(sources.map(({ source }) => source))] : undefined;
}

export function isOfCurrentItem({ fields }: Reference): boolean {
  return fields[0] === CURRENT;
}

function layOut(steps: readonly Step[]): Layout {
  const byId = new Map(steps.map((step) => [step.id, step]));
  const dependants = new Map<string, Step[]>(steps.map((step) => [step.id, []]));
  for (const step of steps) for (const need of step.needs) dependants.get(need)?.push(step);
  const listed = new Map(steps.map(({ id }, index) => [id, index]));
  const asListed = (a: string, b: string): number => (listed.get(a) ?? 0) - (listed.get(b) ?? 0);
  const { rank } = topologicalSort(new Map(steps.map(({ id, needs }) => [id, needs.toSorted(asListed)])));
  const order = [...rank.keys()].flatMap((id) => byId.get(id) ?? []);
  const chained = new Map<Step, readonly string[]>();
  for (const step of steps.filter(({ follows }) => follows)) {
    // A step that also reads the whole of a result has to wait for all of it.
    const whole = readBy(step).flatMap((reference) => (isOfCurrentItem(reference) ? [] : reference.source));
    chained.set(
      step,
      step.follows?.filter((id) => byId.get(id)?.each !== undefined && !whole.includes(id)) ?? [],
    );
  }
  return { byId, dependants, chained, order, rank };
}
