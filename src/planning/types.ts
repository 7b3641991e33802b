import { remembered } from "../core/collections/maps.js";
import { isList, isObject, type Json, type JsonSchema, preview } from "../core/json.js";
import type { Contract } from "../core/spec.js";
import { describeSchema } from "../schemas/describe.js";
import {
  choicesOf,
  followRef,
  listOf,
  mapSchema,
  propertiesOf,
  requiredOf,
  typeNameOf,
  typeNamesOf,
  valueAt,
  without,
} from "../schemas/keywords.js";

export type Member = Contract & { readonly kind: string };

/** The forms that a value may take, as known before the run. Equal types are one object, so results can be memoised. */
export type Type = readonly Form[];

export type Form =
  SchemaForm | { readonly is: "value"; readonly value: Json } | { readonly is: "list"; readonly item: Type };

/** At its top, the schema has at most one `type`, and no reference, union or intersection. */
export interface SchemaForm {
  readonly is: "schema";
  readonly schema: JsonSchema;
  readonly root: JsonSchema;
}

/** What a contract asks for. */
export type Wanted = readonly SchemaForm[];

export const ANY: Wanted = [{ is: "schema", schema: {}, root: {} }];
const PROSE: JsonSchema = { type: "string" };
/** Intersections of unions multiply. Past this many forms, a type counts as unknown. */
const MAX_FORMS = 256;

const bySchema = new WeakMap<JsonSchema, WeakMap<JsonSchema, Wanted>>();

export function typeOfSchema(schema: Json | undefined, root = schema): Wanted {
  if (schema === false) return [];
  if (!isObject(schema) || !isObject(root)) return ANY;
  const known = remembered(bySchema, root, () => new WeakMap());
  return remembered(known, schema, () => formsOf(schema, root));
}

function formsOf(schema: JsonSchema, root: JsonSchema): Wanted {
  return alternatives(schema, root, []).flatMap((flat) => {
    const names = typeNamesOf(flat);
    const split = names.length > 0 ? names.map((type) => ({ ...flat, type })) : [flat];
    return split.map((one): SchemaForm => ({ is: "schema", schema: one, root }));
  });
}

function alternatives(
  schema: Json | undefined,
  root: JsonSchema,
  above: readonly JsonSchema[],
): JsonSchema[] {
  if (schema === false) return [];
  if (!isObject(schema) || above.includes(schema)) return [{}];
  const expand = (part: Json | undefined): JsonSchema[] => alternatives(part, root, [...above, schema]);
  const demands = [
    ...(typeof schema.$ref === "string" ? [expand(followRef(schema.$ref, root))] : []),
    ...listOf(schema.allOf).map(expand),
    ...[schema.anyOf, schema.oneOf].flatMap((union) => (union ? [listOf(union).flatMap(expand)] : [])),
  ];
  const own = without(schema, "$ref", "allOf", "anyOf", "oneOf", "$id", "$anchor", "$defs", "definitions");
  if (demands.reduce((count, options) => count * options.length, 1) > MAX_FORMS) return [{}];
  return demands.reduce((found, options) => found.flatMap((a) => options.map((b) => merge(a, b))), [own]);
}

/** Where both set a keyword only one is kept, so the result errs towards allowing too much. */
function merge(a: JsonSchema, b: JsonSchema): JsonSchema {
  const merged: Record<string, Json> = { ...a, ...b };
  if (a.required && b.required)
    merged.required = [...new Set([...listOf(a.required), ...listOf(b.required)])];
  if (a.properties && b.properties) {
    const later = Object.entries(propertiesOf(b)).map(([name, field]) => {
      const earlier = valueAt(a, ["properties", name]);
      return [name, earlier === undefined ? field : { allOf: [earlier, field] }];
    });
    merged.properties = { ...propertiesOf(a), ...Object.fromEntries(later) };
  }
  return merged;
}

export function typeOfValue(value: Json): Type {
  return [{ is: "value", value }];
}

/** An agent with no output schema answers in plain text. */
export function outputOf(member: Member | undefined): Type {
  return typeOfSchema(member?.output ?? (member?.kind === "agent" ? PROSE : undefined));
}

/** Whether this is the reply of an agent that has no output schema. */
export function isReply(form: Form): boolean {
  return form.is === "schema" && form.root === PROSE;
}

export function listType(item: Type): Type {
  return [{ is: "list", item }];
}

/**
 * What may be given as a team's answer. Its schema describes the answer once validated, when Zod has
 * dropped the fields that it does not know. Before that, such fields are no fault.
 */
