/** What a task is told of its requester's memory. It is journalled before the task begins, so prompts can be rebuilt. */

import { isReviewer } from "../kinds/review/tries.js";
import { delegatorOf, type Task } from "../state.js";

export type Recalled = {
  readonly facts: readonly { readonly topic: string; readonly text: string; readonly at: string }[];
  /** The messages in other threads that have most in common with the request. */
  readonly said: readonly { readonly text: string; readonly at: string }[];
};

/** Its own, or its team's. Nothing where it has no memory, or the run may not use it. */
export function recalledFor(task: Task): Recalled | undefined {
  if (task.memory) return task.memory;
  // Items that share a model call can have no tools, and a reviewer judges only what it is given.
  if ((task.spec.kind === "agent" && task.spec.batch) || isReviewer(task)) return undefined;
  const team = delegatorOf(task);
  return team?.kind === "team" ? recalledFor(team) : undefined;
}

/** Every text in it, for guards to see. */
export function recalledTexts(recalled: Recalled | undefined): string[] {
  const { facts = [], said = [] } = recalled ?? {};
  return [...facts.flatMap(({ topic, text }) => [topic, text]), ...said.map(({ text }) => text)];
}

/** The same with each text replaced. A fact or a message is left out if one of its texts becomes empty. */
export function withRecalledTexts({ facts, said }: Recalled, replace: (text: string) => string): Recalled {
  return {
    facts: facts
      .map(({ topic, text, at }) => ({ topic: replace(topic), text: replace(text), at }))
      .filter(({ topic, text }) => topic && text),
    said: said.map(({ text, at }) => ({ text: replace(text), at })).filter(({ text }) => text),
  };
}
