import type { Plan } from "./plan.js";
import type { Step } from "./spec.js";

/** What can be worked out from a list of steps alone. The runs of one flow share it. */
export interface Layout {
  readonly byId: ReadonlyMap<string, Step>;
  readonly dependants: ReadonlyMap<string, readonly Step[]>;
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
  const layout = layouts.get(steps) ?? layOut(steps);
  layouts.set(steps, layout);
  const progress: Progress = { layout, startable: new Set(), unmet: new Map(), remaining: steps.length };
  for (const step of steps) {
    // A need that is not in this graph is finished work of an earlier plan.
    const unmet = step.needs.filter((need) => layout.byId.has(need)).length;
    if (unmet === 0) progress.startable.add(step);
    else progress.unmet.set(step, unmet);
  }
  return progress;
}

export function passStep(progress: Progress, id: string): void {
  progress.remaining -= 1;
  for (const step of progress.layout.dependants.get(id) ?? []) {
    const unmet = (progress.unmet.get(step) ?? 1) - 1;
    progress.unmet.set(step, unmet);
    if (unmet === 0) progress.startable.add(step);
  }
}

export function stepsOfPlan(plan: Plan): Step[] {
  return plan.tasks.map(
    ({ task_id, assignee, depends_on = [], description, input, optional, each, estimated_steps }) => ({
      estimatedSteps: estimated_steps,
      id: task_id,
      node: assignee,
      needs: depends_on,
      description,
      input,
      optional,
      each,
    }),
  );
}

function layOut(steps: readonly Step[]): Layout {
  const byId = new Map(steps.map((step) => [step.id, step]));
  const dependants = new Map<string, Step[]>(steps.map((step) => [step.id, []]));
  for (const step of steps) for (const need of step.needs) dependants.get(need)?.push(step);
  const order = needsFirst(steps, byId);
  return { byId, dependants, order, rank: new Map(order.map((step, rank) => [step.id, rank])) };
}

/** Depth first, with a stack of its own: a chain may be 10,000 steps long. */
function needsFirst(steps: readonly Step[], byId: ReadonlyMap<string, Step>): Step[] {
  const listed = new Map(steps.map((step, index) => [step, index]));
  const placed = new Set<Step>();
  const entered = new Set<Step>();
  const stack = steps.toReversed();
  for (let step = stack.at(-1); step; step = stack.at(-1)) {
    if (entered.has(step)) {
      placed.add(step);
      stack.pop();
      continue;
    }
    entered.add(step);
    const needs = step.needs.flatMap((need) => byId.get(need) ?? []).filter((need) => !entered.has(need));
    stack.push(...needs.sort((a, b) => (listed.get(b) ?? 0) - (listed.get(a) ?? 0)));
  }
  return [...placed];
}
