import { isList, isObject, type Json, textOf } from "../../../core/json.js";
import type { NodeSpec } from "../../../core/spec.js";
import { nodeOf, type TeamTask } from "../../../core/state.js";
import { say } from "../../../core/words/say.js";
import { checkPlan, type PlanCheck, type PlanContext } from "../../../planning/check.js";
import { holdAuction } from "../../../routing/runtime/bids.js";
import { rosterOf } from "../../members.js";
import type { Services } from "../../services.js";

/** How alike a task and a member must read, and by what factor the best must lead, for a clear match. */
const LEAST_LIKENESS = 0.35;
const CLEAR_LEAD = 1.5;
const MOST_CANDIDATES = 5;
/** With more unknown assignees than this, the lead has misread its list and should plan again. */
const MOST_UNKNOWN = 5;

/**
 * Checks a lead's plan, after giving each assignee that names nobody to the closest member. That holds
 * only if the match is clear or an auction settles it, and if the plan then passes every check.
 */
export async function checkLeadPlan(
  services: Services,
  team: TeamTask,
  candidate: Json,
  context: PlanContext,
): Promise<PlanCheck> {
  const asWritten = checkPlan(candidate, context);
  if (asWritten.ok || !isObject(candidate) || !isList(candidate.tasks)) return asWritten;
  const names = new Set(context.members.map(({ name }) => name));
  const unknown = candidate.tasks
    .flatMap((task) => (isObject(task) ? [task] : []))
    .filter(({ assignee }) => !names.has(String(assignee)));
  if (unknown.length === 0 || unknown.length > MOST_UNKNOWN) return asWritten;
  const roster = await rosterOf(services, team);
  const chosen = new Map<Json, string>();
  const notes: string[] = [];
  const planWith = (more: [Json, string][]): Json => {
    const assignees = new Map([...chosen, ...more]);
    const tasks = isList(candidate.tasks) ? candidate.tasks : [];
    return {
      ...candidate,
      tasks: tasks.map((task) =>
        isObject(task) && assignees.has(task) ? { ...task, assignee: assignees.get(task) ?? "" } : task,
      ),
    };
  };
  const faultsWith = (more: [Json, string][]): number => {
    const checked = checkPlan(planWith(more), context);
    return checked.ok ? 0 : checked.faults.length;
  };
  for (const task of unknown) {
    const wanted = `${textOf(task.assignee ?? "").replace(/[_-]/g, " ")} ${textOf(task.description ?? "")}`;
    const before = faultsWith([]);
    const matches = roster
      .index()
      .search(wanted, MOST_CANDIDATES)
      .filter(({ id, score }) => score >= LEAST_LIKENESS && names.has(id));
    const close = matches.filter(({ score }) => score * CLEAR_LEAD > (matches[0]?.score ?? 0));
    const fitting = close
      .map(({ id }) => nodeOf(team.run.spec, id))
      .filter((spec) => isSafeGuess(spec) && faultsWith([[task, spec.name]]) < before);
    const auction = fitting.length > 1 ? await holdAuction(services, team, fitting, task, false) : undefined;
    const member = auction ? auction.winner : fitting[0]?.name;
    if (member === undefined) return asWritten;
    chosen.set(task, member);
    const how = auction ? `auction: ${say(auction.reason)}` : "closest capability.";
    notes.push(`Task "${task.task_id}" named "${task.assignee}", and went to "${member}" by ${how}`);
  }
  const resolved = checkPlan(planWith([]), context);
  return resolved.ok ? { ...resolved, repairs: [...notes, ...resolved.repairs] } : asWritten;
}

/** No write is made on a guess unless a person will see it first. */
function isSafeGuess(spec: NodeSpec): boolean {
  if (!spec.writes) return true;
  if (spec.kind !== "tool" || spec.functions.includes("approval")) return false;
  return spec.approval === undefined ? spec.effect === "once" : spec.approval !== false;
}
