import { messageOf, suggest } from "../core/errors.js";
import { canonical, isList, isObject, type Json, type JsonSchema, toJson } from "../core/json.js";
import type { Plan, PlanTask } from "../core/plan.js";
import { parseReference, referencesIn } from "../core/references.js";
import type { Contract } from "../core/spec.js";
import type { Issue } from "../schemas/issues.js";
import { typeNameOf } from "../schemas/keywords.js";
import { fits, type TypeOfReference, templateMisfit } from "./fit.js";
import { graphOf, nameCircle } from "./graph.js";
import { type Findings, placeOf, quote, readPlan } from "./read.js";
import { type Filled, fillInput, isTask, linkTask, respellReturns, type Wiring } from "./repair.js";
import { brokenReferences, itemOf, type Known, lookUp, type Scope, suggestTask, UNKNOWN } from "./scope.js";
import {
  ANY,
  answerType,
  describeType,
  type Member,
  outputOf,
  type Type,
  typeOfSchema,
  typeOfValue,
  wantedFields,
} from "./types.js";
import { indexSources, nameSources } from "./wiring.js";

export interface PlanContext {
  readonly members: readonly (Contract & { readonly kind: string })[];
  /** The team's input schema. */
  readonly input?: JsonSchema;
  /** The request itself, where it is known. References to `$input` are then checked exactly. */
  readonly request?: Json;
  /** The team's output schema. */
  readonly output?: JsonSchema;
  readonly hasLead: boolean;
  readonly maxTasks: number;
  /** Finished tasks of earlier plans, which a replan may read and depend on by id. */
  readonly finished?: readonly { readonly task: PlanTask; readonly data: Json }[];
}

export type PlanCheck =
  | { readonly ok: true; readonly plan: Plan; readonly repairs: readonly string[] }
  | { readonly ok: false; readonly faults: readonly string[] };

type Members = ReadonlyMap<string, Member>;

/** Faults go back to a model or a person, and neither gains from more. It also bounds the work on a bad plan. */
const MAX_FAULTS = 100;
const LIST = typeOfSchema({ type: "array" });

/** The plan, repaired wherever exactly one repair is possible, or else all that is wrong with it. */
export function checkPlan(candidate: Json, context: PlanContext): PlanCheck {
  const refusal = refusalOf(candidate, context.maxTasks);
  if (refusal || !isObject(candidate)) return { ok: false, faults: [refusal ?? notAPlan(candidate)] };
  const findings: Findings = { faults: [], repairs: [] };
  const members: Members = new Map(context.members.map((member) => [member.name, member]));
  const { returns: written, ...draft } = readPlan(candidate, findings);
  const drafts = newTasks(draft.tasks, context, findings);
  const scope = scopeOf(drafts, members, context);
  const tasks = checkTasks(drafts, members, scope, findings);
  const returns = respellReturns(written, scope, findings);
  const plan: Plan = { ...draft, tasks, ...(returns !== undefined && { returns }) };
  const faults = new Set([...findings.faults, ...returnsFaults(plan, scope, context)]);
  if (faults.size === 0 && drafts.length === 0 && !mayBeEmpty(plan, scope, context)) {
    faults.add("plan, tasks: there is no task left to do. List at least one.");
  }
  if (faults.size === 0) return { ok: true, plan, repairs: findings.repairs };
  const more =
    findings.faults.length > MAX_FAULTS || faults.size > MAX_FAULTS
      ? ["There are more faults. Fix these first."]
      : [];
  return { ok: false, faults: [...[...faults].slice(0, MAX_FAULTS), ...more] };
}

function notAPlan(candidate: Json): string {
  return `plan: expected an object such as {"tasks": […]}, got ${typeNameOf(candidate)}.`;
}

