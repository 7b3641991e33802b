import { suggest } from "../core/errors.js";
import { isList, isObject, type Json, type JsonObject, type JsonSchema, preview } from "../core/json.js";
import type { Plan, PlanTask } from "../core/plan.js";
import { NAME } from "../core/references.js";
import type { Issue } from "../schemas/issues.js";
import { typeNameOf } from "../schemas/keywords.js";

/** What the stages of a check have found so far. Any fault refuses the plan. */
export interface Findings {
  readonly faults: string[];
  readonly repairs: string[];
}

/** What one key of a plan or of a task may hold. */
interface Key<Value extends Json> {
  readonly is: (value: Json) => value is Value;
  readonly expected: string;
  /** Its JSON type, where that is not text. Text that spells such a value is repaired. */
  readonly type?: string;
  readonly required?: true;
  readonly flaw?: (text: string) => string | undefined;
}

type Keys = Readonly<Record<string, Key<Json>>>;
type Values<Of extends Keys> = { [Name in keyof Of]?: Of[Name] extends Key<infer Value> ? Value : never };

const isText = (value: Json | undefined): value is string => typeof value === "string";
const isFilled = (value: Json): value is string => isText(value) && value !== "";
export const isTextList = (value: Json): value is readonly string[] => isList(value) && value.every(isText);
const isCount = (value: Json): value is number => Number.isInteger(value) && Number(value) >= 0;
const isBoolean = (value: Json): value is boolean => typeof value === "boolean";

const FLAG = { is: isBoolean, expected: "true or false", type: "boolean" };
const ANYTHING = { is: (_: Json): _ is Json => true, expected: "any value" };

const PLAN_KEYS = {
  goal: { is: isText, expected: "text" },
  constraints: { is: isTextList, expected: "a list of sentences", type: "array" },
  tasks: { is: isList, expected: "a list of tasks", type: "array", required: true },
  returns: ANYTHING,
  more: FLAG,
} satisfies Keys;

const TASK_KEYS = {
  task_id: { is: isText, expected: 'a name such as "t1"', required: true, flaw: flawOfId },
  assignee: { is: isFilled, expected: "a member's name", required: true },
  description: { is: isText, expected: "text" },
  input: ANYTHING,
  depends_on: { is: isTextList, expected: 'a list of task ids, such as ["t1"]', type: "array" },
  optional: FLAG,
  estimated_steps: { is: isCount, expected: "a whole number", type: "integer" },
  each: { is: isText, expected: 'a reference to a list, such as "$t1.items"' },
  when: { is: isText, expected: 'a reference, such as "$t1.eligible"' },
  where: { is: isText, expected: 'a reference, such as "$item.late"' },
  answers: FLAG,
} satisfies Keys;

/** For repairs. Null is allowed, since it is read as a key that is left out. */
function typesOf(keys: Keys): Record<string, JsonSchema> {
  const typed = Object.entries(keys).flatMap(([name, { type }]) =>
    type ? [[name, { type: [type, "null"] }]] : [],
  );
  return Object.fromEntries(typed);
}

const TASKS = { type: ["array", "null"], items: { properties: typesOf(TASK_KEYS) } };
export const PLAN_TYPES: JsonSchema = { properties: { ...typesOf(PLAN_KEYS), tasks: TASKS } };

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

/** Reads the well-formed parts of a plan, so that later stages report their faults too. A task with no id is `#3`. */
export function readPlan(candidate: JsonObject, findings: Findings): Draft {
  const plan = nameNumberedTasks(candidate, findings);
  const { tasks = [], returns, more, ...preamble } = readKeys(plan, "plan", PLAN_KEYS, findings);
  const marked = tasks.flatMap((task) =>
    isObject(task) && task.answers === true && isText(task.task_id) ? [task.task_id] : [],
  );
  return {
    ...preamble,
    tasks: tasks.flatMap((task, index) => readTask(task, `#${index + 1}`, findings) ?? []),
    returns: writtenReturns(returns) ?? writtenReturns(marked),
    ...(more && { more }),
  };
}

/** A list of no ids says nothing, like `null`. */
function writtenReturns(returns: Json | undefined): Json | undefined {
  return isList(returns) && returns.length === 0 ? undefined : returns;
}

function readTask(task: Json, position: string, findings: Findings): PlanTask | undefined {
  const task_id = isObject(task) && isText(task.task_id) ? task.task_id : position;
  const place = placeOf({ task_id });
  if (!isObject(task)) {
    findings.faults.push(`${place}: expected an object with task_id and assignee, got ${typeNameOf(task)}.`);
    return undefined;
  }
  const { description, input, answers: _, ...rest } = readKeys(task, place, TASK_KEYS, findings);
  const brief = { ...(description !== undefined && { description }), ...(input !== undefined && { input }) };
  return { task_id, assignee: "", ...brief, depends_on: [], ...rest };
}

export function flawOfId(id: string): string | undefined {
  if (id === "input" || id === "item")
    return `"$${id}" already has a meaning in references. Use another name.`;
  if (NAME.test(id)) return undefined;
  return 'must start with a letter or "_", and hold only letters, digits, "_" and "-". Use a name such as "t1".';
}

/** The keys that hold what they should, in the order of `keys`. */
function readKeys<Of extends Keys>(
  object: JsonObject,
  place: string,
  keys: Of,
  findings: Findings,
): Values<Of>;
function readKeys(object: JsonObject, place: string, keys: Keys, { faults }: Findings): Values<Keys> {
  for (const name of Object.keys(object)) {
    if (!Object.hasOwn(keys, name))
      faults.push(`${place}: unknown key ${quote(name)}.${suggest(name, Object.keys(keys))}`);
  }
  const values: Record<string, Json> = {};
  for (const [name, { is, expected, required, flaw }] of Object.entries(keys)) {
    // Some providers make a model write every key, with null for those it has no use for.
    const value = object[name] ?? null;
    let fault: string | undefined;
    if (value === null) fault = required && `missing, expected ${expected}.`;
    else if (!is(value)) fault = `expected ${expected}, got ${preview(JSON.stringify(value), 60)}.`;
    else {
      values[name] = value;
      fault = flaw?.(String(value));
    }
    if (fault) faults.push(`${place}, ${name}: ${fault}`);
  }
  return values;
}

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
