import { messageOf } from "../core/errors.js";
import { canonical, isList, isObject, type Json, type JsonSchema, toJson } from "../core/json.js";
import type { Plan, PlanTask } from "../core/plan.js";
import { referencesIn } from "../core/references.js";
import { readsDescription } from "../core/spec.js";
import { typeNameOf } from "../schemas/keywords.js";
import { checkTask, type Members } from "./check-task.js";
import { ownWords } from "./constraints.js";
import { wiringOf } from "./fill.js";
import { graphOf, nameCircle } from "./graph.js";
import { breakCircles, linkTask, respellLists } from "./link.js";
import { type Draft, type Findings, MAX_FAULTS, PLAN_TYPES, placeOf, readPlan } from "./read.js";
import { repaired } from "./repair.js";
import { checkReturns } from "./returns.js";
import { type Head, isTask, type Known, type Scope } from "./scope.js";
import { listType, type Member, outputOf, type Type, typeOfSchema, typeOfValue } from "./types.js";

export interface PlanContext {
  readonly members: readonly Member[];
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
  /** The team's look-ups, which references read by name. `data` is the result, once there is one. */
  readonly given?: readonly { readonly name: string; readonly member: Member; readonly data?: Json }[];
  /** Set where a model wrote the plan. Slips that a model repeats when told of them are then repaired. */
  readonly byLead?: true;
  /** All that people have said. Where this is present, a constraint must be quoted from it. */
  readonly said?: readonly string[];
}

export type PlanCheck =
  | { readonly ok: true; readonly plan: Plan; readonly repairs: readonly string[] }
  | { readonly ok: false; readonly faults: readonly string[] };

/** The plan, repaired wherever exactly one repair is possible, or else all that is wrong with it. */
export function checkPlan(given: Json, context: PlanContext): PlanCheck {
  const findings: Findings = { faults: [], repairs: [] };
  const candidate = repairPlan(given, findings);
  const refusal = refusalOf(candidate, context.maxTasks);
  if (refusal || !isObject(candidate)) return { ok: false, faults: [refusal ?? notAPlan(candidate)] };
  const members: Members = new Map(context.members.map((member) => [member.name, member]));
  const { returns, more, ...draft } = readPlan(candidate, findings);
  const mended = draft.tasks.map((task) => repairInput(task, members.get(task.assignee), findings));
  const written = newTasks(mended, context, findings);
  const drafts = respellLists(written, scopeOf(written, members, context), findings);
  const scope = scopeOf(drafts, members, context);
  const tasks = checkTasks(drafts, members, scope, context, findings);
  const plan: Plan = {
    ...draft,
    ...(draft.constraints &&
      context.said && { constraints: ownWords(draft.constraints, context.said, findings) }),
    tasks,
    ...endingOf({ tasks, returns, more }, scope, context, findings),
  };
  const faults = new Set(findings.faults);
  if (faults.size === 0 && tasks.length === 0 && !mayBeEmpty(plan, scope, context)) {
    faults.add("plan, tasks: there is no task left to do. List at least one.");
  }
  if (faults.size === 0) return { ok: true, plan, repairs: findings.repairs };
  const rest = findings.faults.length > MAX_FAULTS ? ["There are more faults. Fix these first."] : [];
  return { ok: false, faults: [...[...faults].slice(0, MAX_FAULTS), ...rest] };
}

/** Gives a plan the repairs that every value gets, and records each. A reference is never JSON, so it stays as it is. */
function repairPlan(plan: Json, { repairs }: Findings): Json {
  return repaired(plan, PLAN_TYPES, (at, repair) => repairs.push(`${["plan", ...at].join(".")}: ${repair}`));
}

function repairInput(task: PlanTask, member: Member | undefined, { repairs }: Findings): PlanTask {
  if (task.input === undefined) return task;
  const input = repaired(task.input, member?.input, (at, repair) =>
    repairs.push(`${placeOf(task)}, ${["input", ...at].join(".")}: ${repair}`),
  );
  return { ...task, input };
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
    if (done && workOf(done) === workOf(task) && !isRetold(task, done, context)) {
      repairs.push(`${placeOf(task)}: dropped, since it has already finished.`);
      return [];
    }
    if (done) faults.push(`${placeOf(task)}, task_id: a finished task has this id. Give new work a new id.`);
    else if (seen.has(task.task_id))
      faults.push(`${placeOf(task)}, task_id: used twice. Give each task its own id.`);
    else if (context.given?.some(({ name }) => name === task.task_id))
      faults.push(`${placeOf(task)}, task_id: a look-up has this name. Use another id.`);
    seen.add(task.task_id);
    return [task];
  });
}

