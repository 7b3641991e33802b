import { isList, isObject, type JsonSchema, textOf } from "../../json.js";
import { outputOf, type ReviewTask, type Task } from "../../state.js";

/** What a check gives. A reviewer agent with no output schema of its own is held to this one. */
export const VERDICT: JsonSchema = {
  type: "object",
  properties: { reasons: { type: "array", items: { type: "string" } }, pass: { type: "boolean" } },
  required: ["reasons", "pass"],
};

export function triesOf(task: ReviewTask): Task[] {
  return task.children.filter(isTry);
}

export function isTry({ role }: Task): boolean {
  return role === "try";
}

export function isReviewer({ role }: Task): boolean {
  return role === "reviewer";
}

export function checksOf(attempt: Task): Task[] {
  const later = attempt.parent?.children.slice(attempt.index + 1) ?? [];
  const end = later.findIndex(isTry);
  return end < 0 ? later : later.slice(0, end);
}

/** Why a check failed. Anything but a clear pass is a failure. */
export function reasonsAgainst(attempt: Task): string[] {
  return checksOf(attempt).flatMap((check) => {
    const verdict = outputOf(check) ?? null;
    if (verdict === true || (isObject(verdict) && verdict.pass === true)) return [];
    const reasons = isObject(verdict) && isList(verdict.reasons) ? verdict.reasons.map(textOf) : [];
    return reasons.length > 0 ? reasons : [`"${check.spec.name}" did not pass it.`];
  });
}
