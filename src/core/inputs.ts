import { isList, type Json } from "./json.js";
import { sourceIn, stepTask } from "./planned.js";
import { type Resolved, resolve } from "./references.js";
import type { Step } from "./spec.js";
import { readsDescription } from "./spec.js";
import type { GraphTask, Task } from "./state.js";

/** Where a task stands in a flow or a plan. */
export interface Place {
  readonly graph: GraphTask;
  readonly step: Step;
  /** Present for an item of an `each`. */
  readonly item?: Json;
}

/** The children of a review, a panel or a router stand where it does. */
export function placeOf({ parent, step, index }: Task): Place | undefined {
  if (parent?.kind === "review" || parent?.kind === "panel" || parent?.kind === "router")
    return placeOf(parent);
  const graph = parent?.kind === "each" ? parent.parent : parent;
  if (!step || (graph?.kind !== "flow" && graph?.kind !== "plan")) return undefined;
  const item = parent?.kind === "each" && isList(parent.input) ? parent.input[index] : undefined;
  return { graph, step, item };
}

/** What a name stands for at a place, be it the head of a reference or a field that a mapper reads. */
export function sourceAt(place: Place, name: string): Json | undefined {
  return name === "item" ? place.item : sourceIn(place.graph, name);
}

export function resolveAt(place: Place, template: Json): Resolved {
  return resolve(template, (name) => sourceAt(place, name));
}

/** The tasks whose results a task may see. */
export function needsOf({ graph, step }: Place): Task[] {
  return step.needs.flatMap((need) => stepTask(graph, need) ?? []);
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
