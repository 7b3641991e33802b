import { fail, failLike } from "../../endings.js";
import { newFailure } from "../../errors.js";
import type { Event } from "../../events.js";
import { newChild, type ReviewTask } from "../../state.js";
import { checksOf, reasonsAgainst, triesOf } from "./tries.js";

/** Runs a runnable that has checks: a try, its rules, then its reviewers, and on failure another try. */
export function decideReview(task: ReviewTask): Event[] {
  if (task.openChildren > 0) return [];
  const { path, spec, input = null } = task;
  const tries = triesOf(task);
  const next = newChild(task, `try-${tries.length + 1}`, { node: spec.name, value: input });
  const last = tries.at(-1);
  if (!last) return [next];
  const checks = checksOf(last);
  const broken = [last, ...checks].find(({ end }) => end?.status !== "done");
  if (broken || last.end?.status !== "done") return [failLike(task, broken ?? last)];
  // A plan is not the answer that the checks are for.
  if (!task.parent && task.run.start.planOnly) return [{ type: "task.done", path, value: last.end.output }];
  const reasons = reasonsAgainst(last);
  if (reasons.length > 0) {
    const used = tries.filter(({ index }) => index >= task.since).length;
    // A write that has been made would only give its recorded result again.
    const mayRework = used <= task.checks.reworks && !(spec.kind === "tool" && spec.writes);
    if (mayRework) return [next];
    return [fail(task, newFailure("check-failed", { code: "check-failed", name: spec.name, reasons }))];
  }
  const { output, summary, rest } = last.end;
  const value = { input, output };
  // Rules are free, so reviewers see only what has passed them.
  const { rules, reviewers } = task.checks;
  if (rules > 0 && checks.length === 0)
    return [newChild(task, `rules-${tries.length}`, { kind: "builtin", builtin: "rules" })];
  if (reviewers.length > 0 && checks.every(({ kind }) => kind === "builtin"))
    return reviewers.map((node) => newChild(task, `review-${tries.length}.${node}`, { node, value }));
  return [{ type: "task.done", path, value: output, summary, rest }];
}