/** For an agent, a changed description makes a different task, even with the same input. */
function isRetold({ assignee, description }: PlanTask, done: PlanTask, { members }: PlanContext): boolean {
  const isTold = members.some((member) => member.name === assignee && readsDescription(member));
  return isTold && description !== undefined && description !== done.description;
}

/** `when` is left out: the task has run, whatever decided that it should. */
function workOf({ assignee, each, where, input }: PlanTask): string {
  return canonical([assignee, each ?? null, where ?? null, input ?? (each === undefined ? {} : "$item")]);
}

function scopeOf(tasks: readonly PlanTask[], members: Members, context: PlanContext): Scope {
  const known = (declared: Type, value?: Json): Known => ({
    type: value === undefined ? declared : typeOfValue(value),
    declared,
  });
  const headOf = ({ assignee, each, optional }: PlanTask, data?: Json): Head => {
    const output = outputOf(members.get(assignee));
    return { ...known(each === undefined ? output : listType(output), data), isTask: true, each, optional };
  };
  const heads = new Map<string, Head>();
  heads.set("input", { ...known(typeOfSchema(context.input), context.request), isTask: false });
  for (const { name, member, data } of context.given ?? []) {
    heads.set(name, { ...known(outputOf(member), data), isTask: false });
  }
  for (const { task, data } of context.finished ?? []) heads.set(task.task_id, headOf(task, data));
  for (const task of tasks) if (!heads.has(task.task_id)) heads.set(task.task_id, headOf(task));
  return { heads };
}

function checkTasks(
  drafts: readonly PlanTask[],
  members: Members,
  scope: Scope,
  { byLead }: PlanContext,
  findings: Findings,
): PlanTask[] {
  const { faults } = findings;
  const step = (change: (task: PlanTask) => PlanTask) => (task: PlanTask) =>
    faults.length > MAX_FAULTS ? task : change(task);
  const listed = drafts.map(step((task) => linkTask(task, scope, findings)));
  const linked = byLead ? breakCircles(listed, findings) : listed;
  const graph = graphOf(linked);
  for (const circle of graph.circles) {
    faults.push(
      circle.length === 2
        ? `task "${circle[0]}" waits for its own result, in a circle. Use "$input" or an earlier task.`
        : `plan, tasks: these wait for each other in a circle: ${nameCircle(circle)}. Remove one dependency or reference.`,
    );
  }
  const wiring = wiringOf(scope, graph);
  const tasks = linked.map(step((task) => checkTask(task, members, scope, wiring, findings)));
  for (const circle of graph.circles.length === 0 ? graphOf(tasks).circles : []) {
    faults.push(
      `plan, tasks: inputs are missing, and their only sources form a circle: ${nameCircle(circle)}. Give one of these tasks its input.`,
    );
  }
  return tasks;
}

/** What follows the tasks: the lead plans again, `returns` gives the answer, or the lead writes it. */
function endingOf(
  { tasks, returns, more }: Draft,
  scope: Scope,
  context: PlanContext,
  { faults, repairs }: Findings,
): Pick<Plan, "returns" | "more"> {
  if (more && tasks.length > 0) {
    if (!context.hasLead)
      faults.push('plan, more: this team has no lead to plan again. Drop "more", or add a lead.');
    if (returns !== undefined) repairs.push('returns: dropped, since "more" says that the lead plans again.');
    return { more };
  }
  if (more) repairs.push("more: dropped, since there is no task whose result the lead could wait for.");
  if (returns === undefined) return {};
  const checked = checkReturns(returns, scope, context.output);
  const [flaw] = checked.faults;
  if (flaw && context.byLead) {
    repairs.push(`${flaw} Dropped returns, so the lead writes the answer.`);
    return {};
  }
  const wayOut = context.hasLead ? " Or leave out returns and write the answer yourself." : "";
  for (const fault of checked.faults) faults.push(fault + wayOut);
  for (const repair of checked.repairs) repairs.push(repair);
  return { returns: checked.returns };
}

/** With nothing to run, the answer must come from the lead or from finished work. */
function mayBeEmpty({ returns }: Plan, scope: Scope, context: PlanContext): boolean {
  if (returns === undefined) return context.hasLead;
  return (
    !isObject(returns) || [...referencesIn(returns)].some(({ reference }) => isTask(reference.source, scope))
  );
}
