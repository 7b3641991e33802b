import { canonical, isList, type Json } from "../core/json.js";
import { EVERY, parseReference, referencesIn, resolve } from "../core/references.js";
import { closest, type Issue, mismatch, within } from "../schemas/issues.js";
import { checkJson, missingField, unknownField } from "../schemas/json-schema.js";
import { listOf, propertiesOf, requiredOf, typeNameOf } from "../schemas/keywords.js";
import {
  ANY,
  choicesIn,
  describeType,
  type Form,
  fieldOf,
  fieldOfSchema,
  isUnknown,
  itemsOf,
  kindOf,
  kindsOf,
  type SchemaForm,
  type Type,
  typeOfSchema,
  type Wanted,
} from "./types.js";

const verdicts = new WeakMap<Form, WeakMap<SchemaForm, readonly Issue[]>>();

/**
 * Why no value of one type can be what is wanted. Empty where one might be, which the run then checks.
 * Meeting only in null or in the empty list does not count as fitting.
 */
export function misfit(type: Type, wanted: Wanted): readonly Issue[] {
  const substantial = (form: Form): boolean => form.is !== "schema" || kindOf(form) !== "null";
  const counted = type.some(substantial) ? substantial : () => true;
  let first: readonly Issue[] | undefined;
  for (const form of type) {
    if (!counted(form)) continue;
    const issues = closest(wanted.map((option) => rememberedMisfit(form, option)));
    if (issues.length === 0) return [];
    first ??= issues;
  }
  return first ?? [];
}

export function fits(type: Type, wanted: Wanted): boolean {
  return misfit(type, wanted).length === 0;
}

function rememberedMisfit(form: Form, wanted: SchemaForm): readonly Issue[] {
  const known = verdicts.get(form) ?? new WeakMap<SchemaForm, readonly Issue[]>();
  const earlier = known.get(wanted);
  if (earlier) return earlier;
  // A pair of recursive types that comes up again, while it is being compared, is assumed to fit.
  verdicts.set(form, known.set(wanted, []));
  const issues = formMisfit(form, wanted);
  known.set(wanted, issues);
  return issues;
}

function formMisfit(form: Form, wanted: SchemaForm): readonly Issue[] {
  if (isUnknown(form) || isUnknown(wanted)) return [];
  if (form.is === "value") return checkJson(form.value, wanted.schema, wanted.root).issues;
  if (!kindsMeet(form, wanted)) return [mismatch(describeType([wanted]), describeType([form]))];
  if (kindOf(wanted) === "array" && !wanted.schema.prefixItems) {
    return within(["0"], misfit(itemsOf([form]), typeOfSchema(wanted.schema.items, wanted.root)));
  }
  return form.is === "schema" && form.schema.type === "object" ? objectMisfit(form, wanted) : [];
}

function kindsMeet(form: Form, wanted: SchemaForm): boolean {
  const [given, allowed] = [choicesIn(form), choicesIn(wanted)];
  if (given && allowed) {
    const texts = new Set(allowed.map(canonical));
    return given.some((choice) => texts.has(canonical(choice)));
  }
  const wantedKinds = new Set(kindsOf(wanted));
  return kindsOf(form).some((kind) => wantedKinds.has(kind));
}

function objectMisfit(form: SchemaForm, wanted: SchemaForm): Issue[] {
  const required = new Set(requiredOf(wanted.schema));
  // A field that both sides may omit proves nothing.
  const certain = new Set([...required, ...listOf(form.schema.required).map(String)]);
  return [...certain].flatMap((name) => {
    const given = fieldOf([form], name);
    if (given.length === 0) return [missingField(name, wanted.schema, wanted.root)];
    return fieldIssues(wanted, name, (field) => misfit(given, field));
  });
}

function fieldIssues(wanted: SchemaForm, key: string, check: (field: Wanted) => readonly Issue[]): Issue[] {
  const field = fieldOfSchema(wanted, key);
  if (field.length > 0) return within([key], check(field));
  if (wanted.schema.type === "array") return [{ at: [key], text: "one item too many" }];
  const refused =
    wanted.schema.additionalProperties === false || Object.hasOwn(propertiesOf(wanted.schema), key);
  return refused ? [unknownField(key, wanted.schema)] : [];
}

/** The type of what a reference reads. Empty where it is known to read nothing in this run. */
export type TypeOfReference = (text: string) => Type;

/** How literals and references, once filled in, would fail to be what is wanted. */
export function templateMisfit(template: Json, wanted: Wanted, typeOf: TypeOfReference): readonly Issue[] {
  if (wanted === ANY) return [];
  if (referencesIn(template).next().done) {
    const value = resolve(template, () => undefined).value ?? null;
    return closest(wanted.map((form) => checkJson(value, form.schema, form.root).issues));
  }
  if (typeof template === "string") return referenceMisfit(template, wanted, typeOf);
  return closest(wanted.map((form) => containerMisfit(template, form, typeOf)));
}

function referenceMisfit(text: string, wanted: Wanted, typeOf: TypeOfReference): Issue[] {
  const type = typeOf(text);
  if (type.length === 0) return [{ at: [], text: `"${text}" has no value in this run` }];
  const issues = misfit(type, wanted);
  if (issues.length === 0) return [];
  const oneOfMany =
    type.every((form) => kindOf(form) === "array") && itemsOf(type).length > 0 && fits(itemsOf(type), wanted);
  const first = text.includes(EVERY) ? "" : `. Only if the first is meant, write "${text}.0"`;
  const advice = oneOfMany ? `. To work on every item, set "each" to it and read "$item"${first}` : "";
  return issues.map((issue) => {
    const where = issue.at.length > 0 ? ` at ${issue.at.join(".")}` : "";
    return { at: [], text: `"${text}" does not fit${where}: ${issue.text}${advice}` };
  });
}

function containerMisfit(template: Json, wanted: SchemaForm, typeOf: TypeOfReference): Issue[] {
  const kind = typeNameOf(template);
  if (kindOf(wanted) === undefined) return [];
  if (kindOf(wanted) !== kind) return [mismatch(describeType([wanted]), kind)];
  const given = new Map(Object.entries(template ?? {}));
  const required = new Set(isList(template) ? given.keys() : requiredOf(wanted.schema));
  const isLeftOut = (key: string, part: Json): boolean =>
    !required.has(key) && typeof part === "string" && !!parseReference(part) && typeOf(part).length === 0;
  return [
    ...[...required]
      .filter((key) => !given.has(key))
      .map((key) => missingField(key, wanted.schema, wanted.root)),
    ...[...given].flatMap(([key, part]) =>
      isLeftOut(key, part) ? [] : fieldIssues(wanted, key, (field) => templateMisfit(part, field, typeOf)),
    ),
    ...(isList(template) ? lengthMisfit(template.length, wanted) : []),
  ];
}

function lengthMisfit(length: number, { schema }: SchemaForm): Issue[] {
  if (length < Number(schema.minItems)) return [{ at: [], text: `needs at least ${schema.minItems} items` }];
  return length > Number(schema.maxItems) ? [{ at: [], text: `takes at most ${schema.maxItems} items` }] : [];
}
