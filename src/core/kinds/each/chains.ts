/** A chain is several `each` steps over one list, in which an item waits only for its own earlier steps. */

import { watch } from "../../agenda.js";
import { failLike } from "../../endings.js";
import type { Event } from "../../events.js";
import type { Task } from "../../state.js";
import { followedAt } from "../graph/inputs.js";
import { placeOf } from "../graph/place.js";

/** What to do in place of preparing an item: wait, drop out or fail. Nothing, once it may be prepared. */
export function beforeItem(task: Task): Event[] | undefined {
  const place = task.step?.follows && task.parent?.kind === "each" ? placeOf(task) : undefined;
  for (const each of place ? followedAt(place) : []) {
    const earlier = each.children[task.index];
    if (earlier?.end?.status === "done") continue;
    if (earlier?.end?.status === "skipped") return [{ type: "task.skipped", path: task.path }];
    // An item that failed is reported by its own step first, so that the run names the true cause.
    if (each.end) return [failLike(task, each)];
    watch(task, `${each.path}/${task.index}`);
    return watch(task, each.path);
  }
  return undefined;
}

/** Whether a condition left the task out. An optional one that failed is skipped too, but has its failure. */
export function isLeftOut(task: Task | undefined): boolean {
  return task?.end?.status === "skipped" && task.end.failure === undefined;
}

/** The items of an `each` that no condition left out. Nothing, for any other task. */
export function keptItems(task: Task): Task[] | undefined {
  return task.kind === "each" ? task.children.filter((item) => !isLeftOut(item)) : undefined;
}
