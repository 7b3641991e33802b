import type { Json, JsonObject, JsonSchema } from "../core/json.js";
import { DEFAULT_LIMITS, readsDescription } from "../core/spec.js";
import { choicesOf } from "../schemas/keywords.js";
import {
  isUnknown,
  kindOf,
  type Member,
  type SchemaForm,
  typeOfSchema,
  type Wanted,
  wantedFields,
} from "./types.js";

/** Some providers bill the schema on every planning call. Past either size, inputs are left unconstrained. */
const MAX_VARIANTS = DEFAULT_LIMITS.shortList;
const MAX_VARIANT_CHARACTERS = 16_000;
/** Deeper inputs, and so recursive ones, are left unconstrained. */
const MAX_DEPTH = 4;
/** A grammar spells out each repetition, and llama.cpp refuses one with thousands. */
const MAX_BOUND = 1_000;

/** Not `{ type: "object" }`: clients that close every object would leave a model only `{}` to write. */
const FREE: JsonSchema = {};
const ID: JsonSchema = { $ref: "#/$defs/id" };
const IDS: JsonSchema = { $ref: "#/$defs/ids" };
const REFERENCE: JsonSchema = { $ref: "#/$defs/ref" };
/** Without `$item`, which a small model writes wherever it may. */
const ID_REFERENCE: JsonSchema = { $ref: "#/$defs/result" };
const FIELDS = '([.][^"\\\\.]{0,60}[^"\\\\. ]){0,8}';
const DESCRIPTION: JsonSchema = { type: "string", maxLength: 600 };

export interface PlanSchemaOptions {
  readonly maxTasks: number;
  /** In a replan, the ids of the finished tasks. New tasks are named `t1`, `t2` and so on. */
  readonly finished?: readonly string[];
}

/**
 * Guides a lead's reply; `checkPlan` judges it. A server that turns this into a grammar makes the model
 * write these keys, in this order. Prose is bounded, since a small model loops in it. A member's input is
 * bounded only by its contract: a value cut short by the grammar would pass for a whole one.
 */
export function planSchema(members: readonly Member[], options: PlanSchemaOptions): JsonSchema {
  const sentence = { type: "string", maxLength: 300 };
  const properties = {
    goal: sentence,
    constraints: { type: "array", items: { type: "string", maxLength: 200 }, maxItems: 6 },
    tasks: { type: "array", items: taskSchema(members), ...bound("maxItems", options.maxTasks) },
    returns: ID,
  };
  const ids = ["t[0-9]{1,4}", ...(options.finished ?? []).filter((id) => !/^t\d{1,4}$/.test(id))].join("|");
  const $defs = {
    id: { type: "string", pattern: `^(${ids})$` },
    ids: { type: "array", items: ID, ...bound("maxItems", options.maxTasks) },
    ref: { type: "string", pattern: `^[$](${ids}|input|item)${FIELDS}$` },
    result: { type: "string", pattern: `^[$](${ids}|input)${FIELDS}$` },
  };
  return { ...closed(properties, ["goal", "constraints", "tasks"]), $defs };
}

function taskSchema(members: readonly Member[]): JsonSchema {
  const variants = members.length <= MAX_VARIANTS ? variantsFor(members) : [];
  if (variants.length > 0 && JSON.stringify(variants).length <= MAX_VARIANT_CHARACTERS)
    return either(variants);
  return taskOf(members, { description: DESCRIPTION, each: REFERENCE, input: FREE }, []);
}

/** Members that are given work in the same way share a variant, as all agents with no input schema do. */
function variantsFor(members: readonly Member[]): JsonSchema[] {
  const groups = new Map<string, { alike: Member[]; work: JsonObject; required: string[] }>();
  for (const member of members) {
    const briefed = readsDescription(member);
    const work = { ...(briefed && { description: DESCRIPTION }), each: REFERENCE, input: inputFor(member) };
    const required = [...(briefed ? ["description"] : []), ...(member.input ? ["input"] : [])];
    const key = JSON.stringify([work, required]);
    groups.set(key, { alike: [...(groups.get(key)?.alike ?? []), member], work, required });
  }
  return Array.from(groups.values(), ({ alike, work, required }) => taskOf(alike, work, required));
}

function inputFor(member: Member): JsonSchema {
  // Its description says what to do, so all that it can want besides is data.
  if (!member.input && readsDescription(member)) {
    return either([REFERENCE, { type: "array", items: ID_REFERENCE, maxItems: 4 }]);
  }
  const wanted = typeOfSchema(member.input);
  const form = wantedFields(wanted) && wanted.find((option) => kindOf(option) === "object");
  return form ? literalOf(form, 1) : slotFor(wanted, 1);
}

function taskOf(members: readonly Member[], work: JsonObject, required: readonly string[]): JsonSchema {
  const assignee = { enum: members.map(({ name }) => name) };
  const properties = { task_id: ID, assignee, ...work, depends_on: IDS, optional: { type: "boolean" } };
  return closed(properties, ["task_id", "assignee", ...required]);
}

/** A literal of the wanted type, or a reference. */
function slotFor(wanted: Wanted, depth: number): JsonSchema {
  if (depth > MAX_DEPTH || wanted.some(isUnknown)) return FREE;
  const literals = wanted.map((form) => literalOf(form, depth));
  if (literals.includes(FREE)) return FREE;
  const anyText = literals.some((literal) => literal.type === "string" && literal.maxLength === undefined);
  return either(anyText ? literals : [...literals, REFERENCE]);
}

function literalOf(form: SchemaForm, depth: number): JsonSchema {
  const { schema, root } = form;
  const choices = choicesOf(schema);
  if (choices) return { enum: choices };
  const type = kindOf(form) ?? null;
  if (type === "string") return { type, ...bound("maxLength", schema.maxLength) };
  if (type === "array") {
    const items = schema.prefixItems ? FREE : slotFor(typeOfSchema(schema.items, root), depth + 1);
    return { type, items, ...bound("minItems", schema.minItems), ...bound("maxItems", schema.maxItems) };
  }
  if (type !== "object") return { type };
  if (schema.additionalProperties || schema.patternProperties || !schema.properties) return FREE;
  const fields = wantedFields([form]) ?? [];
  return closed(
    Object.fromEntries(fields.map((field) => [field.name, slotFor(field.type, depth + 1)])),
    fields.filter((field) => field.required).map((field) => field.name),
  );
}

function bound(keyword: string, limit: Json | undefined): JsonObject {
  return typeof limit === "number" && limit <= MAX_BOUND ? { [keyword]: limit } : {};
}

function closed(properties: JsonObject, required: readonly string[]): JsonSchema {
  return { type: "object", properties, required, additionalProperties: false };
}

function either(options: readonly JsonSchema[]): JsonSchema {
  const [only, another] = options;
  return only && !another ? only : { anyOf: options };
}
