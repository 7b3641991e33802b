/** Items of an `each` that share one model call. Each stays a task of its own, with its own result. */

import { watch } from "../../agenda.js";
import { attachmentsIn } from "../../attachments.js";
import { failLike } from "../../endings.js";
import type { Event } from "../../events.js";
import { isList, isObject } from "../../json.js";
import { type AgentTask, childOf, type ModelTask, newChild, outputOf, type Task } from "../../state.js";

/** Few texts take more than a token for every three bytes. Some room is left for instructions. */
const BYTES_PER_CONTEXT_TOKEN = 2.4;

/** The events by which an item joins a shared model call. Undefined if it must make its own. */
export function inBatch(task: AgentTask): Event[] | undefined {
  const { batch, path } = task;
  if (!batch) return startBatch(task);
  if (!batch.end) return watch(task, batch.path);
  if (batch.end.status !== "done") return [failLike(task, batch)];
  const answers = outputOf(batch);
  const value = isObject(answers) ? answers[task.id] : undefined;
  return value === undefined ? undefined : [{ type: "task.done", path, value }];
}

/** The items that a batch's call answers for. Its input lists their ids. */
export function itemsOf({ input, owner: { parent: each } }: ModelTask): Task[] {
  return (isList(input) ? input : []).flatMap((id) => (each && childOf(each, String(id))) ?? []);
}

/** Items are grouped by position. A group's call is made once all of its items have their inputs. */
function startBatch(task: AgentTask): Event[] | undefined {
  const { parent: each, spec, index, run } = task;
  const size = Math.min(spec.batch ?? 1, task.step?.concurrency ?? Number.POSITIVE_INFINITY);
  // No batching in a fork: the batch's recorded reply would also answer the item that is to run again.
  if (size < 2 || each?.kind !== "each" || !isList(each.input) || run.start.rehearsal?.forkOf)
    return undefined;
  const from = index - (index % size);
  const group: Task[] = [];
  for (let at = from; at < Math.min(from + size, each.input.length); at++) {
    const item = each.children[at];
    if (!item || (!item.end && item.phase === "preparing")) return watch(task, `${each.path}/${at}`);
    if (isUnasked(item)) group.push(item);
  }
  let room = spec.contextTokens * BYTES_PER_CONTEXT_TOKEN;
  const fitting = [task, ...group.filter((item) => item !== task)].filter(({ input }) => {
    room -= Buffer.byteLength(JSON.stringify(input ?? null));
    return room >= 0;
  });
  if (fitting.length < 2 || !group.includes(task)) return undefined;
  const value = group.filter((item) => fitting.includes(item)).map(({ id }) => id);
  return [newChild(task, "batch", { kind: "model", role: "batch", value })];
}

/** An item with a file is asked alone, since the file may be of any size. */
function isUnasked(item: Task): boolean {
  if (item.kind !== "agent" || item.end || item.stopping || item.batch || item.children.length > 0)
    return false;
  return attachmentsIn(item.run, item.input ?? null).length === 0;
}
