import { suggest } from "../core/errors.js";
import { isObject, type Json } from "../core/json.js";
import { CURRENT, EVERY, parseReference, type Reference } from "../core/references.js";
import type { TypeOfReference } from "./fit.js";
import { quote } from "./read.js";
import {
  ANY,
  describeType,
  fieldNamesOf,
  fieldOf,
  isUnknown,
  itemsOf,
  kindOf,
  listType,
  requiresField,
  type Type,
} from "./types.js";

/** What is known of the value behind a reference. */
export interface Known {
  /** The value itself where it exists already, and otherwise what its schema says. */
  readonly type: Type;
  /** What its schema says. A field that is here but not in `type` is real, and absent from this run. */
  readonly declared: Type;
  /** Whether some run could lack it, as with an optional field or the result of an optional task. */
  readonly optional?: boolean;
}

/** What a reference starts from. */
export interface Head extends Known {
  /** False for the request and for look-ups, which are there before any task starts. */
  readonly isTask: boolean;
  /** The task's `each`. */
  readonly each?: string;
}

/** All that a template may refer to. */
export interface Scope {
  /** `input`, every look-up and every task. */
  readonly heads: ReadonlyMap<string, Head>;
  /** In the `input` and `where` of a task with `each`: that reference, and what `$item` reads. */
  readonly each?: string;
  readonly item?: Known;
}

export const UNKNOWN: Known = { type: ANY, declared: ANY };

const ONLY_WITH_EACH = 'only the "input" or "where" of a task with "each" can read';

export function isTask(id: string, scope: Scope): boolean {
  return scope.heads.get(id)?.isTask ?? false;
}

export function spell({ source, fields }: Reference): string {
  return `$${[source, ...fields].join(".")}`;
}

/** What a reference reads, or why it can never read anything. */
export function lookUp({ source, fields }: Reference, scope: Scope): Known | string {
  let known = source === "item" ? scope.item : scope.heads.get(source);
  if (!known) {
    return source === "item"
      ? `${ONLY_WITH_EACH} "$item". Set "each" to a list, or refer to a task.`
      : `there is no task ${quote(source)}.${suggestTask(source, scope)} For text that starts with "$", write "$$".`;
  }
  let lists = 0;
  for (const [index, field] of fields.entries()) {
    const ownEach = index === 0 ? scope.heads.get(source)?.each : undefined;
    if ((field === EVERY || field === CURRENT) && holdsList(known)) {
      const flaw = field === CURRENT && flawOfCurrent(source, ownEach, scope);
      if (flaw) return flaw;
      if (field === EVERY) lists++;
      known = itemOf(known);
      continue;
    }
    const next: Known = {
      type: fieldOf(known.type, field),
      declared: fieldOf(known.declared, field),
      optional: known.optional || !requiresField(known.declared, field),
    };
    if (next.type.length === 0 && next.declared.every((form) => isUnknown(form) && !declares(known, field))) {
      return noSuchField(spell({ source, fields: fields.slice(0, index) }), field, known, ownEach);
    }
    known = next;
  }
  for (; lists > 0; lists--) {
    known = { type: known.type.length > 0 ? listType(known.type) : [], declared: listType(known.declared) };
  }
  return known;
}

function holdsList({ type, declared }: Known): boolean {
  return (type.length > 0 ? type : declared).some((form) => kindOf(form) === "array");
}

/** The results of an `each` over another list are in another order, and would be paired with the wrong items. */
function flawOfCurrent(source: string, ownEach: string | undefined, scope: Scope): string | undefined {
  if (scope.each === undefined) return `${ONLY_WITH_EACH} "${CURRENT}". For every item, write "${EVERY}".`;
  if (ownEach === undefined || ownEach === scope.each) return undefined;
  return `task ${quote(source)} works on another list. Give this task the same "each", ${quote(ownEach)}.`;
}

function declares(known: Known | undefined, field: string): boolean {
  return fieldNamesOf(known?.declared ?? []).includes(field);
}

export function suggestTask(id: string, scope: Scope): string {
  const ids = [...scope.heads.keys()].filter((head) => isTask(head, scope));
  if (ids.length === 0 || !/\d$/.test(id)) return suggest(id, ids);
  // "t3" is one letter from every other id, so no near miss is suggested.
  return ` Choose from: ${ids.slice(0, 20).join(", ")}${ids.length > 20 ? ", …" : "."}`;
}

function noSuchField(owner: string, field: string, { type, declared }: Known, ownEach?: string): string {
  const names = fieldNamesOf([...type, ...declared]);
  const lacks = `${quote(owner)} has no field ${quote(field)}`;
  const alone = /\s/.test(field) ? " A reference must be the whole string, with no text after it." : "";
  if (names.length > 0) return `${lacks}.${alone || suggest(field, names)}`;
  if (type.some((form) => kindOf(form) === "array") && !/^\d+$/.test(field)) {
    const [each, one] = ownEach === undefined ? [owner, "$item"] : [ownEach, `${owner}.${CURRENT}`];
    return `${lacks}: it is a list. Write ${quote(`${owner}.${EVERY}.${field}`)} for that field of every item, or ${quote(`${one}.${field}`)} in a task whose "each" is ${quote(each)}.`;
  }
  return `${lacks}: it is ${describeType(type.length > 0 ? type : declared)}. Refer to ${quote(owner)} itself.`;
}

/** What `$item` reads where `each` reads this. */
export function itemOf(list: Known): Known {
  const declared = itemsOf(list.declared).length > 0 ? itemsOf(list.declared) : ANY;
  return { type: itemsOf(list.type).length > 0 ? itemsOf(list.type) : declared, declared };
}

/** A broken reference is reported once, where it is found, and from then on fits anything. */
export function referenceTypes(scope: Scope, optional = false): TypeOfReference {
  return (text) => {
    const reference = parseReference(text);
    const known = reference && lookUp(reference, scope);
    if (typeof known !== "object") return ANY;
    // An optional task that lacks its input is skipped, which is no fault of the plan.
    return optional && known.type.length === 0 ? ANY : known.type;
  };
}

/** Each string in a template that is meant as a reference and would not work as one. */
export function* brokenReferences(
  template: Json | undefined,
  scope: Scope,
  place: string,
): Generator<string> {
  if (typeof template === "string") {
    const flaw = flawOfText(template, scope);
    if (flaw) yield `${place}: ${flaw}`;
  } else if (isObject(template) || Array.isArray(template)) {
    for (const [key, part] of Object.entries(template))
      yield* brokenReferences(part, scope, `${place}.${key}`);
  }
}

/** `$t1`, `${t1` or `{{t1`. The inner group is for scripts that put no space after a name. */
const MENTION = /(?:(?<!\$)\$\{?|\{\{\s*)(([\w-]*)[\p{L}\p{N}_-]*)/gu;

function flawOfText(text: string, scope: Scope): string | undefined {
  if (text.startsWith("$$")) return undefined;
  const reference = parseReference(text);
  // "$t1.a + $t2.b" reads as one reference with a strange field.
  if (reference && !reference.fields.some((field) => field.includes("$", 1))) {
    const found = lookUp(reference, scope);
    return typeof found === "string" ? `${quote(text)} leads nowhere: ${found}` : undefined;
  }
  for (const [, ...names] of text.matchAll(MENTION)) {
    const name = names.find((head) => scope.heads.has(head) || (head === "item" && scope.item));
    if (name) {
      return `${quote(text)} would not be filled in: a reference must be the whole string, as in "$${name}.field". Pass it as a value of its own.`;
    }
  }
  return reference && `${quote(text)} is not a reference. For text that starts with "$", write "$$".`;
}