/** The limits, which are checked before anything walks the plan. */
function refusalOf(candidate: Json, maxTasks: number): string | undefined {
  const count = isObject(candidate) && isList(candidate.tasks) ? candidate.tasks.length : 0;
  if (count > maxTasks) {
    return `plan, tasks: ${count} tasks are over the limit of ${maxTasks}. Use "each" for repeated work, or raise limits.planTasks.`;
  }
  try {
    toJson(candidate, "The plan");
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** The tasks still to do, each with `$item` as its input if it has `each` and no other. */
function newTasks(
  drafts: readonly PlanTask[],
  context: PlanContext,
  { faults, repairs }: Findings,
): PlanTask[] {
  const finished = new Map(context.finished?.map(({ task }) => [task.task_id, task]));
  const seen = new Set<string>();
  return drafts.flatMap((draft) => {
    const task = draft.each !== undefined && draft.input === undefined ? { ...draft, input: "$item" } : draft;
    const done = finished.get(task.task_id);
    if (done && workOf(done) === workOf(task)) {
      repairs.push(`${placeOf(task)}: dropped, since it has already finished.`);
      return [];
    }
    if (done) faults.push(`${placeOf(task)}, task_id: a finished task has this id. Give new work a new id.`);
    else if (seen.has(task.task_id))
      faults.push(`${placeOf(task)}, task_id: used twice. Give each task its own id.`);
    seen.add(task.task_id);
    return [task];
  });
}

function workOf({ assignee, each, input }: PlanTask): string {
  return canonical([assignee, each ?? null, input ?? (each === undefined ? {} : "$item")]);
}

function scopeOf(tasks: readonly PlanTask[], members: Members, context: PlanContext): Scope {
  const known = (declared: Type, value?: Json): Known => ({
    type: value === undefined ? declared : typeOfValue(value),
    declared,
  });
  const resultOf = (task: PlanTask): Type => {
    const item = outputOf(members.get(task.assignee));
    return task.each === undefined ? item : [{ is: "list", item }];
  };
  const heads = new Map([["input", known(typeOfSchema(context.input), context.request)]]);
  for (const { task, data } of context.finished ?? []) heads.set(task.task_id, known(resultOf(task), data));
  for (const task of tasks) {
    if (!heads.has(task.task_id)) heads.set(task.task_id, known(resultOf(task)));
  }
  return { heads };
}

function checkTasks(
  drafts: readonly PlanTask[],
  members: Members,
  scope: Scope,
  findings: Findings,
): PlanTask[] {
  const { faults } = findings;
  const step = (change: (task: PlanTask) => PlanTask) => (task: PlanTask) =>
    faults.length > MAX_FAULTS ? task : change(task);
  const linked = drafts.map(step((task) => linkTask(task, scope, findings)));
  const graph = graphOf(linked);
  for (const circle of graph.circles) {
    faults.push(
      circle.length === 2
        ? `task "${circle[0]}" waits for its own result, in a circle. Use "$input" or an earlier task.`
        : `plan, tasks: these wait for each other in a circle: ${nameCircle(circle)}. Remove one dependency or reference.`,
    );
  }
  const findSources = indexSources([...scope.heads].map(([head, { type }]) => [head, type] as const));
  const tasks = linked.map(step((task) => checkTask(task, members, scope, { findSources, graph }, findings)));
  for (const circle of graph.circles.length === 0 ? graphOf(tasks).circles : []) {
    faults.push(
      `plan, tasks: inputs are missing, and their only sources form a circle: ${nameCircle(circle)}. Give one of these tasks its input.`,
    );
  }
  return tasks;
}

function checkTask(
  draft: PlanTask,
  members: Members,
  outer: Scope,
  wiring: Wiring,
  findings: Findings,
): PlanTask {
  const { faults } = findings;
  const member = members.get(draft.assignee);
  if (!member && draft.assignee !== "") {
    const advice = suggest(draft.assignee, [...members.keys()]);
    faults.push(`${placeOf(draft)}, assignee: there is no member ${quote(draft.assignee)}.${advice}`);
  }
  const scope =
    draft.each === undefined ? outer : { ...outer, item: checkEach(draft, draft.each, outer, findings) };
  for (const fault of brokenReferences(draft.input, scope, `${placeOf(draft)}, input`)) {
    if (faults.push(fault) > MAX_FAULTS) return draft;
  }
  const wanted = typeOfSchema(member?.input);
  const fields = wantedFields(wanted);
  const filled: Filled = fields
    ? fillInput(draft, fields, scope, wiring, findings)
    : { task: draft, rivals: new Map() };
  const { task } = filled;
  const issues = templateMisfit(task.input ?? null, wanted, referenceTypes(scope, task.optional));
  if (task.input === undefined && issues.length > 0) {
    faults.push(
      `${placeOf(task)}, input: missing, expected ${describeType(wanted)}. Give a value or a reference.`,
    );
    return task;
  }
  for (const issue of issues) {
    const rivals = issue.at.length === 1 ? filled.rivals.get(issue.at.join()) : undefined;
    const advice = rivals?.length ? ` Say which: ${nameSources(rivals)}.` : " Give a value or a reference.";
    faults.push(faultAt(`${placeOf(task)}, input`, issue) + (rivals ? advice : ""));
  }
  return task;
}

/** Checks that `each` reads a list, and gives what `$item` then reads. */
function checkEach(task: PlanTask, each: string, scope: Scope, { faults }: Findings): Known {
  const place = `${placeOf(task)}, each`;
  const reference = parseReference(each);
  if (!reference) {
    faults.push(`${place}: expected a reference to a list, such as "$t1.items", got ${quote(each)}.`);
    return UNKNOWN;
  }
  faults.push(...brokenReferences(each, scope, place));
  const list = lookUp(reference, scope);
  if (typeof list === "string") return UNKNOWN;
  if (list.type.length === 0 && !task.optional) {
    faults.push(`${place}: ${quote(each)} has no value in this run. Drop the task, or make it optional.`);
  } else if (!fits(list.type, LIST)) {
    faults.push(
      `${place}: ${quote(each)} is ${describeType(list.type)}, not a list. Refer to a list, or drop "each".`,
    );
  }
  return itemOf(list);
}

/** A broken reference is reported once, where it is found, and from then on fits anything. */
function referenceTypes(scope: Scope, optional = false): TypeOfReference {
  return (text) => {
    const reference = parseReference(text);
    const known = reference && lookUp(reference, scope);
    if (typeof known !== "object") return ANY;
    // An optional task that lacks its input is skipped, which is no fault of the plan.
    return optional && known.type.length === 0 ? ANY : known.type;
  };
}

function faultAt(place: string, { at, text }: Issue): string {
  return `${[place, ...at].join(".")}: ${text}${/[.?…]$/.test(text) ? "" : "."}`;
}

function* returnsFaults({ returns }: Plan, scope: Scope, context: PlanContext): Generator<string> {
  if (returns === undefined) return;
  if (typeof returns === "string" && !isTask(returns, scope)) {
    const advice = returns.includes(".")
      ? ' Name a whole task, or build the answer as {"field": "$task.field"}.'
      : suggestTask(returns, scope);
    yield `returns: there is no task ${quote(returns)}.${advice}`;
    return;
  }
  const template = typeof returns === "string" ? `$${returns}` : returns;
  if (typeof returns !== "string") yield* brokenReferences(template, scope, "returns");
  const wayOut = context.hasLead ? ", or leave out returns and write the answer yourself" : "";
  for (const issue of templateMisfit(template, answerType(context.output), referenceTypes(scope))) {
    yield `${faultAt("returns", issue)} Return what the team's output asks for${wayOut}.`;
  }
}

/** With nothing to run, the answer must come from the lead or from finished work. */
function mayBeEmpty({ returns }: Plan, scope: Scope, context: PlanContext): boolean {
  if (returns === undefined) return context.hasLead;
  return (
    typeof returns === "string" ||
    [...referencesIn(returns)].some(({ reference }) => isTask(reference.source, scope))
  );
}
