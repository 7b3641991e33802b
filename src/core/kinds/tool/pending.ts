/** The writes that a run has yet to make. */

import type { Json } from "../../json.js";
import { isList, isObject, textOf } from "../../json.js";
import type { RunState } from "../../state.js";
import type { ToolTask } from "./index.js";
import { unboundOf } from "./spec.js";

/** Every write that the run has asked for, in order. A write's place in this list never changes. */
export function writeCalls({ tasks }: RunState): ToolTask[] {
  return [...tasks.values()].filter((task): task is ToolTask => task.kind === "tool" && task.spec.writes);
}

/** It has been sent, and may have taken effect or may yet. Nothing can take it back. */
export function isUnderWay(write: ToolTask): boolean {
  const isSent = write.running > 0 || write.accepted !== undefined || write.phase === "finishing";
  return !write.end && (isSent || write.uncertain || write.ask?.kind === "outcome-unknown");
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
