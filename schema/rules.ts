/** Turns the rules that options are checked by into JSON Schema, draft 7, which editors know best. */
import type { JsonSchema } from "../src/core/json.js";
import * as is from "../src/define/options.js";

/** What stands in YAML for a value that only code can give. */
const NAMED = new Map<is.Rule["test"], JsonSchema>([
  [is.func.test, { type: "string", description: "The name of a function that the module exports." }],
  [is.runnable.test, { type: "string", description: "The name of a tool, agent, flow, team or the like." }],
]);

const SCHEMA: JsonSchema = {
  type: ["object", "string"],
  description: "A JSON Schema, or the name of a schema that the module exports.",
};

const TEXT: JsonSchema = {
  type: "string",
  description: "Text, or the name of a function that the module exports.",
};

/** Rules that are used in many places, and written once. */
const SHARED = {
  duration: is.duration,
  limits: is.limits,
  ask: is.askOptions,
  name: is.name,
  label: is.label,
};

export const DEFINITIONS = Object.fromEntries(
  Object.entries(SHARED).map(([name, rule]) => [name, spelledOut(rule, name)]),
);

/** `own` gives the keys that YAML adds, or that no rule describes in full. */
export function mapping(rules: is.Rules, own: Record<string, JsonSchema> = {}): JsonSchema {
  const described = Object.entries(rules).map(([key, rule]) => [
    key,
    own[key] ?? (rule.names === "schema" ? SCHEMA : rule.names === "text" ? TEXT : schemaOf(rule, key)),
  ]);
  const required = Object.keys(rules).filter((key) => rules[key]?.required);
  return {
    type: "object",
    properties: { ...Object.fromEntries(described), ...own },
    ...(required.length > 0 && { required }),
    additionalProperties: false,
  };
}

export function byName(each: JsonSchema): JsonSchema {
  return { type: "object", additionalProperties: each };
}

export function schemaOf(rule: is.Rule, key: string): JsonSchema {
  const shared = Object.entries(SHARED).find(([, { expects }]) => expects === rule.expects)?.[0];
  return shared ? { $ref: `#/definitions/${shared}` } : (NAMED.get(rule.test) ?? spelledOut(rule, key));
}

function spelledOut({ choices, fields, items, values, schema, expects }: is.Rule, key: string): JsonSchema {
  if (choices) return { anyOf: choices.map((choice) => schemaOf(choice, key)) };
  if (fields) return mapping(fields);
  if (items) return { type: "array", items: schemaOf(items, key) };
  if (values) return { type: "object", additionalProperties: schemaOf(values, key) };
  if (!schema) throw new Error(`The rule for "${key}" has no "schema".`);
  const isPlain = schema.enum || [is.text, is.flag, is.anything].some((one) => one.expects === expects);
  return isPlain ? schema : { ...schema, description: `Takes ${expects}.` };
}
