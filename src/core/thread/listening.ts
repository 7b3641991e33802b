/** Who in a run hears its thread, who may withdraw earlier work, and when a message counts as read. */

import { isPlanned } from "../kinds/graph/place.js";
import { readingOf } from "../kinds/model/decide.js";
import { isReviewer } from "../kinds/review/tries.js";
import { returnedIds } from "../kinds/team/replies.js";
import type { NodeSpec } from "../spec.js";
import type { QuestionTask, RunState, Task } from "../state.js";
import { delegatorOf, lineage, statusOf } from "../state.js";
import type { Earlier, Unfinished } from "./earlier.js";

/** Those who get the requester's own words, or write the answer, also get what was said before. */
export function earlierHeardBy(task: Task): Earlier | undefined {
  const team = delegatorOf(task);
  if (!team) return task.run.earlier;
  const planned = lineage(task).find(isPlanned);
  if (planned?.parent.parent !== team) return undefined;
  const speaks = planned.step?.input === "$input" || returnedIds(planned.parent.plan).includes(planned.id);
  return speaks ? earlierHeardBy(team) : undefined;
}

/** The first model to read a message decides what becomes of earlier work. Those who work for it do not. */
export function isListener(task: Task): boolean {
  const [, ...above] = lineage(task);
  return (
    !lineage(task).some(isReviewer) &&
    earlierHeardBy(task) !== undefined &&
    // The task that holds a runnable's checks has its spec, but only the tries beneath it call a model.
    !above.some(({ run, kind, spec }) => kind === spec.kind && readsMessages(run, spec))
  );
}

/** An agent, or a team that has a lead. */
function readsMessages({ kinds }: RunState, spec: NodeSpec): boolean {
  return kinds[spec.kind].delegates === true && kinds[spec.kind].model(spec) !== undefined;
}

export function usesModel(run: RunState): boolean {
  return Object.values(run.spec.nodes).some((node) => readsMessages(run, node));
}

/** The work that an agent or a lead may withdraw. `before` leaves out the replies after that child. */
export function withdrawable(task: Task, before = Number.POSITIVE_INFINITY): Unfinished[] {
  return unfinishedFor(task, before).filter(({ isTheirs }) => isTheirs);
}

/** The unfinished work that it was last told of. */
export function unfinishedFor(task: Task, before: number): readonly Unfinished[] {
  const replies = task.run.replies.filter(({ parent, index }) => parent === task && index < before);
  return replies.at(-1)?.unfinished ?? (isListener(task) ? task.run.earlier?.unfinished : undefined) ?? [];
}

/**
 * Whether the run has dealt with its message. It is asked when the run rests or begins a write, and not as soon as a
 * model has replied, since an agent may look something up before it withdraws.
 */
export function hasRead(run: RunState): boolean {
  const status = statusOf(run);
  if (run.earlier?.message === undefined || run.stopped || isWithdrawing(run)) return false;
  if (status === "failed" || status === "cancelled" || status === "blocked") return false;
  // With no model anywhere, the program's own code is the reader.
  if (!usesModel(run)) return true;
  return [...run.tasks.values()].some((task) => isListener(task) && hasActed(task, 0));
}

/** The same for a reply to an agent's question, which that agent reads. */
export function hasReadReply({ run, parent, index }: QuestionTask): boolean {
  return parent !== undefined && !isWithdrawing(run) && hasActed(parent, index);
}

function isWithdrawing({ withdrawals }: RunState): boolean {
  return withdrawals.some(({ end }) => !end);
}

/** Whether its latest model call, from that child on, has given a usable reply that has been acted on. */
function hasActed({ children, end, rules, ask, run }: Task, from: number): boolean {
  const call = children.findLast(({ role }) => role === "turn" || role === "plan");
  const reading = readingOf(call);
  if (!rules.delegates || !call || call.index < from || !reading || reading.kind === "faults") return false;
  // It meant to withdraw, and has yet to hear that it did not.
  if (children.slice(call.index).some((one) => run.withdrawals.includes(one) && one.end?.status !== "done"))
    return false;
  return end ? end.status === "done" : ask?.kind === "plan-review" || children.at(-1) !== call;
}
