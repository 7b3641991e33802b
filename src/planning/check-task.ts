import { suggest } from "../core/errors.js";
import type { PlanTask } from "../core/plan.js";
import { parseReference } from "../core/references.js";
import { chainInput } from "./chains.js";
import { checkConditions } from "./conditions.js";
import { type Filled, fillInput, type Wiring } from "./fill.js";
import { fits, templateMisfit } from "./fit.js";
import { type Findings, faultAt, MAX_FAULTS, placeOf, quote } from "./read.js";
import {
  brokenReferences,
  itemOf,
  type Known,
  lookUp,
  referenceTypes,
  type Scope,
  UNKNOWN,
} from "./scope.js";
import { describeType, type Member, typeOfSchema, wantedFields } from "./types.js";
import { nameSources } from "./wiring.js";

export type Members = ReadonlyMap<string, Member>;

const LIST = typeOfSchema({ type: "array" });

/** Checks a task's assignee, list, conditions and input, and gives it back repaired. */
export function checkTask(
  written: PlanTask,
  members: Members,
  outer: Scope,
  wiring: Wiring,
  findings: Findings,
): PlanTask {
  const { faults } = findings;
  const { assignee, each } = written;
  const member = members.get(assignee);
  if (!member && assignee !== "") {
    const advice = suggest(assignee, [...members.keys()]);
    faults.push(`${placeOf(written)}, assignee: there is no member ${quote(assignee)}.${advice}`);
  }
  const scope =
    each === undefined ? outer : { ...outer, each, item: checkEach(written, each, outer, findings) };
  const wanted = typeOfSchema(member?.input);
  const draft = chainInput(checkConditions(written, scope, findings), wanted, scope, findings);
  for (const fault of brokenReferences(draft.input, scope, `${placeOf(draft)}, input`)) {
    if (faults.push(fault) > MAX_FAULTS) return draft;
  }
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
