import { expect } from "vitest";
import { checkPlan } from "../../src/planning/check.js";
import { desk } from "./desk.js";

export const check = (plan, context) =>
  checkPlan(Array.isArray(plan) ? { tasks: plan } : plan, {
    members: desk,
    hasLead: true,
    maxTasks: 200,
    ...context,
  });

/** Every accepted plan must also pass again, unchanged. */
export function accepted(plan, context) {
  const checked = check(plan, context);
  expect(checked.faults).toBeUndefined();
  expect(check(checked.plan, context)).toEqual({ ok: true, plan: checked.plan, repairs: [] });
  return checked;
}
