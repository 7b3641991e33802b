import { preview } from "../core/json.js";
import { isLongNumber } from "../core/outside-json.js";

/** What comes along with a paste from a web page or a chat, or from a Chinese keyboard. */
const SLIPS: readonly (readonly [RegExp, string])[] = [
  [/^\s*```/, "Remove the Markdown fence."],
  [/^[ \w:-]*[\u00A0\u3000]/, "It has a no-break or full-width space. Type a plain one."],
  [/^[ \w-]*[：，“”]/, "It has full-width or curly punctuation. Type it in ASCII."],
];

/** A sentence to append to a syntax error, where the text at that place shows a common cause. */
export function slipAt(text: string, offset: number): string {
  const advice = SLIPS.find(([pattern]) => pattern.test(text.slice(offset, offset + 200)))?.[1];
  return advice ? ` ${advice}` : "";
}

/** Why a number, as it was written, would not be read as what it says. Such a one is usually an id. */
export function flawOfNumber(written: string): string | undefined {
  const isLossy =
    isLongNumber(written) ||
    /^[+-]?0\d+$/.test(written) ||
    (/^0[xo]/.test(written) && !Number.isSafeInteger(Number(written)));
  return isLossy ? `As a number, ${preview(written, 60)} would lose digits. Put it in quotes.` : undefined;
}
