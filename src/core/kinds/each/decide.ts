import type { Event } from "../../events.js";
import { isList } from "../../json.js";
import { type EachTask, outputOf } from "../../state.js";
import { halt } from "../graph/decide.js";
import { isLeftOut } from "./chains.js";

/** Runs one runnable for each item. An optional item that failed leaves null, and one that was left out, nothing. */
export function decideEach(task: EachTask): Event[] {
  const { children, path } = task;
  if (task.culprit) return halt(task, task.culprit);
  const total = isList(task.input) ? task.input.length : 0;
  if (children.length === total && task.openChildren === 0) {
    if (children.some(({ end }) => end?.status === "cancelled")) return [];
    return [
      {
        type: "task.done",
        path,
        value: children.filter((item) => !isLeftOut(item)).map((item) => outputOf(item) ?? null),
      },
    ];
  }
  const room = (task.step?.concurrency ?? total) - task.openChildren;
  return Array.from({ length: Math.min(room, total - children.length) }, (_, offset) => ({
    type: "task.created",
    path: `${path}/${children.length + offset}`,
    node: task.spec.name,
  }));
}
