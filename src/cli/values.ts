import { resolve } from "node:path";
import { ConvokeError, type ErrorCode } from "../core/errors.js";
import type { Json, JsonObject } from "../core/json.js";
import { isObject } from "../core/json.js";
import type { Runnable } from "../define/runnable.js";
import { type SchemaForm, typeOfSchema } from "../planning/types.js";
import { readFileText, readText, shortPath } from "../project/text.js";
import { choicesOf } from "../schemas/keywords.js";
import { checkedJson } from "./json-text.js";

/** Text that was surely meant as JSON, so that a slip in it is an error and not a sentence. */
const MEANT_AS_JSON = /^\s*(\{|\[\s*["{[])/;

/** A run's input. TEXT is text, unless the runnable takes none and it is JSON. */
export async function inputFor(runnable: Runnable, text?: string, file?: string): Promise<Json> {
  const forms = typeOfSchema(runnable.spec.input);
  const takes = (type: string): boolean => forms.some((form) => allows(form, type));
  if (text !== undefined && file === undefined && takes("string")) return text;
  const given = await valueFrom(text, file, takes("string"));
  if (given !== undefined) return given;
  // An empty object lets the defaults of its fields apply.
  return runnable.spec.input?.default ?? (takes("object") && !takes("null") ? {} : null);
}

/** The value of an argument, or of `--input`. Nothing if neither was given. */
export async function valueFrom(text?: string, file?: string, mayBeText = true): Promise<Json | undefined> {
  if (file === undefined) return text === undefined ? undefined : jsonOrText(text, "The value");
  if (text !== undefined) throw new ConvokeError("bad-usage", "Give the value itself or --input, not both.");
  const source = await sourceOf(file, "bad-input");
  return mayBeText && !/\.json$/i.test(file)
    ? jsonOrText(source.text.replace(/\r?\n$/, ""), source.name)
    : checkedJson(source.text, source.name, "bad-input");
}

export async function planFrom(file: string): Promise<Json> {
  const { text, name } = await sourceOf(file, "bad-plan");
  return checkedJson(text, name, "bad-plan");
}

export async function contextFrom(file: string): Promise<JsonObject> {
  const { text, name } = await sourceOf(file, "bad-input");
  const context = await checkedJson(text, name, "bad-input");
  if (isObject(context)) return context;
  throw new ConvokeError("bad-usage", `--context takes a JSON object, such as '{"shop": "north"}'.`);
}

export async function jsonOrText(text: string, name: string): Promise<Json> {
  try {
    return await checkedJson(text, name, "bad-input");
  } catch (error) {
    if (MEANT_AS_JSON.test(text)) throw error;
    return text;
  }
}

function allows({ schema }: SchemaForm, type: string): boolean {
  if (schema.type !== undefined) return schema.type === type;
  // A schema that lists fields and forgets its type is meant for an object.
  if (schema.properties) return type === "object";
  return choicesOf(schema)?.some((choice) => typeof choice === type) ?? true;
}

async function sourceOf(file: string, code: ErrorCode): Promise<{ text: string; name: string }> {
  if (MEANT_AS_JSON.test(file)) return { text: file, name: "The value" };
  const name = file === "-" ? "Standard input" : shortPath(resolve(file));
  const text = await (file === "-" ? readText(process.stdin, name, code) : readFileText(resolve(file), code));
  if (text.trim() === "") throw new ConvokeError(code, `${name} is empty.`);
  return { text, name };
}
