import type { StandardSchemaV1 } from "@standard-schema/spec";
import { messageOf } from "../core/errors.js";
import { copy, isObject, type Json, preview, toJson } from "../core/json.js";
import type { Checked } from "../core/model.js";
import { isLongNumber } from "../core/outside-json.js";
import { closest, faultsOf, type Issue, mismatch, tooManyDigits, within } from "./issues.js";
import { valueAt } from "./keywords.js";

export function isStandard(schema: unknown): schema is StandardSchemaV1 {
  // An ArkType schema is a function.
  return (isObject(schema) || typeof schema === "function") && "~standard" in schema;
}

export function checkStandard(value: Json, schema: StandardSchemaV1): Checked | Promise<Checked> {
  const settle = (result: StandardSchemaV1.Result<unknown>): Checked =>
    result.issues
      ? { ok: false, faults: faultsOf(issuesOf(result.issues, value)) }
      : asJson(result.value, value);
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

/** In the words of Zod, Valibot and ArkType. */
const WANTS_NUMBER = /(?:expected|must be an?) (?:number|int)/i;

function issuesOf(issues: readonly StandardSchemaV1.Issue[], value: Json | undefined): Issue[] {
  return issues.flatMap((issue) => {
    const at = Array.from(issue.path ?? [], (step) => String(typeof step === "object" ? step.key : step));
    const found = valueAt(value, at);
    if (typeof found === "string" && isLongNumber(found) && WANTS_NUMBER.test(issue.message))
      return [tooManyDigits(found, at)];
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

const KEEP_TO_JSON = "Keep the schema to JSON, and convert the value inside your own code.";

function asJson(value: unknown, given: Json): Checked {
  try {
    const json = toJson(value, "The schema's result");
    const changed = findChange(value, given);
    return changed ? { ok: false, faults: faultsOf([changed]) } : { ok: true, value: json };
  } catch (error) {
    return { ok: false, faults: [`${messageOf(error)} ${KEEP_TO_JSON}`] };
  }
}

/**
 * What a schema's own code made of `given` that must not pass. JSON would turn a Date into text, which code typed
 * for a Date would then be handed. And a coercion rounds a long id, though it may round a fraction: that was asked for.
 */
function findChange(value: unknown, given: Json | undefined): Issue | undefined {
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && typeof given === "string")
    return isLongNumber(given.trim()) ? tooManyDigits(given, []) : undefined;
  if (typeof value !== "object" || value === null) return undefined;
  const prototype: object | null = Object.getPrototypeOf(value);
  if (!Array.isArray(value) && prototype && Object.getPrototypeOf(prototype)) {
    const kind = prototype.constructor.name;
    return { at: [], text: `the schema makes this a ${kind}, which JSON cannot carry. ${KEEP_TO_JSON}` };
  }
  for (const [key, item] of Object.entries(value)) {
    const found = findChange(item, valueAt(given, [key]));
    if (found) return { ...found, at: [key, ...found.at] };
  }
  return undefined;
}
