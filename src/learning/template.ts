/** Which plans may be kept as templates, and which requests count as the same. */

import type { RunStarted } from "../core/events.js";
import { type Json, leavesOf } from "../core/json.js";
import type { Plan } from "../core/plan.js";
import { parseReference } from "../core/references.js";

export const LONGEST_REQUEST = 2000;

/** Numbers, words, and each two Chinese characters in a row. */
const WORD = /\p{N}+|[^\P{L}\p{sc=Han}]+|(?=(\p{sc=Han}{2}))|(?<!\p{sc=Han})\p{sc=Han}/gu;
/** Such as "the" and "for", which any two sentences share. */
const SMALL_WORD = /^\p{Ll}{1,3}$/u;

/** Two requests have the same wording if they differ only in case, white space or a closing full stop. */
export function wordingOf(request: string): string {
  const words = request.normalize("NFC").toLowerCase().split(/\s+/).filter(Boolean);
  return words.join(" ").replace(/[.。]$/, "");
}

/** Whether a task's input has a literal that is made of the request's words, or shares a distinctive one. */
export function holdsValueOf(plan: Plan, request: string): boolean {
  const said = new Set(wordsOf(request).map((word) => word.toLowerCase()));
  const isSaid = (word: string): boolean => said.has(word.toLowerCase());
  // A description is bound to share words with the request. Only one with a digit is surely a value.
  const described = plan.tasks.flatMap(
    ({ description = "" }) => description.replace(/\bt\d+\b/g, "").match(/\p{N}+/gu) ?? [],
  );
  return (
    described.some(isSaid) ||
    plan.tasks
      .flatMap(({ input }) => literalsOf(input ?? null))
      .map(wordsOf)
      .some(
        (words) =>
          words.some(isSaid) &&
          (words.every(isSaid) || words.some((word) => isSaid(word) && !SMALL_WORD.test(word))),
      )
  );
}

/** Ways to write a part of a date that has no year. */
const DATE_PARTS = [
  /\b(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b/i,
  /\b(January|February|March|April|May|June|July|August|September|October|November|December|Q[1-4])\b/,
  /\b\d\d?[-/]\d\d?\b|\b(Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\b/,
  /[\d一二三四五六七八九十]\s*[月日号]|(星期|周)[一二三四五六日天]/,
  /"(date|day|weekday|week|month|quarter|year)":"?\d/i,
];

/** Whether a plan seems to hold something that the lead worked out from the date or the time zone that it was told. */
export function holdsDate(plan: Plan, asked: RunStarted["asked"]): boolean {
  if (!asked) return false;
  const text = JSON.stringify(plan);
  const year = Number.parseInt(asked.date, 10);
  const told = [year - 1, year, year + 1, asked.timeZone];
  return told.some((part) => text.includes(String(part))) || DATE_PARTS.some((form) => form.test(text));
}

function wordsOf(text: string): string[] {
  return [...text.normalize("NFKC").matchAll(WORD)].map(([word, pair]) => pair ?? word);
}

function literalsOf(value: Json): string[] {
  const isLiteral = (leaf: Json): boolean =>
    typeof leaf === "number" || (typeof leaf === "string" && !parseReference(leaf));
  return leavesOf(value).filter(isLiteral).map(String);
}
