/** Gives a plan the repairs that every value gets, and records each. A reference is never JSON, so it stays as it is. */
import type { Json, JsonSchema } from "../core/json.js";
import type { PlanTask } from "../core/plan.js";
import { type Findings, placeOf } from "./read.js";
import { repaired } from "./repair.js";
import type { Member } from "./types.js";

/** `readPlan` takes null for a key that is left out. */
const orNull = (type: string): JsonSchema => ({ type: [type, "null"] });

/** Those of a plan's own keys that do not hold text. */
const PLAN: JsonSchema = {
  properties: {
    constraints: orNull("array"),
    more: orNull("boolean"),
    tasks: {
      ...orNull("array"),
      items: {
        properties: {
          depends_on: orNull("array"),
          optional: orNull("boolean"),
          estimated_steps: orNull("integer"),
          answers: orNull("boolean"),
        },
      },
    },
  },
};

export function repairPlan(plan: Json, { repairs }: Findings): Json {
  return repaired(plan, PLAN, (at, repair) => repairs.push(`${["plan", ...at].join(".")}: ${repair}`));
}

export function repairInput(task: PlanTask, member: Member | undefined, { repairs }: Findings): PlanTask {
  if (task.input === undefined) return task;
  const input = repaired(task.input, member?.input, (at, repair) =>
    repairs.push(`${placeOf(task)}, ${["input", ...at].join(".")}: ${repair}`),
  );
  return { ...task, input };
}
