import type { Plan } from "./plan.js";
import type { NodeSpec, Spec } from "./spec.js";
import { nodeOf } from "./state.js";

/** Rough on purpose: it sets expectations and raises alerts, and never stands in for a reservation. */
const TOKENS_PER_CALL = 1500;
const TURNS_WITH_TOOLS = 3;
const ITEMS_WHEN_UNKNOWN = 5;

export function estimatePlan(spec: Spec, plan: Plan, hasLead: boolean): number {
  const tasks = plan.tasks.map(
    ({ assignee, estimated_steps, each }) =>
      estimateNode(spec, nodeOf(spec, assignee), estimated_steps) * (each ? ITEMS_WHEN_UNKNOWN : 1),
  );
  return sum(tasks) + (hasLead && plan.returns === undefined ? TOKENS_PER_CALL : 0);
}

/** Tokens for one run of a node. `steps` is the number of turns that a plan expects of an agent. */
export function estimateNode(spec: Spec, node: NodeSpec, steps?: number): number {
  const of = (name: string): number => estimateNode(spec, nodeOf(spec, name));
  const reviews = sum(node.checks?.reviewers.map(of) ?? []);
  switch (node.kind) {
    case "agent": {
      const turns = Math.min(steps ?? (node.tools.length > 0 ? TURNS_WITH_TOOLS : 1), node.maxTurns);
      const offers = node.tools.map((name) => JSON.stringify(nodeOf(spec, name).input ?? "").length);
      const stable = Math.ceil((node.instructions.length + sum(offers)) / 3);
      // Each turn sends all the earlier ones again.
      return reviews + turns * stable + (TOKENS_PER_CALL * turns * (turns + 1)) / 2 + sum(node.tools.map(of));
    }
    case "flow":
      return reviews + sum(node.steps.map((step) => of(step.node) * (step.each ? ITEMS_WHEN_UNKNOWN : 1)));
    case "team":
      return reviews + (node.lead ? 2 * TOKENS_PER_CALL : 0) + sum(node.members.map(of));
    case "router":
      return reviews + (node.chooser ? TOKENS_PER_CALL : 0) + Math.max(0, ...node.members.map(of));
    case "panel":
      return reviews + Math.min(node.rounds, 2) * sum(node.members.map(of));
    case "tool":
    case "wait":
      return reviews;
  }
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, one) => total + one, 0);
}
