import { resolve } from "node:path";
import { ConvokeError, type ErrorCode } from "../core/errors.js";
import { type Json, MAX_JSON_DEPTH } from "../core/json.js";
import type { Runnable } from "../define/runnable.js";
import { type SchemaForm, typeOfSchema } from "../planning/types.js";
import { flawOfNumber, slipAt } from "../project/slips.js";
import { placeIn, readFileText, readText, shortPath } from "../project/text.js";
import { choicesOf } from "../schemas/keywords.js";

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
    : parseJson(source.text, source.name, "bad-input");
}

export async function planFrom(file: string): Promise<Json> {
  const { text, name } = await sourceOf(file, "bad-plan");
  return parseJson(text, name, "bad-plan");
}

export async function jsonOrText(text: string, name: string): Promise<Json> {
  try {
    return await parseJson(text, name, "bad-input");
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

async function parseJson(text: string, name: string, code: ErrorCode): Promise<Json> {
  const { printParseErrorCode, visit } = await import("jsonc-parser");
  const refuse = (offset: number, problem: string): never => {
    throw new ConvokeError(code, `${placeIn(name, text, offset)}  ${problem}`);
  };
  const keys: Set<string>[] = [];
  const enter = (offset: number): void => {
    if (keys.push(new Set()) > MAX_JSON_DEPTH) refuse(offset, "This is nested past the limit of 100 levels.");
  };
  // JSON.parse gives no line, and silently drops a repeated key and the last digits of a long number.
  visit(
    text,
    {
      onObjectBegin: enter,
      onArrayBegin: enter,
      onObjectEnd: () => keys.pop(),
      onArrayEnd: () => keys.pop(),
      onObjectProperty(key, offset) {
        if (keys.at(-1)?.has(key)) refuse(offset, `"${key}" is given twice. Remove one.`);
        keys.at(-1)?.add(key);
      },
      onLiteralValue(value, offset, length) {
        const flaw = typeof value === "number" && flawOfNumber(text.slice(offset, offset + length));
        if (flaw) refuse(offset, flaw);
      },
      onError(error, offset, length) {
        const found = text.slice(offset, offset + Math.min(length, 30));
        const problem = jsonProblem(printParseErrorCode(error), found, text.slice(0, offset));
        refuse(offset, `This is not valid JSON: ${problem}.${slipAt(text, offset)}`);
      },
    },
    { disallowComments: true },
  );
  return JSON.parse(text);
}

function jsonProblem(code: string, found: string, before: string): string {
  if (code === "InvalidCommentToken") return "it has a comment, which JSON does not allow";
  if (code === "InvalidSymbol") return `${found} is not a value, and text needs double quotes`;
  if (/^[\]}]/.test(found) && before.trimEnd().endsWith(",")) return "a comma follows the last item";
  return code.replace(/(?<=.)[A-Z]/g, " $&").toLowerCase();
}
