import { distance } from "fastest-levenshtein";
import { isObject, type Json, type JsonObject } from "../core/json.js";
import type { Plan, PlanTask } from "../core/plan.js";
import { parseReference, referencesIn } from "../core/references.js";
import { fits } from "./fit.js";
import type { Graph } from "./graph.js";
import { type Findings, placeOf, quote } from "./read.js";
import { type Scope, suggestTask } from "./scope.js";
import { typeOfSchema, type WantedField } from "./types.js";
import { type FindSources, indexSources, type Source } from "./wiring.js";

const NULL = typeOfSchema({ type: "null" });

/** Puts `depends_on` and `each` in their proper spelling, and adds the dependencies that references imply. */
export function linkTask(draft: PlanTask, scope: Scope, findings: Findings): PlanTask {
  const place = placeOf(draft);
  const task =
    draft.each === undefined
      ? draft
      : { ...draft, each: withDollar(draft.each, `${place}, each`, scope, findings) };
  const needs = new Set<string>();
  for (const written of task.depends_on ?? []) {
    const id = parseReference(written)?.source ?? written;
    if (id === "input") {
      findings.repairs.push(
        `${place}: dropped ${quote(written)} from depends_on, since the request is always there.`,
      );
    } else if (scope.heads.has(id)) {
      if (id !== written)
        findings.repairs.push(`${place}, depends_on: read ${quote(written)} as ${quote(id)}.`);
      needs.add(id);
    } else {
      findings.faults.push(`${place}, depends_on: there is no task ${quote(id)}.${suggestTask(id, scope)}`);
    }
  }
  for (const { reference, text } of referencesIn([task.each ?? null, task.input ?? null])) {
    if (!isTask(reference.source, scope) || needs.has(reference.source)) continue;
    needs.add(reference.source);
    findings.repairs.push(
      `${place}: added ${quote(reference.source)} to depends_on, since it reads ${quote(text)}.`,
    );
  }
  return { ...task, depends_on: [...needs] };
}

export function isTask(id: string, scope: Scope): boolean {
  return id !== "input" && scope.heads.has(id);
}

/** Where only a reference makes sense, `t1.items` can only mean `$t1.items`. */
function withDollar(text: string, place: string, scope: Scope, { repairs }: Findings): string {
  const reference = parseReference(`$${text}`);
  const meant =
    reference && (isTask(reference.source, scope) || (reference.source === "input" && text !== "input"));
  if (meant) repairs.push(`${place}: read ${quote(text)} as ${quote(`$${text}`)}.`);
  return meant ? `$${text}` : text;
}

/** A task is named bare where it is the whole answer, and with `$` where it is a field of it. */
export function respellReturns(returns: Plan["returns"], scope: Scope, findings: Findings): Plan["returns"] {
  if (typeof returns === "string") {
    if (!returns.startsWith("$") || !isTask(returns.slice(1), scope)) return returns;
    findings.repairs.push(`returns: read ${quote(returns)} as ${quote(returns.slice(1))}.`);
    return returns.slice(1);
  }
  const respell = ([name, value]: [string, Json]): [string, Json] => [
    name,
    typeof value === "string" ? withDollar(value, `returns.${name}`, scope, findings) : value,
  ];
  return returns && Object.fromEntries(Object.entries(returns).map(respell));
}

export interface Wiring {
  /** Among the request and the tasks' outputs. */
  readonly findSources: FindSources;
  /** As it stood before any input was filled in, so that no repair hangs on the order of the tasks. */
  readonly graph: Graph;
}

export interface Filled {
  readonly task: PlanTask;
  /** For each field that is still missing, some of the sources that could have filled it. */
  readonly rivals: ReadonlyMap<string, readonly Source[]>;
}

/** Gives each missing required input its one possible source, if there is exactly one. */
export function fillInput(
  task: PlanTask,
  fields: readonly WantedField[],
  scope: Scope,
  wiring: Wiring,
  findings: Findings,
): Filled {
  const rivals = new Map<string, readonly Source[]>();
  const written = task.input ?? {};
  if (!isObject(written)) return { task, rivals };
  const input = new Map(Object.entries(written));
  const needs = new Set(task.depends_on);
  const misspelt = misspeltFields(task, written, fields, findings);
  for (const field of fields) {
    const place = `${placeOf(task)}, input.${field.name}`;
    if (!field.required && input.get(field.name) === null && !fits(NULL, field.type)) {
      input.delete(field.name);
      findings.repairs.push(`${place}: left out, since it is optional and cannot be null.`);
    }
    if (!field.required || input.has(field.name) || misspelt.has(field.name)) continue;
    const sources = possibleSources(task, field, scope, wiring);
    const [only] = sources;
    if (!only || sources.length > 1) {
      rivals.set(field.name, sources);
      continue;
    }
    input.set(field.name, only.reference);
    if (isTask(only.head, scope)) needs.add(only.head);
    findings.repairs.push(`${place}: filled in with "${only.reference}", its only possible source.`);
  }
  return { task: { ...task, input: Object.fromEntries(input), depends_on: [...needs] }, rivals };
}

/**
 * The fields that were left out under one spelling and given under another. Most schemas ignore a key
 * that they do not know, so the value would be lost, or replaced by a repair.
 */
function misspeltFields(
  task: PlanTask,
  input: JsonObject,
  fields: readonly WantedField[],
  { faults }: Findings,
): Set<string> {
  const names = new Set(fields.map((field) => field.name));
  const unused = [...names].filter((name) => !Object.hasOwn(input, name));
  const misspelt = new Set<string>();
  for (const key of Object.keys(input).filter((name) => !names.has(name))) {
    const meant = unused.find((name) => distance(letters(key), letters(name)) <= name.length / 4);
    if (meant === undefined) continue;
    misspelt.add(meant);
    faults.push(`${placeOf(task)}, input.${key}: unknown field. Did you mean "${meant}"?`);
  }
  return misspelt;
}

function letters(name: string): string {
  return name.toLowerCase().replace(/[-_ ]/g, "");
}

/** Stops at three: enough to know that there is no single source, and to show the choice. */
function possibleSources(task: PlanTask, field: WantedField, scope: Scope, wiring: Wiring): Source[] {
  const found = scope.item ? [...indexSources([["item", scope.item.type]])(field)] : [];
  for (const source of wiring.findSources(field)) {
    if (source.head === task.task_id || wiring.graph.waitsFor(source.head, task.task_id)) continue;
    if (found.push(source) === 3) break;
  }
  return found;
}
