/** A reply that was written before its writes had run. It is sent only if it is still true. */
import { type Json, leavesOf, textOf } from "../../core/json.js";
import type { Checked } from "../../core/model.js";
import { follow } from "../../core/references.js";

export interface Receipt {
  readonly input: Json;
  /** The result, as a model may see it. */
  readonly result: Json;
  /** The result in a line, if its tool gives one. */
  readonly line?: string;
}

const PLACEHOLDER = /\{(\d{1,4})((?:\.[^.{}\s]{1,64}){0,8})\}/g;
/** What a model writes for a value to be filled in later: `{amount}`, `[amount]`, `<amount>` or `$X.XX`. */
const BLANK = /[{}]|\[[^\]\n]{0,40}\](?!\()|<[^>\n]{1,40}>|\bX+\.X+\b|\p{Sc}X/u;
const NUMBER = /\d+(?:,\d{3})*(?:\.\d+)?/g;

/** The reply with its placeholders filled in, or else why it cannot be vouched for. */
export function fillIn(text: string, receipts: readonly Receipt[]): Checked<string> {
  const own = text.normalize("NFKC").replace(PLACEHOLDER, " ");
  const faults = BLANK.test(own) ? ["It has a blank that is not a receipt."] : [];
  const known = new Set(receipts.flatMap(numbersOf));
  // Zero is what a model writes for an amount that it does not know.
  const stray = numbersIn(own).find((number) => Number(number) === 0 || !known.has(number));
  if (stray !== undefined) faults.push(`It states ${stray}, which is in none of their results.`);
  const filled = text.replace(PLACEHOLDER, (placeholder, number: string, path: string) => {
    const receipt = receipts[Number(number) - 1];
    const value =
      path === "" ? (receipt?.line ?? receipt?.result) : follow(receipt?.result, path.slice(1).split("."));
    // A reply that was written for a positive amount may be untrue of zero or a negative one.
    if ((typeof value === "string" && /[\p{L}1-9]/u.test(value)) || (typeof value === "number" && value > 0))
      return String(value);
    faults.push(`${placeholder} came out as ${value === undefined ? "nothing" : JSON.stringify(value)}.`);
    return "";
  });
  return faults.length > 0 ? { ok: false, faults } : { ok: true, value: filled };
}

/** The numbers that a reply may quote: those in text arguments, such as an id. A requested amount may not be the real one. */
function numbersOf({ input, result, line = "" }: Receipt): string[] {
  const names = leavesOf(input).filter((leaf) => typeof leaf === "string" && !/^\d+\.\d+$/.test(leaf));
  return [...names, ...leavesOf(result), line].flatMap((leaf) => numbersIn(textOf(leaf)));
}

/** As text, since a long id would lose digits as a number. 1,200.50 is 1200.5. */
function numbersIn(text: string): string[] {
  return (text.match(NUMBER) ?? []).map((number) => {
    const [whole = "", fraction = ""] = number.replaceAll(",", "").split(".");
    return `${whole}${Number(`0.${fraction}`).toString().slice(1)}`;
  });
}
