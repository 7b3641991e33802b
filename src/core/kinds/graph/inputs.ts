import type { Json } from "../../json.js";
import {
  follow,
  parseReference,
  type Reference,
  type Resolved,
  resolve,
  withoutNot,
} from "../../references.js";
import { readsDescription } from "../../spec.js";
import { type EachTask, outputOf, type Task } from "../../state.js";
import { sourceIn, sourceTask, stepTask } from "../team/planned.js";
import type { Place } from "./place.js";
import { isOfCurrentItem } from "./steps.js";

/** The `each` steps whose items this step's items follow. */
export function followedAt({ graph, step }: Place): EachTask[] {
  return (
    step.follows?.flatMap((id) => stepTask(graph, id) ?? []).filter((task) => task.kind === "each") ?? []
  );
}

/** The task that did this item in an earlier step of its chain. */
function sameItemIn(place: Place, id: string): Task | undefined {
  return place.position && followedAt(place).find((each) => each.id === id)?.children[place.position.index];
}

/** What a name stands for in a step's function. In a chain, a step's name gives its result for this item. */
export function sourceAt(place: Place, name: string): Json | undefined {
  if (name === "item") return place.item;
  const same = sameItemIn(place, name);
  return same ? outputOf(same) : sourceIn(place.graph, name);
}

/** The task whose result a reference reads, if any, and the fields that it reads of that result. */
export function originAt(place: Place, reference: Reference): { task?: Task; fields: readonly string[] } {
  const { source, fields } = reference;
  const same = isOfCurrentItem(reference) ? sameItemIn(place, source) : undefined;
  return same ? { task: same, fields: fields.slice(1) } : { task: sourceTask(place.graph, source), fields };
}

export function readAt(place: Place, reference: Reference): Json | undefined {
  const { task, fields } = originAt(place, reference);
  return follow(task ? outputOf(task) : sourceAt(place, reference.source), fields, place.position);
}

export function resolveAt(place: Place, template: Json): Resolved {
  return resolve(template, (reference) => readAt(place, reference));
}

/**
 * Whether a condition holds. It never holds on a task with no result. Undefined where "!" meets an unchecked result
 * that lacks the field, which may mean "false" or a misspelt field: a guess could be wrong for every item.
 */
export function holdsAt(place: Place, condition: string): boolean | undefined {
  const reference = parseReference(withoutNot(condition));
  const value = reference && readAt(place, reference);
  if (!reference || !condition.startsWith("!")) return Boolean(value);
  if (value !== undefined) return !value;
  if (originAt(place, reference).task?.end?.status === "skipped") return false;
  return wasChecked(place, reference) || undefined;
}

/** Whether the plan's check could tell that the reference names a real field. */
function wasChecked(place: Place, reference: Reference): boolean {
  const { graph, step } = place;
  const list = reference.source === "item" && typeof step.each === "string" && parseReference(step.each);
  if (list) return wasChecked(place, list);
  return (
    graph.kind === "plan" &&
    (reference.source === "input" || originAt(place, reference).task?.spec.output !== undefined)
  );
}

/** The tasks whose results a task may see. Of an earlier step in its chain, an item sees only itself. */
export function needsOf(place: Place): Task[] {
  return place.step.needs.flatMap((need) => sameItemIn(place, need) ?? stepTask(place.graph, need) ?? []);
}

/** The template that a step's input comes from where no function gives it. */
export function templateOf(task: Task, { graph, step, item }: Place): Json {
  if (step.input !== undefined) return step.input;
  if (item !== undefined) return "$item";
  if (graph.kind === "plan") {
    if (!readsDescription(task.spec) || task.spec.input) return {};
    // A router chooses by the words that it is given.
    if (task.spec.kind === "router") return step.description ?? "$input";
    return step.description === undefined ? "$input" : null;
  }
  if (step.needs.length < 2) return `$${step.needs[0] ?? "input"}`;
  return Object.fromEntries(step.needs.map((need) => [need, `$${need}`]));
}
