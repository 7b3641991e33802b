import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { messageOf } from "../core/errors.js";
import { copy, isObject, type Json, preview, toJson } from "../core/json.js";
import type { Checked } from "../core/model.js";
import { closest, faultsOf, type Issue, mismatch, within } from "./issues.js";
import { valueAt } from "./keywords.js";

export function isStandard(schema: unknown): schema is StandardSchemaV1 {
  // An ArkType schema is a function.
  return (isObject(schema) || typeof schema === "function") && "~standard" in schema;
}

export function exportsJsonSchema(
  schema: StandardSchemaV1,
): schema is StandardSchemaV1 & StandardJSONSchemaV1 {
  return "jsonSchema" in schema["~standard"];
}

export function checkStandard(value: Json, schema: StandardSchemaV1): Checked | Promise<Checked> {
  const settle = (result: StandardSchemaV1.Result<unknown>): Checked =>
    result.issues ? { ok: false, faults: faultsOf(issuesOf(result.issues, value)) } : asJson(result.value);
  const threw = (error: unknown): Checked => ({
    ok: false,
    faults: [`the schema's own code threw: ${messageOf(error)}`],
  });
  try {
    const result = schema["~standard"].validate(copy(value));
    return result instanceof Promise ? result.then(settle, threw) : settle(result);
  } catch (error) {
    return threw(error);
  }
}

function issuesOf(issues: readonly StandardSchemaV1.Issue[], value: Json | undefined): Issue[] {
  return issues.flatMap((issue) => {
    const at = Array.from(issue.path ?? [], (step) => String(typeof step === "object" ? step.key : step));
    const found = valueAt(value, at);
    // Zod says only "Invalid input" of a union, and keeps the reasons in `errors`.
    const branches = "errors" in issue && Array.isArray(issue.errors) ? issue.errors : [];
    if (issue.message === "Invalid input" && branches.length > 0) {
      return within(at, closest(branches.map((branch) => issuesOf(branch, found))));
    }
    return [{ ...reword(issue.message, found), at }];
  });
}

/** Puts Zod's stock messages in the words used for JSON Schemas. An author's own message is kept. */
function reword(message: string, found: Json | undefined): Omit<Issue, "at"> {
  const [, expected, got] =
    /^Invalid (?:input|option): expected (?:one of )?(.+?)(?:, received (\w+))?$/.exec(message) ?? [];
  if (found === undefined)
    return { text: expected ? `missing, expected ${expected}` : `missing. ${message}` };
  if (!expected) return { text: message };
  return {
    ...mismatch(expected, got ?? preview(JSON.stringify(found), 60)),
    tag: !got && !expected.includes("|"),
  };
}

function asJson(value: unknown): Checked {
  const advice = "Keep the schema to JSON, and convert the value inside your own code.";
  try {
    const json = toJson(value, "The schema's result");
    const instance = findInstance(value);
    if (!instance) return { ok: true, value: json };
    const text = `the schema makes this a ${instance.text}, which JSON cannot carry. ${advice}`;
    return { ok: false, faults: faultsOf([{ ...instance, text }]) };
  } catch (error) {
    return { ok: false, faults: [`${messageOf(error)} ${advice}`] };
  }
}

/** JSON would turn a Date into text without a word, and code typed for a Date would then be handed the text. */
function findInstance(value: unknown): Issue | undefined {
  if (typeof value === "function") return { at: [], text: "function" };
  if (typeof value !== "object" || value === null) return undefined;
  const prototype: object | null = Object.getPrototypeOf(value);
  if (!Array.isArray(value) && prototype && Object.getPrototypeOf(prototype)) {
    return { at: [], text: prototype.constructor.name };
  }
  for (const [key, item] of Object.entries(value)) {
    const found = findInstance(item);
    if (found) return { ...found, at: [key, ...found.at] };
  }
  return undefined;
}
