import { isList, isObject, type Json } from "../core/json.js";
import type { PlanTask } from "../core/plan.js";
import { CURRENT, EVERY, parseReference } from "../core/references.js";
import { fits } from "./fit.js";
import { type Findings, placeOf, quote } from "./read.js";
import { itemOf, type Scope, spell } from "./scope.js";
import { fieldNamesOf, fieldOfSchema, type Wanted } from "./types.js";

/** Adds the missing `@` to a reference to a task with the same `each`, where only the current item can be meant. */
export function withCurrent(
  text: string,
  wanted: Wanted,
  place: string,
  scope: Scope,
  { repairs }: Findings,
): string {
  const { source = "", fields = [] } = parseReference(text) ?? {};
  const head = scope.heads.get(source);
  if (head?.each === undefined || head.each !== scope.each) return text;
  const { type, declared } = itemOf(head);
  const [field] = fields;
  const meant =
    field === undefined
      ? !fits(head.type, wanted) && fits(type, wanted)
      : !isListKey(field) && fieldNamesOf([...type, ...declared]).includes(field);
  if (!meant) return text;
  const repaired = spell({ source, fields: [CURRENT, ...fields] });
  repairs.push(`${place}: read ${quote(text)} as ${quote(repaired)}, the result for the same item.`);
  return repaired;
}

function isListKey(field: string): boolean {
  return field === CURRENT || field === EVERY || /^\d+$/.test(field);
}

/** Applies `withCurrent` to every reference in a task's input. */
export function chainInput(task: PlanTask, contract: Wanted, scope: Scope, findings: Findings): PlanTask {
  if (task.each === undefined || task.input === undefined) return task;
  const repair = (part: Json, wanted: Wanted, place: string): Json => {
    if (typeof part === "string") return withCurrent(part, wanted, place, scope, findings);
    const inner = (key: string, value: Json): Json =>
      repair(
        value,
        wanted.flatMap((form) => fieldOfSchema(form, key)),
        `${place}.${key}`,
      );
    if (isList(part)) return part.map((item, index) => inner(String(index), item));
    if (!isObject(part)) return part;
    return Object.fromEntries(Object.entries(part).map(([key, value]) => [key, inner(key, value)]));
  };
  return { ...task, input: repair(task.input, contract, `${placeOf(task)}, input`) };
}
