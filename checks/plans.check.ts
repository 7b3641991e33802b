import { expect, test } from "vitest";
import { checkPlan } from "../src/planning/check.js";
import { jsonSchemaOf } from "../src/schemas/schema.js";
import { readData } from "./data.js";

// NESTFUL (Basu et al. 2024, Apache-2.0): requests, each with a graph of tool calls.

const FILLABLE = "missing argument with one source";
const JSON_TYPES = ["string", "number", "integer", "boolean", "array", "object"];
const parametersOf = (tool) => tool.query_parameters ?? tool.parameters ?? tool.arguments ?? {};
const choicesOf = (field) => field.enum ?? (field.allowed_values?.length ? field.allowed_values : undefined);

function schemaOf(fields, where) {
  const property = (field) => ({
    type: JSON_TYPES.find((type) => type === field.type),
    enum: choicesOf(field),
  });
  const properties = Object.fromEntries(
    Object.entries(fields).map(([name, field]) => [name, property(field)]),
  );
  const required = Object.keys(fields).filter((name) => fields[name].required === true);
  return jsonSchemaOf({ type: "object", properties, required }, "input", where);
}

function memberOf(tool) {
  const [input, output] = [parametersOf(tool), tool.output_parameters].map((fields) =>
    schemaOf(fields, tool.name),
  );
  return { name: tool.name, kind: "tool", description: tool.description, input, output };
}

/** `$var1.id$` becomes `$var1.id`. Dependencies are left for the checker to find. */
function planOf(calls) {
  const convert = (value) =>
    JSON.parse(JSON.stringify(value), (_, part) =>
      typeof part === "string" ? part.replace(/(\$var[^$]*)\$/g, "$1") : part,
    );
  const tasks = calls
    .filter(({ label }) => label)
    .map((call) => ({ task_id: call.label, assignee: call.name, input: convert(call.arguments) }));
  return { tasks, returns: convert(calls.find(({ name }) => name === "var_result")?.arguments ?? null) };
}

const stringsIn = (value) =>
  typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(stringsIn);
const isReference = (value) => typeof value === "string" && value.startsWith("$var");
const kindOf = (type) => (type === "integer" ? "number" : JSON_TYPES.find((known) => known === type));

/** What is wrong with a graph, worked out from the raw data with none of the product's code. */
function defectsOf(calls, tools) {
  const toolOf = (call) => tools.findLast(({ name }) => name === call?.name);
  const labels = calls.flatMap(({ label }) => label ?? []);
  const defects = new Set(new Set(labels).size < labels.length ? ["repeated id"] : []);
  const typeOf = (value) => {
    const [, label, field] = /^\$(var\d+)(?:\.(\w+))?\$$/.exec(value) ?? [];
    if (typeof value !== "string" || !label)
      return isReference(value) ? undefined : Array.isArray(value) ? "array" : typeof value;
    return field
      ? kindOf(toolOf(calls.find((call) => call.label === label))?.output_parameters[field]?.type)
      : "object";
  };
  for (const call of calls) {
    for (const text of stringsIn(call.arguments)) {
      const [whole, label, field] = /\$(var\d+)(?:\.(\w+))?[^$]*\$/.exec(text) ?? [];
      if (!whole) continue;
      const source = calls.find((other) => other.label === label);
      if (whole !== text) defects.add("reference inside text");
      else if (!source || (field && toolOf(source) && !toolOf(source).output_parameters[field]))
        defects.add("dangling reference");
    }
    if (call.label && !toolOf(call)) defects.add("unknown tool");
    for (const [name, field] of Object.entries(parametersOf(toolOf(call) ?? {}))) {
      const value = call.arguments[name];
      if (value === undefined) {
        const before = calls.slice(0, calls.indexOf(call));
        const sources = before.filter((other) => toolOf(other)?.output_parameters[name]);
        if (field.required) defects.add(sources.length === 1 ? FILLABLE : "missing argument");
      } else if (kindOf(field.type) && typeOf(value) && kindOf(field.type) !== typeOf(value)) {
        defects.add("wrong type or value");
      } else if (choicesOf(field) && !isReference(value) && !choicesOf(field).includes(value)) {
        defects.add("wrong type or value");
      }
    }
  }
  return [...defects].sort();
}

const WORDING = {
  "unknown tool": /there is no member/,
  "repeated id": /used twice/,
  "dangling reference": /leads nowhere/,
  "reference inside text": /must be the whole string/,
  "missing argument": /: missing|unknown field/,
  "wrong type or value": /expected .*, got /,
};
const reasonOf = (fault) => Object.keys(WORDING).find((reason) => WORDING[reason].test(fault)) ?? fault;

const graphs = ["glaive", "sgd"].flatMap((set) => {
  const tools = JSON.parse(readData("plans", `non-executable-${set}-spec.json`));
  const context = { members: tools.map(memberOf), hasLead: true, maxTasks: 200 };
  return JSON.parse(readData("plans", `non-executable-${set}-data.json`)).map(({ output }, index) => {
    const checked = checkPlan(planOf(output), context);
    const filled = checked.repairs?.filter((repair) => repair.includes("filled in")) ?? [];
    const reasons = [...new Set(checked.faults?.map(reasonOf))].sort();
    return { name: `${set} ${index}`, defects: defectsOf(output, tools), checked, filled, reasons };
  });
});
const [valid, invalid] = [0, 1].map((bad) =>
  graphs.filter(({ defects }) => Math.sign(defects.length) === bad),
);

test("every valid graph is accepted with its inputs unchanged", () => {
  expect(graphs).toHaveLength(215);
  expect(valid.filter(({ checked, filled }) => !checked.ok || filled.length > 0)).toEqual([]);
});

test("every invalid graph is refused for its own defects, or has its missing argument filled in", () => {
  for (const { name, defects, reasons, filled } of invalid) {
    expect.soft(reasons, name).toEqual(defects.filter((defect) => defect !== FILLABLE));
    if (reasons.length === 0) expect.soft(filled, name).not.toEqual([]);
  }
  const lines = [...Object.keys(WORDING), FILLABLE].map((reason) => {
    const names = invalid.filter(({ defects }) => defects.includes(reason)).map(({ name }) => name);
    return `${reason}: ${names.length} (${names.join(", ")})`;
  });
  const repaired = invalid
    .filter(({ checked }) => checked.ok)
    .map(({ name, filled }) => `${name}: ${filled.join(" ")}`);
  console.log(
    [
      `${valid.length} valid, ${invalid.length} invalid, of which ${repaired.length} repaired`,
      ...lines,
      ...repaired,
    ].join("\n"),
  );
});
