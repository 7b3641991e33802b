import type { Plan } from "../plan.js";
import type { NodeSpec } from "../spec.js";
import { nodeOf, type RunState } from "../state.js";

/** A rough figure, for estimates and alerts only. Reservations never use it. */
export const TOKENS_PER_CALL = 1500;
export const ITEMS_WHEN_UNKNOWN = 5;

export function estimatePlan(run: RunState, plan: Plan, hasLead: boolean): number {
  const tasks = sum(
    plan.tasks,
    ({ assignee, estimated_steps, each }) =>
      estimateNode(run, nodeOf(run.spec, assignee), estimated_steps) * (each ? ITEMS_WHEN_UNKNOWN : 1),
  );
  return tasks + (hasLead && plan.returns === undefined ? TOKENS_PER_CALL : 0);
}

/** Tokens for one run of a node. `steps` is the number of turns that a plan expects of an agent. */
export function estimateNode(run: RunState, node: NodeSpec, steps?: number): number {
  const part = (name: string) => {
    const spec = nodeOf(run.spec, name);
    return {
      spec,
      get tokens() {
        return estimateNode(run, spec);
      },
    };
  };
  return (
    sum(node.checks?.reviewers ?? [], (name) => part(name).tokens) +
    run.kinds[node.kind].estimate(node, part, steps)
  );
}

export function sum<Item>(items: readonly Item[], count: (item: Item) => number): number {
  return items.reduce((total, item) => total + count(item), 0);
}
