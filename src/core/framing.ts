/**
 * The words around a task's input: earlier turns, and the goal, constraints and description that a plan gives it.
 * They were written for all, so a member's guard records its own wording of them when the member is prepared.
 */

import { digest } from "./digest.js";
import { placeOf, plansAbove } from "./kinds/graph/place.js";
import { constraintsOf, goalOf } from "./kinds/team/planned.js";
import { delegatorOf, lineage, type RunState, type Task } from "./state.js";

/** What a guard made of each text that it changed, by `keyOfText`. One that it refused is empty. */
export type Rewritten = Readonly<Record<string, string>>;

export function keyOfText(text: string): string {
  return digest(JSON.stringify(text));
}

/** The text as the guards of this task and those above it have left it. */
export function asGuarded(task: Task, text: string): string {
  const wordings = lineage(task).flatMap(({ rewritten }) => (rewritten ? [rewritten] : []));
  const key = wordings.length > 0 ? keyOfText(text) : "";
  return wordings.find((one) => key in one)?.[key] ?? text;
}

/** Only those who hear the request first hand hear what came before it. */
export function historyHeardBy(task: Task): NonNullable<RunState["start"]["history"]> {
  return delegatorOf(task) ? [] : (task.run.start.history ?? []);
}

/** What the plans above a task tell it in words. A flow's descriptions are the program's own. */
export function wordsOfPlans(task: Task): string[] {
  const plans = plansAbove(task);
  const [nearest] = plans;
  if (!nearest) return [];
  const place = placeOf(task);
  const description = place?.plan ? place.step.description : undefined;
  return [goalOf(nearest), ...constraintsOf(plans), description ?? ""].filter(Boolean);
}
