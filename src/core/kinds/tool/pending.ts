/** The writes that a run has yet to make. */

import { digest } from "../../digest.js";
import type { Json } from "../../json.js";
import { canonical, isList, isObject, textOf } from "../../json.js";
import { lineage, type RunState, type Task } from "../../state.js";
import type { ToolTask } from "./index.js";
import { unboundOf } from "./spec.js";

/** Every write that the run has asked for, in order. A write's place in this list never changes. */
export function writeCalls({ tasks }: RunState): ToolTask[] {
  return [...tasks.values()].filter((task): task is ToolTask => task.kind === "tool" && task.spec.writes);
}

/** It has been sent, and may have taken effect or may yet. Nothing can take it back. */
export function isUnderWay(write: ToolTask): boolean {
  const isSent = write.running > 0 || write.accepted !== undefined || write.phase === "finishing";
  const isInDoubt = write.uncertain || write.ask?.kind === "outcome-unknown";
  return !write.end && (isSent || isInDoubt || write.children.some(hasWriteUnderWay));
}

function hasWriteUnderWay(task: Task): boolean {
  return task.kind === "tool" ? task.spec.writes && isUnderWay(task) : task.children.some(hasWriteUnderWay);
}

/** What a write is known by: its path, and its tool and arguments, which a repeat of it shares. */
export function namesOf(task: Task): string[] {
  return task.input === undefined ? [task.path] : [task.path, digestOf(task)];
}

export function digestOf(write: Task): string {
  return digest(canonical([write.spec.name, unboundOf(write)]));
}

/** The names of the writes that it stands for: its own, and those of any call that it is a fallback for. */
export function standsFor(task: Task): string[] {
  return lineage(task)
    .filter(({ kind }) => kind === "tool")
    .flatMap(namesOf);
}

/** Why the write may not be made, if its turn has been stopped or it has been withdrawn. */
export function whyWithdrawn(task: ToolTask): string | undefined {
  const { stopped, withdrawn } = task.run;
  if (stopped) return stopped.reason ?? "";
  if (withdrawn.size === 0) return undefined;
  return withdrawn.get(standsFor(task).find((name) => withdrawn.has(name)) ?? "");
}

/** Whether a model is asking for a call that it was told another turn has pending, even if it has since withdrawn that. */
export function repeatsPending(task: ToolTask): boolean {
  const { earlier, start, replies } = task.run;
  const above = lineage(task);
  const reply = replies.findLast(({ parent }) => parent && above.includes(parent));
  const unfinished = reply?.unfinished ?? earlier?.unfinished ?? [];
  if (unfinished.length === 0 || !above.some((one) => one.rules.isModelsChoice?.(one))) return false;
  const own = digestOf(task);
  return unfinished.some(({ run, calls }) => run !== start.id && calls.some(({ same }) => same === own));
}

/** What the requester is asked to confirm, where the tool has no words of its own for that. */
export function inPlainWords(task: ToolTask): string {
  const { name, description } = task.spec;
  const spoken = (word: string): string => word.replace(/_|(?<=\p{Ll})(?=\p{Lu})/gu, " ").toLowerCase();
  const linesOf = (value: Json, label: string): string[] => {
    if (isObject(value))
      return Object.entries(value).flatMap(([key, item]) => linesOf(item, `${label} ${spoken(key)}`.trim()));
    if (isList(value) && value.some((item) => typeof item === "object"))
      return value.flatMap((item, at) => linesOf(item, `${label} ${at + 1}`.trim()));
    // A value stays on its own line, so that it cannot pass for another field.
    const text = (isList(value) ? value.join(", ") : textOf(value)).replace(/\s+/g, " ");
    return value === null ? [] : [`- ${label ? `${label}: ` : ""}${text}`];
  };
  return [description || spoken(name), ...linesOf(unboundOf(task), "")].join("\n");
}
