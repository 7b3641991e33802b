import { ConvokeError, type ErrorCode } from "../core/errors.js";
import { type Json, MAX_JSON_DEPTH } from "../core/json.js";
import { parseJson } from "../core/outside-json.js";
import { flawOfNumber, slipAt } from "../project/slips.js";
import { placeIn, readFileText, shortPath } from "../project/text.js";

/** The value on each line that is not blank, and its place. */
export async function readJsonLines(
  file: string,
  code: ErrorCode,
): Promise<{ value: Json; place: string }[]> {
  const name = shortPath(file);
  const text = await readFileText(file, code);
  if (/^\s*\[/.test(text)) {
    const fix = "Write one object on each line, with no brackets around them and no commas between.";
    throw new ConvokeError(code, `${name}:1  This is a JSON list, and not JSON Lines. ${fix}`);
  }
  const values: { value: Json; place: string }[] = [];
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    if (line.trim() === "") continue;
    // A bad line is parsed again with blank lines before it, so that the error has the right line number.
    const value = await checkedJson(line, name, code).catch(() =>
      checkedJson("\n".repeat(index) + line, name, code),
    );
    values.push({ value, place: `${name}:${index + 1}` });
  }
  return values;
}

/** Parses hand-written JSON strictly. Anything doubtful is an error with a line and column. */
export async function checkedJson(text: string, name: string, code: ErrorCode): Promise<Json> {
  const { printParseErrorCode, visit } = await import("jsonc-parser");
  const refuse = (offset: number, problem: string): never => {
    throw new ConvokeError(code, `${placeIn(name, text, offset)}  ${problem}`);
  };
  const keys: Set<string>[] = [];
  const enter = (offset: number): void => {
    if (keys.push(new Set()) > MAX_JSON_DEPTH) refuse(offset, "This is nested past the limit of 100 levels.");
  };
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
  return parseJson(text);
}

function jsonProblem(code: string, found: string, before: string): string {
  if (code === "InvalidCommentToken") return "it has a comment, which JSON does not allow";
  if (code === "EndOfFileExpected" && found === ",") return "a comma follows the value";
  if (code === "InvalidSymbol") return `${found} is not a value, and text needs double quotes`;
  if (/^[\]}]/.test(found) && before.trimEnd().endsWith(",")) return "a comma follows the last item";
  return code.replace(/(?<=.)[A-Z]/g, " $&").toLowerCase();
}
