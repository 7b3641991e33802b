import { type Json, type JsonObject, type JsonSchema, type Plan, refuse, team, tool } from "convoke";
import { readData } from "../../checks/data.js";
import { CAPS } from "./caps.js";

// NESTFUL (Basu et al. 2024, Apache-2.0): requests, each with the right graph of tool calls.

export const SETS = ["glaive", "sgd"] as const;
type SetName = (typeof SETS)[number];

type Fields = Record<
  string,
  { type?: string; description?: string; required?: boolean; enum?: Json[]; allowed_values?: Json[] }
>;

interface ToolSpec {
  name: string;
  description: string;
  query_parameters?: Fields;
  parameters?: Fields;
  arguments?: Fields;
  output_parameters: Fields;
}

interface Sample {
  input: string;
  output: { name: string; label?: string; arguments: JsonObject }[];
}

const JSON_TYPES = ["string", "number", "integer", "boolean", "array", "object"];

const nameOf = (name: string): string => name.replace(/[^\w-]/g, "_");

function schemaOf(fields: Fields): JsonSchema {
  const properties = Object.entries(fields).map(([name, field]) => {
    const { type = "", description, enum: choices = field.allowed_values ?? [] } = field;
    const typed = JSON_TYPES.includes(type) && { type };
    return [
      name,
      { ...typed, ...(description && { description }), ...(choices.length > 0 && { enum: choices }) },
    ];
  });
  const required = Object.keys(fields).filter((name) => fields[name]?.required === true);
  return { type: "object", properties: Object.fromEntries(properties), required };
}

/** A team that has all of a set's tools. They are only ever planned with. */
export function teamOf(set: SetName) {
  const specs: ToolSpec[] = JSON.parse(readData("plans", `non-executable-${set}-spec.json`));
  const members = [...new Map(specs.map((spec) => [spec.name, spec])).values()].map((spec) =>
    tool({
      name: nameOf(spec.name),
      description: spec.description,
      effect: "read",
      input: schemaOf(spec.query_parameters ?? spec.parameters ?? spec.arguments ?? {}),
      output: schemaOf(spec.output_parameters),
      run: () => refuse("not-implemented", "The data describes this tool, and has no code for it."),
    }),
  );
  return team({ name: set, lead: { model: "desk", ...CAPS }, members });
}

/** Each request with its graph as a plan, in which `$var1.id$` has become `$var1.id`. */
export function requestsOf(set: SetName): { id: string; text: string; plan: Plan }[] {
  const samples: Sample[] = JSON.parse(readData("plans", `non-executable-${set}-data.json`), (_, part) =>
    typeof part === "string" ? part.replace(/(\$var[^$]*)\$/g, "$1") : part,
  );
  return samples.map(({ input, output }, index) => ({
    id: `${set}-${index}`,
    text: input,
    plan: {
      tasks: output.flatMap(({ name, label, arguments: given }) =>
        label ? { task_id: label, assignee: nameOf(name), input: given } : [],
      ),
      returns: output.find(({ name }) => name === "var_result")?.arguments,
    },
  }));
}
