/** What people have said no to: who may ask again, and what the next person to decide must be shown. */

import { digest } from "../digest.js";
import { canonical, type Json } from "../json.js";
import { type Instant, lineage, type RunState, type Task, type ToolTask } from "../state.js";
import type { AskKind, Decision } from "./asks.js";
import { isForRequester } from "./asks.js";
import { branchOf, isRepeater } from "./repeats.js";

export interface Rejection {
  readonly run: string;
  readonly kind: AskKind;
  readonly subject: string;
  /** The arguments or the plan that were rejected. */
  readonly input?: Json;
  readonly by: string;
  readonly reason: string;
  readonly at: Instant;
}

/** An ask shows no more than the latest of them. */
export const MOST_REJECTIONS = 10;

/** Declining to answer a question is not a rejection, since it forbids nothing. */
export function isRejection({ ask, verdict }: Decision): boolean {
  return verdict === "rejected" && !isForRequester(ask);
}

export function rejectionOf({ run, spec }: Task, { ask, by = "", reason = "", at }: Decision): Rejection {
  return { run: run.start.id, kind: ask.kind, subject: spec.name, input: ask.input, by, reason, at };
}

/** Calls in different runs are about the same matter if one requester asks one tool for the same thing. */
export function matterOf({ run, spec, businessKey, resource, input = null }: ToolTask): string {
  return digest(canonical([run.start.requester?.id ?? null, spec.name, businessKey ?? resource ?? input]));
}

/**
 * Whether a retry could ask again for something that a person rejected. It cannot if a later decision overruled the
 * rejection, or if the enclosing work ended without it, since finished work is never reopened.
 */
export function hasStandingRejection(run: RunState): boolean {
  const isSettled = ({ end }: Task): boolean => end?.status === "done" || end?.status === "skipped";
  return [...run.rejected].some((task) => {
    const last = task.decisions.findLast(({ verdict }) => verdict !== "expired");
    return last !== undefined && isRejection(last) && !lineage(task).some(isSettled);
  });
}

/** The latest rejections that a new ask of this task would overrule, oldest first. */
export function rejectionsBefore(task: Task): Rejection[] {
  const line = lineage(task);
  const found = [...task.run.rejected].flatMap((earlier) => {
    const isAbove = earlier !== task && line.includes(earlier);
    if (earlier !== task && !isAbove && !isAskedAgain(task, earlier)) return [];
    // A plan that was sent back has been replaced by the one that this task belongs to.
    return earlier.decisions
      .filter((decision) => isRejection(decision) && !(isAbove && decision.ask.kind === "plan-review"))
      .map((decision) => rejectionOf(earlier, decision));
  });
  const elsewhere = (task.kind === "tool" && task.rejectedElsewhere) || [];
  return [...elsewhere, ...found].sort((a, b) => a.at - b.at).slice(-MOST_REJECTIONS);
}

/** A later turn, plan, try or fallback may ask in other words. The steps and items of a flow are separate matters. */
function isAskedAgain(task: Task, earlier: Task): boolean {
  if (task.spec.name !== earlier.spec.name) return false;
  const fork = branchOf(earlier, task)?.parent;
  if (fork && (isRepeater(fork) || fork.kind === "tool")) return true;
  return canonical(task.input ?? null) === canonical(earlier.input ?? null);
}
