/** Tasks' results as a model is shown them. Code and references get the whole; a model gets a tool's `view`. */

import { canonical, type Json, preview, textOf } from "../core/json.js";
import { keptItems } from "../core/kinds/each/chains.js";
import { originAt, readAt, resolveAt, templateOf } from "../core/kinds/graph/inputs.js";
import { placeOf } from "../core/kinds/graph/place.js";
import { lookUpsFor } from "../core/kinds/look-ups.js";
import { editedUnder } from "../core/kinds/tool/edits.js";
import { unboundOf } from "../core/kinds/tool/spec.js";
import { distinctWrites } from "../core/kinds/tool/writes.js";
import { referencesIn, resolve } from "../core/references.js";
import { failureOf, isBeneathGuard, outputOf, runsNode, type Task } from "../core/state.js";
import { say } from "../core/words/say.js";
import { material, type Part } from "./parts.js";

/** An item is there to tell its result from the others', so a long one is cut. */
const ITEM_LENGTH = 200;
const ARGUMENTS_LENGTH = 500;

export function viewOf(task: Task): Json {
  return keptItems(task)?.map(viewOf) ?? (task.view === undefined ? (outputOf(task) ?? null) : task.view);
}

/** The same, except that each result of an `each` stands beside its item. */
export function withItems(task: Task): Json {
  const results = keptItems(task)?.map((one): Json => {
    const item = brief(placeOf(one)?.item ?? null, ITEM_LENGTH);
    const failure = failureOf(one);
    return failure ? { item, failed: failure.message } : { item, result: viewOf(one) };
  });
  return results ?? viewOf(task);
}

/** The results at or directly beneath a task whose tools' views have yet to be taken. */
export function unviewed(task: Task): Task[] {
  if (!task.spec.functions.includes("view")) return [];
  const lacks = task.end?.status === "done" && task.view === undefined;
  return keptItems(task)?.flatMap(unviewed) ?? (lacks && runsNode(task) ? [task] : []);
}

/** The results that a task's input holds whole. */
export function wholeInInput(task: Task): Task[] {
  const place = placeOf(task);
  if (!place || place.step.functions?.includes("input")) return [];
  const origins = Array.from(referencesIn(templateOf(task, place)), ({ reference }) =>
    originAt(place, reference),
  );
  return origins.flatMap((origin) => (origin.task && origin.fields.length === 0 ? origin.task : []));
}

/** A task's input, with views in place of the whole results that it was made of, unless code has changed it since. */
export function viewOfInput(task: Task, input: Json): Json {
  const place = placeOf(task);
  if (!place || place.step.functions?.includes("input")) return input;
  const template = templateOf(task, place);
  let isViewed = false;
  const { value = null } = resolve(template, (reference) => {
    const { task: origin, fields } = originAt(place, reference);
    if (origin?.end?.status !== "done" || fields.length > 0 || !origin.spec.functions.includes("view"))
      return readAt(place, reference);
    isViewed = true;
    return viewOf(origin);
  });
  return isViewed && canonical(resolveAt(place, template).value ?? null) === canonical(input) ? value : input;
}

/** What `given` has looked up for an agent or a lead. A view that is empty has nothing to say. */
export function lookedUp(task: Task): Part[] {
  return lookUpsFor(task).flatMap((one) => {
    const { lookUp: name = one.id } = one;
    const failure = failureOf(one);
    const value = failure ? { error: { code: failure.code, message: failure.message } } : viewOf(one);
    return value === "" ? [] : [material("result", name, [one], value)];
  });
}

/** The writes at or beneath these tasks, as they were really made. `before` leaves out those after that event. */
export function writesBy(tasks: readonly Task[], before = Number.POSITIVE_INFINITY): Part[] {
  const writes = distinctWrites(tasks).filter(({ endedSeq = before }) => endedSeq < before);
  const value = writes.map((write) => {
    const receipt =
      write.end?.status === "done" && !isBeneathGuard(write)
        ? write.end.summary && say(write.end.summary)
        : undefined;
    return [write.spec.name, brief(unboundOf(write), ARGUMENTS_LENGTH), ...(receipt ? [receipt] : [])];
  });
  const heading = `Writes already made (${writes.length}), which must not be made again:`;
  return writes.length > 0 ? [material("result", "writes", writes, value, heading)] : [];
}

/** The calls at or beneath these tasks whose arguments a person changed, as they were really made. */
export function editsIn(tasks: readonly Task[]): Json[] {
  return editedUnder(tasks).map((call) =>
    isBeneathGuard(call) && !tasks.includes(call) ? [call.spec.name] : [call.spec.name, unboundOf(call)],
  );
}

export const EDITED =
  "A person changed these calls. They ran with these arguments, and not as first asked. Report only what was really done:";

function brief(value: Json, length: number): Json {
  return textOf(value).length > length ? preview(value, length) : value;
}
