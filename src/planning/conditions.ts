import type { PlanTask } from "../core/plan.js";
import { CURRENT, parseReference, withoutNot } from "../core/references.js";
import { withCurrent } from "./chains.js";
import { mapCondition } from "./link.js";
import { type Findings, placeOf, quote } from "./read.js";
import { lookUp, type Scope } from "./scope.js";
import { ANY, choicesIn, describeType, type Form, isReply, isUnknown, kindOf } from "./types.js";

const INSTEAD =
  'Refer to a field that is true or false, such as one from a member that judges it, or set "more": true and decide once the results are in.';

/** Checks `when` and `where`. A `when` that asks about the item can only mean `where`, if there is none yet. */
export function checkConditions(draft: PlanTask, scope: Scope, findings: Findings): PlanTask {
  const place = placeOf(draft);
  const chained = (condition: string, key: string): string =>
    mapCondition(condition, (text) => withCurrent(text, ANY, `${place}, ${key}`, scope, findings));
  let { when, where, ...task } = draft;
  if (where !== undefined) where = chained(where, "where");
  else if (when !== undefined && task.each !== undefined) {
    when = chained(when, "when");
    if (readsItem(when)) {
      findings.repairs.push(`${place}: read "when" as "where", since ${quote(when)} is about one item.`);
      [when, where] = [undefined, when];
    }
  }
  const flaws = {
    when: when !== undefined && flawOf(when, { heads: scope.heads }),
    where:
      where !== undefined &&
      (task.each === undefined
        ? 'it chooses among the items of "each". Set "each" to a list, or use "when" for the whole task.'
        : flawOf(where, scope)),
  };
  for (const [key, flaw] of Object.entries(flaws))
    if (flaw) findings.faults.push(`${place}, ${key}: ${flaw}`);
  return { ...task, ...(when !== undefined && { when }), ...(where !== undefined && { where }) };
}

function readsItem(condition: string): boolean {
  const reference = parseReference(withoutNot(condition));
  return reference !== undefined && (reference.source === "item" || reference.fields.includes(CURRENT));
}

function flawOf(condition: string, scope: Scope): string | undefined {
  const text = withoutNot(condition);
  const reference = parseReference(text);
  const expression = `${quote(condition)} is not a reference, and a plan cannot compare or calculate. ${INSTEAD}`;
  // "$t1.total > 5" parses as a reference, with a strange field that an unknown type would let through.
  if (!reference || /[<>=!&|()]/.test(text)) return expression;
  const known = lookUp(reference, scope);
  if (/\s/.test(text) && (typeof known === "string" || known.type.some(isUnknown))) return expression;
  if (typeof known === "string") return `${quote(text)} leads nowhere: ${known}`;
  const type = known.declared.some(isUnknown) ? known.type : known.declared;
  // A condition may test whether an optional value is present. For a reply or an `each`, that is unlikely to be meant.
  const mayAskIfThere = known.optional && !type.some((form) => isReply(form) || form.is === "list");
  if (mayAskIfThere || type.length === 0 || !type.every(isAlwaysTruthy)) return undefined;
  const what = type.every(isReply) ? "a reply in words" : describeType(type);
  return `${quote(text)} is ${what}, which always counts as true. ${INSTEAD}`;
}

/** An agent's "No" is as truthy as its "Yes", and "skip" as "remind". */
function isAlwaysTruthy(form: Form): boolean {
  const choices = choicesIn(form);
  if (choices) return choices.every((choice) => Boolean(choice) && choice !== true);
  return kindOf(form) === "array" || kindOf(form) === "object" || isReply(form);
}
