import { givenTo, isDoubtful, madeFrom } from "../core/policy/trust.js";
import { outputOf, type Task } from "../core/state.js";
import { type Language, say } from "../core/words/say.js";
import type { Dissent, Doubt } from "./types.js";

/** The results that a task's own rests on directly: those it was given, and those it was made from. */
export function restsOn(task: Task): Task[] {
  // An agent's call adds no inputs: the agent already depends on all that it passed to the call.
  const given = task.parent?.kind === "agent" ? [] : givenTo(task);
  return [...new Set([...given, ...(task.end?.status === "done" ? madeFrom(task) : [])])].filter(
    ({ end }) => end,
  );
}

/** A finished task, and all that its result rests on at any remove. */
export function groundsOf(root: Task | undefined): Task[] {
  const grounds = new Set(root?.end?.status === "done" ? [root] : []);
  for (const task of grounds) for (const ground of restsOn(task)) grounds.add(ground);
  return [...grounds];
}

/** Only the source of a doubt is listed, and not each result that inherited it. */
export function doubtOf(task: Task, language?: Language): Doubt[] {
  const { end, path, spec } = task;
  if (end?.status !== "done") return [];
  const { confidence = 1, doubt = "", cached } = end;
  return cached === "stale" || isDoubtful(task, confidence)
    ? [{ path, member: spec.name, confidence, reason: say(doubt, language) }]
    : [];
}

export function dissentOf(task: Task): Dissent[] {
  return (task.rules.dissenters?.(task) ?? []).map((one) => ({
    path: one.path,
    panel: task.spec.name,
    member: one.spec.name,
    proposal: outputOf(one) ?? null,
  }));
}
