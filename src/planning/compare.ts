import { canonical, type Json } from "../core/json.js";
import type { PlanTask } from "../core/plan.js";
import { parseReference, referencesIn } from "../core/references.js";
import { readsDescription } from "../core/spec.js";
import { templatesOf } from "./graph.js";
import type { Member } from "./types.js";

/** Whether a replan repeats the unfinished tasks, ids and outside dependencies aside. Order counts: writes follow it. */
export function sameWork(
  before: readonly PlanTask[],
  after: readonly PlanTask[],
  members: readonly Member[],
): boolean {
  const readers = new Set(members.filter(readsDescription).map(({ name }) => name));
  return before.length === after.length && essenceOf(before, readers) === essenceOf(after, readers);
}

/** The tasks as text, with positions for ids. Only `readers` are shown a task's description. */
function essenceOf(tasks: readonly PlanTask[], readers: ReadonlySet<string>): string {
  const positions = new Map(tasks.map((task, index) => [task.task_id, index]));
  const anonymise = (_: string, part: Json): Json => {
    if (typeof part !== "string") return part;
    const reference = parseReference(part);
    return JSON.stringify(
      reference ? [positions.get(reference.source) ?? reference.source, reference.fields] : part,
    );
  };
  const essences = tasks.map((task) => {
    const template = templatesOf({ ...task, input: task.input ?? (task.each === undefined ? {} : "$item") });
    const read = [...referencesIn(template)].map(({ reference }) => reference.source);
    const needs = new Set([...(task.depends_on ?? []), ...read].flatMap((id) => positions.get(id) ?? []));
    return [
      task.assignee,
      readers.has(task.assignee) ? (task.description ?? "") : "",
      task.optional ?? false,
      [task.when, task.where].map((condition) => condition?.startsWith("!") ?? false),
      [...needs].sort((a, b) => a - b),
      JSON.parse(JSON.stringify(template, anonymise)),
    ];
  });
  return canonical(essences);
}
