/** Gives a plan the repairs that every value gets, and records each. A reference is never JSON, so it stays as it is. */

import type { Json } from "../core/json.js";
import type { PlanTask } from "../core/plan.js";
import { type Findings, PLAN_TYPES, placeOf } from "./read.js";
import { repaired } from "./repair.js";
import type { Member } from "./types.js";

export function repairPlan(plan: Json, { repairs }: Findings): Json {
  return repaired(plan, PLAN_TYPES, (at, repair) => repairs.push(`${["plan", ...at].join(".")}: ${repair}`));
}

export function repairInput(task: PlanTask, member: Member | undefined, { repairs }: Findings): PlanTask {
  if (task.input === undefined) return task;
  const input = repaired(task.input, member?.input, (at, repair) =>
    repairs.push(`${placeOf(task)}, ${["input", ...at].join(".")}: ${repair}`),
  );
  return { ...task, input };
}
