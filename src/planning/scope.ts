import { suggest } from "../core/errors.js";
import { isObject, type Json } from "../core/json.js";
import { parseReference, type Reference } from "../core/references.js";
import { quote } from "./read.js";
import { ANY, describeType, fieldNamesOf, fieldOf, isUnknown, itemsOf, kindOf, type Type } from "./types.js";

/** What is known of the value behind `$input`, `$item` or a task's id. */
export interface Known {
  /** The value itself where it exists already, and otherwise what its schema says. */
  readonly type: Type;
  /** What its schema says. A field that is here but not in `type` is real, and absent from this run. */
  readonly declared: Type;
}

/** All that a template may refer to. */
export interface Scope {
  /** `input`, and every task. */
  readonly heads: ReadonlyMap<string, Known>;
  readonly item?: Known;
}

export const UNKNOWN: Known = { type: ANY, declared: ANY };

/** What a reference reads, or why it can never read anything. */
export function lookUp({ source, fields }: Reference, scope: Scope): Known | string {
  let known = source === "item" ? scope.item : scope.heads.get(source);
  if (!known) {
    return source === "item"
      ? `only the input of a task with "each" can read "$item". Set "each" to a list, or refer to a task.`
      : `there is no task ${quote(source)}.${suggestTask(source, scope)} For text that starts with "$", write "$$".`;
  }
  for (const [index, field] of fields.entries()) {
    const next: Known = { type: fieldOf(known.type, field), declared: fieldOf(known.declared, field) };
    if (next.type.length === 0 && next.declared.every((form) => isUnknown(form) && !declares(known, field))) {
      return noSuchField(`$${[source, ...fields.slice(0, index)].join(".")}`, field, known);
    }
    known = next;
  }
  return known;
}

function declares(known: Known | undefined, field: string): boolean {
  return fieldNamesOf(known?.declared ?? []).includes(field);
}

export function suggestTask(id: string, scope: Scope): string {
  const ids = [...scope.heads.keys()].filter((head) => head !== "input");
  if (ids.length === 0 || !/\d$/.test(id)) return suggest(id, ids);
  // "t3" is one letter from "t1", and no likelier to mean it than any other task.
  return ` Choose from: ${ids.slice(0, 20).join(", ")}${ids.length > 20 ? ", …" : "."}`;
}

function noSuchField(owner: string, field: string, { type, declared }: Known): string {
  const names = fieldNamesOf([...type, ...declared]);
  const lacks = `${quote(owner)} has no field ${quote(field)}`;
  const alone = /\s/.test(field) ? " A reference must be the whole string, with no text after it." : "";
  if (names.length > 0) return `${lacks}.${alone || suggest(field, names)}`;
  if (type.some((form) => kindOf(form) === "array") && !/^\d+$/.test(field)) {
    return `${lacks}: it is a list. Take one item with ${quote(`${owner}.0.${field}`)}, or set "each" to it.`;
  }
  return `${lacks}: it is ${describeType(type.length > 0 ? type : declared)}. Refer to ${quote(owner)} itself.`;
}

/** What `$item` reads where `each` reads this. */
export function itemOf(list: Known): Known {
  const declared = itemsOf(list.declared).length > 0 ? itemsOf(list.declared) : ANY;
  return { type: itemsOf(list.type).length > 0 ? itemsOf(list.type) : declared, declared };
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
