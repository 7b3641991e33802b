import { isList, type Json, type JsonObject, type JsonSchema } from "../core/json.js";
import { newProgress, stepsOfPlan } from "../core/kinds/graph/steps.js";
import type { Plan } from "../core/plan.js";

/** A flow as `convoke.yaml` has it. */
export type FlowSteps = {
  readonly description: string;
  readonly input: JsonSchema;
  readonly steps: readonly JsonObject[];
  readonly returns: Json;
};

/** A flow orders nothing that it is not told to, so `writers` are chained in the plan's order. */
export function flowOf(plan: Plan, writers: ReadonlySet<string>): Pick<FlowSteps, "steps" | "returns"> {
  const planned = new Map(plan.tasks.map((task) => [task.task_id, task]));
  let lastWrite: string[] = [];
  const steps = newProgress(stepsOfPlan(plan)).layout.order.map(({ id, node, needs }) => {
    const { description, input, each, when, where, optional } = planned.get(id) ?? {};
    const all = [...new Set([...needs, ...(writers.has(node) ? lastWrite : [])])];
    if (writers.has(node)) lastWrite = [id];
    const step = {
      name: id,
      run: node,
      description,
      needs: all.length > 0 ? all : undefined,
      when,
      items: each,
      where,
      input: input ?? (each ? undefined : "$input"),
      optional,
    };
    return Object.fromEntries(
      Object.entries(step).flatMap(([key, value]) => (value === undefined ? [] : [[key, value]])),
    );
  });
  const { returns = Object.fromEntries(plan.tasks.map(({ task_id }) => [task_id, `$${task_id}`])) } = plan;
  return { steps, returns: isList(returns) ? returns.map((id) => `$${id}`) : returns };
}
