import { isList, type Json, type JsonObject, type JsonSchema } from "../core/json.js";
import type { Plan } from "../core/plan.js";
import { referencesIn } from "../core/references.js";
import { newProgress, stepsOfPlan } from "../core/steps.js";
import { mapPlan } from "./template.js";

/** A flow as `convoke.yaml` has it. */
export type FlowSteps = {
  readonly description: string;
  readonly input: JsonSchema;
  readonly steps: readonly JsonObject[];
  readonly returns: Json;
};

/** A flow orders nothing that it is not told to, so `writers` are chained in the plan's order. */
export function flowOf(template: Plan, wording: string, writers: ReadonlySet<string>): FlowSteps {
  const properties: Record<string, JsonSchema> = {};
  const field = (name: string, schema: JsonSchema): string => {
    properties[name] = schema;
    return `$input.${name}`;
  };
  const lifted = mapPlan(
    { ...template, tasks: template.tasks.map(({ description: _, ...task }) => task), constraints: [] },
    (leaf) => {
      const [, numeric, slot] = /^⟨(#?)(\d+)⟩$/.exec(String(leaf)) ?? [];
      if (slot) return field(`slot${slot}`, { type: numeric ? "number" : "string" });
      // A reference is a whole string, so text with a slot inside it becomes an input of its own.
      const name = `text${Object.keys(properties).length + 1}`;
      return String(leaf).includes("⟨") ? field(name, { type: "string", description: String(leaf) }) : leaf;
    },
  );
  const asked = (text: string): string =>
    text.replace(/"\$input(?=[".[])(?!\.(?:slot|text)\d+")/g, '"$input.request');
  const plan: Plan = JSON.parse(asked(JSON.stringify(lifted)));
  const described = new Map(template.tasks.map(({ task_id, description }) => [task_id, description]));
  let lastWrite: string[] = [];
  const steps = newProgress(stepsOfPlan(plan)).layout.order.map(
    ({ id, node, needs, input, each, optional }) => {
      const all = [...new Set([...needs, ...(writers.has(node) ? lastWrite : [])])];
      if (writers.has(node)) lastWrite = [id];
      const step = {
        name: id,
        run: node,
        description: described.get(id),
        needs: all,
        items: each,
        input: input ?? (each ? undefined : "$input"),
        optional,
      };
      return Object.fromEntries(
        Object.entries(step).flatMap(([key, value]) =>
          value === undefined || (isList(value) && key === "needs" && value.length === 0)
            ? []
            : [[key, value]],
        ),
      );
    },
  );
  if ([...referencesIn(steps)].some(({ text }) => text.startsWith("$input.request"))) properties.request = {};
  const returns =
    plan.returns ?? Object.fromEntries(plan.tasks.map(({ task_id }) => [task_id, `$${task_id}`]));
  return {
    description: wording,
    input: { type: "object", properties, required: Object.keys(properties) },
    steps,
    returns,
  };
}
