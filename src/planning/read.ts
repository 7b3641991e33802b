import { suggest } from "../core/errors.js";
import { isList, isObject, type Json, type JsonObject, preview } from "../core/json.js";
import type { Plan, PlanTask } from "../core/plan.js";
import { NAME } from "../core/references.js";
import type { Issue } from "../schemas/issues.js";
import { typeNameOf } from "../schemas/keywords.js";

/** What the stages of a check have found so far. Any fault refuses the plan. */
export interface Findings {
  readonly faults: string[];
  readonly repairs: string[];
}

const PLAN_KEYS = ["goal", "constraints", "tasks", "returns", "more"];
const TASK_KEYS = [
  "task_id",
  "assignee",
  "description",
  "input",
  "depends_on",
  "optional",
  "estimated_steps",
  "each",
  "when",
  "where",
  "answers",
];

/** Faults go back to a model or a person, and neither gains from more. It also bounds the work on a bad plan. */
export const MAX_FAULTS = 100;

/** A plan whose `returns` is still as it was written. */
export type Draft = Omit<Plan, "returns"> & { readonly returns?: Json };

export function quote(text: string): string {
  return JSON.stringify(preview(text, 80));
}

export function placeOf(task: Pick<PlanTask, "task_id">): string {
  return `task ${quote(task.task_id)}`;
}

export function faultAt(place: string, { at, text }: Issue): string {
  return `${[place, ...at].join(".")}: ${text}${/[.?…]$/.test(text) ? "" : "."}`;
}

/**
 * Reads as much of a plan as has the right shape, so that later stages can report their faults too.
 * A task with no id is called by its position, as in `#3`.
 */
export function readPlan(candidate: JsonObject, findings: Findings): Draft {
  const plan = nameNumberedTasks(candidate, findings);
  const read = readerOf(plan, "plan", PLAN_KEYS, findings);
  const goal = read("goal", isText, "text");
  const constraints = read("constraints", isTextList, "a list of sentences");
  const tasks = read("tasks", isList, "a list of tasks", true) ?? [];
  const more = read("more", isBoolean, "true or false");
  const marked = tasks.flatMap((task) =>
    isObject(task) && task.answers === true && isText(task.task_id) ? [task.task_id] : [],
  );
  return {
    ...(goal !== undefined && { goal }),
    ...(constraints && { constraints }),
    tasks: tasks.flatMap((task, index) => readTask(task, `#${index + 1}`, findings) ?? []),
    returns: writtenReturns(plan.returns) ?? writtenReturns(marked),
    ...(more && { more }),
  };
}

/** A list of no ids says nothing, like `null`. */
function writtenReturns(returns: Json | undefined): Json | undefined {
  return isList(returns) && returns.length === 0 ? undefined : (returns ?? undefined);
}

function readTask(task: Json, position: string, findings: Findings): PlanTask | undefined {
  const task_id = isObject(task) && isText(task.task_id) ? task.task_id : position;
  const place = placeOf({ task_id });
  if (!isObject(task)) {
    findings.faults.push(`${place}: expected an object with task_id and assignee, got ${typeNameOf(task)}.`);
    return undefined;
  }
  const read = readerOf(task, place, TASK_KEYS, findings);
  const flaw =
    read("task_id", isText, 'a name such as "t1"', true) === undefined ? undefined : flawOfId(task_id);
  if (flaw) findings.faults.push(`${place}, task_id: ${flaw}`);
  const assignee = read("assignee", isFilled, "a member's name", true) ?? "";
  const description = read("description", isText, "text");
  const input = task.input ?? undefined;
  const depends_on = read("depends_on", isTextList, 'a list of task ids, such as ["t1"]') ?? [];
  const optional = read("optional", isBoolean, "true or false");
  const estimated_steps = read("estimated_steps", isCount, "a whole number");
  const each = read("each", isText, 'a reference to a list, such as "$t1.items"');
  const when = read("when", isText, 'a reference, such as "$t1.eligible"');
  const where = read("where", isText, 'a reference, such as "$item.late"');
  read("answers", isBoolean, "true or false");
  return {
    task_id,
    assignee,
    ...(description !== undefined && { description }),
    ...(input !== undefined && { input }),
    depends_on,
    ...(optional !== undefined && { optional }),
    ...(estimated_steps !== undefined && { estimated_steps }),
    ...(each !== undefined && { each }),
    ...(when !== undefined && { when }),
    ...(where !== undefined && { where }),
  };
}

export function flawOfId(id: string): string | undefined {
  if (id === "input" || id === "item")
    return `"$${id}" already has a meaning in references. Use another name.`;
  if (NAME.test(id)) return undefined;
  return 'must start with a letter or "_", and hold only letters, digits, "_" and "-". Use a name such as "t1".';
}

type Read = <T extends Json>(
  key: string,
  is: (value: Json) => value is T,
  expected: string,
  required?: boolean,
) => T | undefined;

function readerOf(object: JsonObject, place: string, keys: readonly string[], { faults }: Findings): Read {
  for (const key of Object.keys(object)) {
    if (!keys.includes(key)) faults.push(`${place}: unknown key ${quote(key)}.${suggest(key, keys)}`);
  }
  return (key, is, expected, required = false) => {
    // Some providers make a model write every key, with null for those it has no use for.
    const value = object[key] ?? null;
    if (value !== null && is(value)) return value;
    if (value !== null)
      faults.push(`${place}, ${key}: expected ${expected}, got ${preview(JSON.stringify(value), 60)}.`);
    else if (required) faults.push(`${place}, ${key}: missing, expected ${expected}.`);
    return undefined;
  };
}

const isText = (value: Json | undefined): value is string => typeof value === "string";
const isFilled = (value: Json): value is string => isText(value) && value !== "";
export const isTextList = (value: Json): value is readonly string[] => isList(value) && value.every(isText);
const isCount = (value: Json): value is number => Number.isInteger(value) && Number(value) >= 0;
const isBoolean = (value: Json): value is boolean => typeof value === "boolean";

/** Models often number their tasks. Task 1 becomes `t1`, unless that could change what a string means. */
function nameNumberedTasks(plan: JsonObject, { repairs }: Findings): JsonObject {
  if (!isList(plan.tasks)) return plan;
  const keyOf = (id: Json | undefined): string => (typeof id === "number" || isText(id) ? String(id) : "");
  const ids = new Set(plan.tasks.map((task) => (isObject(task) ? keyOf(task.task_id) : "")));
  const numbers = new Set([...ids].filter((id) => /^\d+$/.test(id) && !ids.has(`t${id}`)));
  if (numbers.size === 0) return plan;
  // "$1.id" is text, and would stay text after the renaming. So might "$1" be meant as a price.
  for (const [, number = ""] of JSON.stringify(plan).matchAll(/\$(\d+)(?=["[]|\.[\p{L}_])/gu)) {
    if (numbers.has(number)) return plan;
  }
  const rename = (id: Json = null): Json => (numbers.has(keyOf(id)) ? `t${id}` : id);
  for (const id of numbers) repairs.push(`Renamed task ${id} to "t${id}", since an id must be a name.`);
  const tasks = plan.tasks.map((task) => {
    if (!isObject(task)) return task;
    const needs = isList(task.depends_on) && { depends_on: task.depends_on.map(rename) };
    return { ...task, task_id: rename(task.task_id), ...needs };
  });
  return { ...plan, tasks, returns: isList(plan.returns) ? plan.returns.map(rename) : rename(plan.returns) };
}
