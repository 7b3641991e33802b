import { distance } from "fastest-levenshtein";
import { remembered } from "../core/collections/maps.js";
import { isObject, type JsonObject } from "../core/json.js";
import type { PlanTask } from "../core/plan.js";
import { CURRENT } from "../core/references.js";
import type { Graph } from "./graph.js";
import { type Findings, placeOf } from "./read.js";
import { isTask, itemOf, type Scope } from "./scope.js";
import type { Type, WantedField } from "./types.js";
import { type FindSources, indexSources, type Source } from "./wiring.js";

export interface Wiring {
  /** Among the request and the tasks' outputs. */
  readonly findSources: FindSources;
  /** For each list, among the current item's results from the tasks that work on that list. */
  readonly chains: ReadonlyMap<string | undefined, FindSources>;
  /** As it stood before any input was filled in, so that no repair hangs on the order of the tasks. */
  readonly graph: Graph;
}

/** Look-ups are not used as sources: they run before the request is read, so their fields may be about something else. */
export function wiringOf({ heads }: Scope, graph: Graph): Wiring {
  const wholes: [string, Type][] = [];
  const items = new Map<string, [string, Type][]>();
  for (const [name, head] of heads) {
    if (head.isTask || name === "input") wholes.push([name, head.type]);
    if (head.each !== undefined) remembered(items, head.each, () => []).push([name, itemOf(head).type]);
  }
  const chains = new Map([...items].map(([each, chain]) => [each, indexSources(chain, `.${CURRENT}`)]));
  return { findSources: indexSources(wholes), chains, graph };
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

/** Missing fields that were given under another spelling. Most schemas ignore unknown keys, which would lose the value. */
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
  for (const sources of [wiring.chains.get(task.each)?.(field) ?? [], wiring.findSources(field)]) {
    for (const source of sources) {
      if (source.head === task.task_id || wiring.graph.waitsFor(source.head, task.task_id)) continue;
      if (found.push(source) === 3) return found;
    }
  }
  return found;
}
