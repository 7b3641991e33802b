import { remembered } from "../core/collections/maps.js";
import type { PlanTask } from "../core/plan.js";
import { parseReference, referencesIn, withoutNot } from "../core/references.js";
import { circleLabels, templatesOf } from "./graph.js";
import { type Findings, placeOf, quote } from "./read.js";
import { isTask, type Scope, spell, suggestTask, UNKNOWN } from "./scope.js";

/** Where only a reference makes sense, `t1.items` can only mean `$t1.items`. */
export function withDollar(text: string, place: string, scope: Scope, { repairs }: Findings): string {
  const { source = "", fields = [] } = parseReference(`$${text}`) ?? {};
  const isHead = scope.heads.has(source) || (source === "item" && scope.item !== undefined);
  // The bare word "input", or a look-up's name, is as likely to be text.
  if (!isTask(source, scope) && !(isHead && fields.length > 0)) return text;
  repairs.push(`${place}: read ${quote(text)} as ${quote(`$${text}`)}.`);
  return `$${text}`;
}

/** Changes the reference in a condition, and keeps its "!". */
export function mapCondition(condition: string, change: (reference: string) => string): string {
  return (condition.startsWith("!") ? "!" : "") + change(withoutNot(condition));
}

/** Gives each list one spelling, the first that was used, because a chain is found by comparing `each` as text. */
export function respellLists(tasks: readonly PlanTask[], scope: Scope, findings: Findings): PlanTask[] {
  const spellings = new Map<string, string>();
  const firstSpelling = (each: string): string => {
    const reference = parseReference(each);
    return remembered(spellings, reference ? spell(reference) : each, () => each);
  };
  // Finished tasks come first among the heads, and their spelling cannot change.
  for (const { each } of scope.heads.values()) if (each !== undefined) firstSpelling(each);
  return tasks.map((task) => {
    if (task.each === undefined) return task;
    const place = `${placeOf(task)}, each`;
    const written = withDollar(task.each, place, scope, findings);
    const each = firstSpelling(written);
    if (each !== written) findings.repairs.push(`${place}: read ${quote(written)} as ${quote(each)}.`);
    return { ...task, each };
  });
}

/** Puts `depends_on` and conditions in their proper spelling, and adds the dependencies that references imply. */
export function linkTask(draft: PlanTask, scope: Scope, findings: Findings): PlanTask {
  const place = placeOf(draft);
  const inner = draft.each === undefined ? scope : { ...scope, item: UNKNOWN };
  const respell = (condition: string, key: string): string =>
    mapCondition(condition, (text) => withDollar(text, `${place}, ${key}`, inner, findings));
  const task = {
    ...draft,
    ...(draft.when && { when: respell(draft.when, "when") }),
    ...(draft.where && { where: respell(draft.where, "where") }),
  };
  const needs = new Set<string>();
  for (const written of task.depends_on ?? []) {
    const id = parseReference(written)?.source ?? written;
    if (isTask(id, scope)) {
      if (id !== written)
        findings.repairs.push(`${place}, depends_on: read ${quote(written)} as ${quote(id)}.`);
      needs.add(id);
    } else if (scope.heads.has(id)) {
      const what = id === "input" ? "the request" : "a look-up";
      findings.repairs.push(
        `${place}: dropped ${quote(written)} from depends_on, since ${what} is always there.`,
      );
    } else {
      findings.faults.push(`${place}, depends_on: there is no task ${quote(id)}.${suggestTask(id, scope)}`);
    }
  }
  for (const { reference, text } of referencesIn(templatesOf(task))) {
    if (!isTask(reference.source, scope) || needs.has(reference.source)) continue;
    needs.add(reference.source);
    findings.repairs.push(
      `${place}: added ${quote(reference.source)} to depends_on, since it reads ${quote(text)}.`,
    );
  }
  return { ...task, depends_on: [...needs] };
}

/** Small models list a task's own id, or the next one's, in `depends_on`. Such a cycle goes unless a reference needs it. */
export function breakCircles(tasks: readonly PlanTask[], { repairs }: Findings): PlanTask[] {
  const labels = circleLabels(tasks);
  const earlier = new Set<string>();
  return tasks.map((task) => {
    const read = new Set(Array.from(referencesIn(templatesOf(task)), ({ reference }) => reference.source));
    const depends_on = task.depends_on?.filter((id) => {
      if (earlier.has(id) || read.has(id) || labels.get(id) !== labels.get(task.task_id)) return true;
      repairs.push(
        `${placeOf(task)}: dropped ${quote(id)} from depends_on, since the task would wait for itself.`,
      );
      return false;
    });
    earlier.add(task.task_id);
    return { ...task, depends_on };
  });
}
