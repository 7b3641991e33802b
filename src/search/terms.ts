/**
 * How text becomes terms. Stores keep what this gives, so a change to it needs a migration.
 *
 * Chinese is indexed by each character and each pair of them. Unlike a dictionary's words, these are the same on
 * every version of Node, and find names that no dictionary has.
 */
import { stemmer } from "stemmer";
import { isUnspaced, UNSPACED } from "../routing/tokens.js";

const LETTER = "[\\p{L}\\p{N}\\p{M}]";
/** Made on first use, since that takes milliseconds and every store loads this file. */
let wordPattern: RegExp | undefined;
/** A longer word is an encoded value of some kind, and is known by its start. */
const LONGEST_WORD = 64;
/** Only the start of a longer query is read, so that its cost is bounded. */
const LONGEST_QUERY = 1000;

const STOP_WORDS = new Set(
  `a about am an and any are as at be been but by can could did do does for from had has have how i if in is it me my
  of on or our please should so that the their them there they this to was we were what when where which who why will
  with would you your`.split(/\s+/),
);

/** Questions have these and answers do not, so they would seem rare, and draw any text that itself asks something. */
const ASKING =
  /[为為]?[什甚][么麼][时時]候|[为為]?[什甚][么麼][样樣]?|怎[么麼样樣]+|如何|多少|[请請][问問]|是否|哪[些个個里裡儿]?|[谁誰吗嗎呢呀啥]/g;

/** Lower-case stems and runs of Chinese, each with a space on both sides. They hold only letters, digits and marks. */
export function wordsOf(text: string): string {
  return ` ${split(text).map(stemOf).join(" ")} `;
}

function split(text: string): string[] {
  wordPattern ??= new RegExp(`[${LETTER}&&[${UNSPACED}]]+|[${LETTER}--[${UNSPACED}]]+`, "gv");
  const plain = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]|['’]s\b|['’\p{Cf}]|\p{Variation_Selector}/giu, "")
    .normalize("NFC")
    .toLowerCase();
  return plain.match(wordPattern) ?? [];
}

function stemOf(word: string): string {
  if (isUnspaced(word)) return word;
  const start = word.length > LONGEST_WORD ? word.slice(0, LONGEST_WORD).replace(/\p{Cs}/u, "") : word;
  return /^[a-z]+$/.test(start) ? stemmer(start) : start;
}

/** Each term once, in the order of the text. */
export function termsOf(words: string): string[] {
  const terms = new Set<string>();
  for (const word of words.split(" ")) {
    if (isUnspaced(word)) {
      let previous = "";
      for (const character of word) {
        terms.add(previous + character).add(character);
        previous = character;
      }
    } else if (word) terms.add(word);
  }
  return [...terms];
}

/** Words such as "the" count only in a query that has no others. */
export function queryTermsOf(query: string): string[] {
  const start = query.slice(0, LONGEST_QUERY);
  const telling = split(start.replace(ASKING, " ")).filter((word) => !STOP_WORDS.has(word));
  return termsOf(telling.length > 0 ? telling.map(stemOf).join(" ") : wordsOf(start));
}

/** Gives a function that says how often the term occurs in an entry's words. */
export function counterOf(term: string): (words: string) => number {
  const needle = isUnspaced(term) ? term : ` ${term} `;
  return (words) => {
    let count = 0;
    for (let at = words.indexOf(needle); at >= 0; at = words.indexOf(needle, at + 1)) count++;
    return count;
  };
}
