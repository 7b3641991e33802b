import { type Lack, lack, lackOf } from "../../endings.js";
import { engineCode } from "../../errors.js";
import { canonical } from "../../json.js";
import { childOf, failureOf, isBeneathGuard, nodeOf, type PlanTask } from "../../state.js";
import type { Task } from "../index.js";
import { readingOf } from "../model/decide.js";
import type { TeamTask } from "./index.js";
import { finishedTasks, plansOf } from "./planned.js";
import { openHandBacks } from "./replies.js";

export function leftByTeam(team: TeamTask): Lack[] {
  const plans = plansOf(team);
  const last = plans.findLast(({ plan }) => plan.tasks.length > 0);
  // If a person gave the result, nothing is reported as missing.
  if (!last || team.verdict?.verdict === "answered") return saidByLead(team);
  const dropped = plans.flatMap((graph) => droppedFrom(graph, graph === last));
  const handed = openHandBacks(last).map((task) => {
    const rest = task.end?.status === "done" && !isBeneathGuard(task) ? task.end.rest : "";
    return lack(task, "not-done", [{ code: "not-taken-up" }, rest ?? ""]);
  });
  const ranOut = last === plans.at(-1) && last.plan.more && last.end?.status === "done";
  const found = [
    ...dropped,
    ...handed,
    ...(ranOut ? [lack(team, "out-of-rounds", { code: "out-of-rounds" })] : []),
  ];
  return found.length > 0 ? found : saidByLead(team);
}

function saidByLead(team: TeamTask): Lack[] {
  const reading = readingOf(team.children.at(-1));
  const code = reading?.kind === "result" ? reading.undone : undefined;
  return code ? [lack(team, code, { code })] : [];
}

/** A failed plan's tasks that no later plan took up. Reads count only in the last plan: a later one may not need them. */
function droppedFrom(graph: PlanTask, isLast: boolean): Lack[] {
  if (graph.end?.status !== "failed") return [];
  const later = plansOf(graph.parent)
    .filter(({ index }) => index > graph.index)
    .flatMap(({ children }) => children);
  return graph.plan.tasks.flatMap(({ task_id, assignee }): Lack[] => {
    const task = childOf(graph, task_id);
    const status = task?.end?.status;
    if (status === "done" || status === "skipped") return [];
    if (task && status === "failed" && isLast) return lackOf(task);
    const member = nodeOf(graph.run.spec, assignee);
    // An agent's job is only described in words, so any later task that can write may have done it.
    const takesOver = ({ spec }: Task): boolean =>
      spec.name === assignee || (spec.writes && (member.kind !== "tool" || spec.kind !== "tool"));
    if (!member.writes || (task && engineCode(failureOf(task)) === "declined") || later.some(takesOver))
      return [];
    if (task && status === "failed") return lackOf(task);
    return [{ ...lack(graph, "not-done", { code: "never-made" }), task: task_id, member: assignee }];
  });
}

/** Whether a later plan did the same work. */
export function wasMadeGood(task: Task): boolean {
  if (task.parent?.kind !== "plan") return false;
  const { index, parent: team } = task.parent;
  if (team.children.at(-1) === task.parent) return false;
  const work = ({ step }: Task): string => canonical([step?.node ?? "", step?.input ?? null]);
  return finishedTasks(team).some(
    (other) => (other.parent?.index ?? 0) > index && work(other) === work(task),
  );
}
