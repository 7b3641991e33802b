/**
 * The text that comes with a task's input: earlier turns, and its plan's goal, constraints and description. All members
 * share that text, so a member's guard records its own version when the member is prepared.
 */

import { digest } from "./digest.js";
import { placeOf, plansAbove } from "./kinds/graph/place.js";
import { constraintsOf, goalOf } from "./kinds/team/planned.js";
import { lineage, type Task } from "./state.js";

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

/** The text that the plans above a task give it. A flow's descriptions are code, so they are left out. */
export function wordsOfPlans(task: Task): string[] {
  const plans = plansAbove(task);
  const [nearest] = plans;
  if (!nearest) return [];
  const place = placeOf(task);
  const description = place?.plan ? place.step.description : undefined;
  return [goalOf(nearest), ...constraintsOf(plans), description ?? ""].filter(Boolean);
}
