/**
 * Reads JSON that Convoke did not write. A JavaScript number holds about 16 digits, so `JSON.parse` turns the
 * id 1234567890123456789 into …800 without a word. Here such a number arrives as text, exactly as it was
 * written. A schema that wants text, or says nothing, then gets every digit, and one that wants a number refuses it.
 */
import type { Json } from "./json.js";

/** As `JSON.parse`, with the same `SyntaxError`, but a number that would lose digits becomes text. */
export function parseJson(text: string): Json {
  const quoted = quoteLongNumbers(text);
  // The text as given must be valid too: quotes would turn a bare number into a good key, and move an error.
  const value: Json = JSON.parse(text);
  return quoted === text ? value : JSON.parse(quoted);
}

/** As `parseJson`, but undefined for text that is not JSON. */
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

/** The same JSON, with quotes around each number that would lose digits. For a library that parses by itself. */
export function quoteLongNumbers(json: string): string {
  if (!MAY_BE_LONG.test(json)) return json;
  const token = /"|-?\d[\d.eE+-]*/g;
  let quoted = "";
  let copied = 0;
  for (let match = token.exec(json); match; match = token.exec(json)) {
    const [found] = match;
    if (found === '"') token.lastIndex = endOfString(json, match.index);
    else if (isLongNumber(found)) {
      quoted += `${json.slice(copied, match.index)}"${found}"`;
      copied = token.lastIndex;
    }
  }
  return quoted + json.slice(copied);
}

function endOfString(json: string, opening: number): number {
  for (let quote = json.indexOf('"', opening + 1); quote >= 0; quote = json.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (json[quote - backslashes - 1] === "\\") backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return json.length;
}

/** Whether this is a number, in JSON's spelling, that a JavaScript number cannot hold. */
export function isLongNumber(text: string): boolean {
  return MAY_BE_LONG.test(text) && JSON_NUMBER.test(text) && exactNumber(text) === undefined;
}

/** The number that a text spells in JSON's way. Undefined if it spells none, or if a digit would be lost. */
export function exactNumber(text: string): number | undefined {
  if (!JSON_NUMBER.test(text)) return undefined;
  const value = Number(text);
  if (!MAY_BE_LONG.test(text)) return value;
  if (!Number.isFinite(value)) return undefined;
  // Past 2^53 a whole number survives only by luck, and ids of one length should all be read alike.
  const isPastWhole = Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (isPastWhole && !/[eE]/.test(text)) return undefined;
  const digits = significantDigits(text);
  if (digits === significantDigits(String(value))) return value;
  // C and its kin print the number 0.1 as 0.10000000000000001. The writer held this very number.
  return !isPastWhole && digits === significantDigits(value.toPrecision(17)) ? value : undefined;
}

function significantDigits(number: string): string {
  const digits = number.replace(/[eE].*|[-.]/g, "");
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return digits.slice(0, end).replace(/^0+/, "");
}