export function answerType(output: JsonSchema | undefined): Wanted {
  const open = (part: JsonSchema): JsonSchema =>
    part.additionalProperties === false ? without(part, "additionalProperties") : part;
  return typeOfSchema(output && mapSchema(output, open));
}

/** The name of the form's JSON type, or undefined where it could be any. */
export function kindOf(form: Form): string | undefined {
  if (form.is === "value") return typeNameOf(form.value);
  return form.is === "list" ? "array" : typeNamesOf(form.schema)[0];
}

/** The JSON types of its values, with a whole number counted as a number. */
export function kindsOf(form: Form): (string | undefined)[] {
  return choicesIn(form)?.map(typeNameOf) ?? [kindOf(form)?.replace("integer", "number")];
}

export function choicesIn(form: Form): readonly Json[] | undefined {
  return form.is === "schema" ? choicesOf(form.schema) : undefined;
}

export function isUnknown(form: Form): boolean {
  return form.is === "schema" && kindOf(form) === undefined && !choicesOf(form.schema);
}

const ITEMS = Symbol("items");
const parts = new WeakMap<Type, Map<string | typeof ITEMS, Type>>();

function partOf(type: Type, key: string | typeof ITEMS, read: (form: Form) => Type): Type {
  const known = remembered(parts, type, () => new Map());
  return remembered(known, key, () => type.flatMap(read));
}

/** The type of a field or an index. Empty where no value of this type has it. */
export function fieldOf(type: Type, key: string): Type {
  return partOf(type, key, (form) => {
    if (form.is === "schema") return fieldOfSchema(form, key);
    if (form.is === "list") return /^\d+$/.test(key) ? form.item : [];
    const value = valueAt(form.value, [key]);
    return value === undefined ? [] : typeOfValue(value);
  });
}

/** A schema that lists its fields is taken to list them all, unless it says that there may be more. */
export function fieldOfSchema(form: SchemaForm, key: string): Wanted {
  const { schema, root } = form;
  if (isUnknown(form)) return ANY;
  if (schema.type === "array") {
    return /^\d+$/.test(key) ? typeOfSchema(valueAt(schema.prefixItems, [key]) ?? schema.items, root) : [];
  }
  if (schema.type !== "object") return [];
  const declared = valueAt(schema.properties, [key]);
  if (declared !== undefined) return typeOfSchema(declared, root);
  if (schema.patternProperties) return ANY;
  const others = schema.additionalProperties ?? (!schema.properties || listOf(schema.required).includes(key));
  return typeOfSchema(others, root);
}

/** The type of a list's items. Empty where it is no list, or is known to hold nothing. */
export function itemsOf(type: Type): Type {
  return partOf(type, ITEMS, (form) => {
    if (form.is === "list") return form.item;
    if (form.is === "value") return isList(form.value) ? form.value.flatMap(typeOfValue) : [];
    if (form.schema.type !== "array") return isUnknown(form) ? ANY : [];
    const { prefixItems, items = true } = form.schema;
    return [...listOf(prefixItems), items].flatMap((item) => typeOfSchema(item, form.root));
  });
}

/** Whether every value of this type has the field. */
export function requiresField(type: Type, key: string): boolean {
  return type.every((form) => form.is === "schema" && listOf(form.schema.required).includes(key));
}

/** The fields that a type is known by name to have. */
export function fieldNamesOf(type: Type): string[] {
  const names = type.flatMap((form) => {
    if (form.is === "schema") return Object.keys(propertiesOf(form.schema));
    return form.is === "value" && isObject(form.value) ? Object.keys(form.value) : [];
  });
  return [...new Set(names)];
}

export interface WantedField {
  readonly name: string;
  readonly type: Wanted;
  readonly required: boolean;
}

/** The fields of a contract that asks for one sort of object. Undefined for any other contract. */
export function wantedFields(wanted: Wanted): readonly WantedField[] | undefined {
  const [form, another] = wanted.filter((option) => kindOf(option) !== "null");
  if (!form || another || kindOf(form) !== "object") return undefined;
  const required = new Set(requiredOf(form.schema));
  const names = new Set([...Object.keys(propertiesOf(form.schema)), ...required]);
  return [...names].map((name) => ({ name, type: fieldOfSchema(form, name), required: required.has(name) }));
}

/** A type in a few words, for a fault. */
export function describeType(type: Type): string {
  const words = type.slice(0, 10).map((form) => {
    if (form.is === "list") return `a list of ${describeType(form.item)}`;
    if (form.is === "value") return typeNameOf(form.value);
    return describeSchema(without(form.schema, "description"), form.root);
  });
  return preview([...new Set(words)].join("|") || "nothing", 120);
}
