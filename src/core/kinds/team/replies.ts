/** Members whose replies go to the requester as they are, with no closing call. */

import { isList } from "../../json.js";
import type { Plan } from "../../plan.js";
import { childOf, outputOf, type PlanTask, type Task } from "../../state.js";
import { isLeftOut } from "../each/chains.js";
import { isPlanned } from "../graph/place.js";
import { isTry } from "../review/tries.js";
import { finishedTasks, plansOf, stepTask } from "./planned.js";

/** The ids that `returns` names whole. */
export function returnedIds({ returns }: Plan): readonly string[] {
  if (typeof returns === "string") return [returns];
  return isList(returns) ? returns.map(String) : [];
}

/** The planned task that this one is, or is a try of. */
export function plannedTaskOf(task: Task): (Task & { readonly parent: PlanTask }) | undefined {
  const planned = task.parent && isTry(task) ? task.parent : task;
  return isPlanned(planned) ? planned : undefined;
}

/** Whether it reads the whole request and writes the answer, so that no later task can notice an omission. */
export function answersRequest(task: Task): boolean {
  const planned = plannedTaskOf(task);
  if (!planned || task.spec.kind !== "agent" || planned.step?.input !== "$input") return false;
  return planned.parent.spec.lead !== undefined && returnedIds(planned.parent.plan).includes(planned.id);
}

/** The parts of the request that this plan's members have handed back to the lead. */
function handedBack({ children }: PlanTask): Task[] {
  return children.filter(({ end }) => end?.status === "done" && end.rest);
}

/** Handed-back work that the lead has not seen when this plan ends. A redo runs without calling the lead. */
export function openHandBacks(graph: PlanTask): Task[] {
  const before = graph.redoes && plansOf(graph.parent).findLast(({ index }) => index < graph.index);
  const kept = before ? openHandBacks(before).filter(({ id }) => !graph.planned.has(id)) : [];
  return [...kept, ...handedBack(graph)];
}

/** Replies from earlier plans that settled only a part of the request, and so belong in the answer too. */
export function earlierReplies(graph: PlanTask): Task[] {
  const finished = new Set(finishedTasks(graph.parent));
  const used = [...returnedIds(graph.plan), ...graph.plan.tasks.flatMap(({ depends_on = [] }) => depends_on)];
  return plansOf(graph.parent)
    .filter(({ index }) => index < graph.index)
    .flatMap((earlier) => {
      const replies = returnedIds(earlier.plan).flatMap((id) => childOf(earlier, id) ?? []);
      return isList(earlier.plan.returns)
        ? replies
        : replies.filter((one) => handedBack(earlier).includes(one));
    })
    .filter((reply) => finished.has(reply) && !used.includes(reply.id));
}

export function repliesIn(graph: PlanTask): Task[] {
  return returnedIds(graph.plan).flatMap((id) => stepTask(graph, id) ?? []);
}

/** Whether the plan gives the answer. It does not if it names none, or only tasks that conditions left out. */
export function hasAnswer(graph: PlanTask): boolean {
  const replies = repliesIn(graph);
  return graph.plan.returns !== undefined && !(replies.length > 0 && replies.every(isLeftOut));
}

/** Replies as one answer, a paragraph each. */
export function joined(replies: readonly Task[]): string {
  return [...new Set(replies.map(outputOf))]
    .filter((text) => typeof text === "string" && text !== "")
    .join("\n\n");
}
