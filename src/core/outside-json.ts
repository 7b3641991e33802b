/**
 * Reads JSON that Convoke did not write. A JavaScript number holds about 16 digits, so `JSON.parse` turns the
 * id 1234567890123456789 into …800 without a word. Here such a number arrives as text, exactly as it was
 * written. A schema that wants text, or says nothing, then gets every digit, and one that wants a number refuses it.
 */
import { ConvokeError } from "./errors.js";
import { type Json, preview } from "./json.js";

/**
 * As `JSON.parse`, with the same `SyntaxError`, but a number that would lose digits becomes text. One past the
 * range of numbers, such as 1e400, is neither an id nor an amount, and is refused.
 */
export function parseJson(text: string): Json {
  // The text as given must be valid: quotes would turn a bare number into a good key, and move an error.
  const value: Json = JSON.parse(text);
  const exact = mapLongNumbers(text, (written) => {
    if (!/[eE]/.test(written) || Number.isFinite(Number(written))) return quoted(written);
    throw new ConvokeError(
      "bad-input",
      `As a number, ${preview(written, 60)} would be Infinity. Put it in quotes.`,
    );
  });
  return exact === text ? value : JSON.parse(exact);
}

/** As `parseJson`, but undefined where that throws. */
export function tryJson(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** Any number with fewer than 16 digits, and fewer than three in its exponent, is held exactly. */
const MAY_BE_LONG = /\d[\d.]{15}|\d[eE][+-]?\d{3}/;
const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;

/** The same JSON, with quotes around each number that would lose digits. For a library that parses by itself. */
export function quoteLongNumbers(json: string): string {
  return mapLongNumbers(json, quoted);
}

function quoted(written: string): string {
  return `"${written}"`;
}

function mapLongNumbers(json: string, change: (written: string) => string): string {
  if (!MAY_BE_LONG.test(json)) return json;
  const token = /"|-?\d[\d.eE+-]*/g;
  let changed = "";
  let copied = 0;
  for (let match = token.exec(json); match; match = token.exec(json)) {
    const [found] = match;
    if (found === '"') token.lastIndex = endOfString(json, match.index);
    else if (isLongNumber(found) && JSON_NUMBER.test(found)) {
      changed += json.slice(copied, match.index) + change(found);
      copied = token.lastIndex;
    }
  }
  return changed + json.slice(copied);
}

function endOfString(json: string, opening: number): number {
  for (let quote = json.indexOf('"', opening + 1); quote >= 0; quote = json.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (json[quote - backslashes - 1] === "\\") backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return json.length;
}

/** Whether this text is a decimal number, as JSON, YAML or a form spells one, that a JavaScript number cannot hold. */
export function isLongNumber(text: string): boolean {
  if (!MAY_BE_LONG.test(text) || !DECIMAL.test(text)) return false;
  const value = Number(text);
  if (!Number.isFinite(value)) return true;
  // Past 2^53 a whole number survives only by luck, and ids of one length should all be read alike.
  const isPastWhole = Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (isPastWhole && !/[eE]/.test(text)) return true;
  const digits = significantDigits(text);
  if (digits === significantDigits(String(value))) return false;
  // C and its kin print the number 0.1 as 0.10000000000000001. The writer held this very number.
  return isPastWhole || digits !== significantDigits(value.toPrecision(17));
}

function significantDigits(number: string): string {
  const digits = number.replace(/[eE].*|[-+.]/g, "");
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return digits.slice(0, end).replace(/^0+/, "");
}
