import { messageOf } from "../core/errors.js";
import { canonical, isObject, type Json, toJson } from "../core/json.js";
import type { Checked, Finish } from "../core/model.js";
import { parseJson, tryJson } from "../core/outside-json.js";
import { findJson, type Span } from "./find-json.js";
import { CLOSE, OPENED } from "./providers/think-filter.js";

type Check = (value: Json) => Checked | Promise<Checked>;

/** These are shown to the model when it is asked again. */
const FAULTS = {
  length: "The reply was cut off at the output token limit. Write a shorter one, as complete JSON.",
  filtered: "The reply was stopped by the provider's content filter. Reply again, as complete JSON.",
  none: "The reply holds no JSON. Reply with the JSON value alone.",
  conflict: "The reply holds several conflicting JSON values. Reply with exactly one.",
  unclosed: "The JSON is unclosed: a string, object or list never ends. Write it again, complete.",
  fragment: "The JSON's brackets or quotes do not pair up. Write it again, as one value.",
  backslash: "A string in the JSON has unescaped backslashes. Write each backslash as \\\\.",
};

/** The one JSON value in a model's reply that passes `check`, or else what is wrong. It never guesses. */
export async function readJson(text: string, finish: Finish, check: Check): Promise<Checked> {
  if (finish !== "stop") return refuse(FAULTS[finish]);
  if (tryJson(text) !== undefined) return readValue(text, check);
  const answer = withoutReasoning(text);
  if (tryJson(answer) !== undefined) return readValue(answer, check);
  return readSpans(answer, check);
}

interface Found {
  readonly value: Json;
  readonly canonical: string;
  readonly opening: string;
  readonly respelled: boolean;
}

async function readSpans(text: string, check: Check): Promise<Checked> {
  let found: Found | undefined;
  // The longest failure is most likely the answer, and the others brackets in prose.
  let failure = { length: 0, result: refuse(FAULTS.none) };
  for (const span of findJson(text)) {
    const result = span.flaw ? refuse(FAULTS[span.flaw]) : await readValue(span.json, check);
    if (result.ok) {
      const { value } = result;
      const respelled = tryJson(text.slice(span.start, span.end)) === undefined;
      const next = { value, canonical: canonical(value), opening: span.json.charAt(0), respelled };
      if (found && !isRestated(found, next)) return refuse(FAULTS.conflict);
      found = next;
    } else if (found && isBrokenCorrection(span, found)) {
      return refuse(FAULTS.conflict, ...result.faults);
    } else if (span.end - span.start > failure.length) {
      failure = { length: span.end - span.start, result };
    }
  }
  return found ? { ok: true, value: found.value } : failure.result;
}

/** The same value again. A model that notices its raw line breaks writes the value once more without them. */
function isRestated(first: Found, next: Found): boolean {
  if (first.canonical === next.canonical) return true;
  const words = ({ canonical }: Found) => canonical.replace(/\\[nrt]|\s|(\\.)/g, "$1");
  return first.respelled && !next.respelled && words(first) === words(next);
}

function refuse(...faults: string[]): Checked {
  return { ok: false, faults };
}

async function readValue(json: string, check: Check): Promise<Checked> {
  let value: Json;
  try {
    value = toJson(parseJson(json), "The JSON");
  } catch (error) {
    if (!(error instanceof SyntaxError)) return refuse(messageOf(error));
    return refuse(
      `The JSON is not valid${placeOf(error, json)}. Escape quotes inside strings, and write numbers as plain digits.`,
    );
  }
  return check(value);
}

/** A position means nothing to a model, and less after respelling. The text around it does. */
function placeOf(error: SyntaxError, json: string): string {
  const at = Number(/position (\d+)/.exec(error.message)?.[1]);
  return Number.isNaN(at)
    ? ` (${error.message})`
    : ` near: ${json.slice(Math.max(0, at - 40), at + 20).toWellFormed()}`;
}

/** An unreadable second try at the answer. The first must not win for being the one that parses. */
function isBrokenCorrection(span: Span, { opening, value }: Found): boolean {
  if (span.json[0] !== opening || (!span.flaw && tryJson(span.json) !== undefined)) return false;
  if (!isObject(value)) return true;
  const [, key] = /^\{ (?:"([^"]*)"|\S+) :/.exec(span.json) ?? [];
  return key === undefined ? span.flaw === "unclosed" : Object.hasOwn(value, key);
}

/** Where JSON is wanted, no tag outside it is part of the answer, so every `<think>` block goes, opened or not. */
function withoutReasoning(text: string): string {
  if (!/<\/?think/.test(text)) return text;
  let answer = text;
  const [first] = tagsIn(text);
  if (OPENED.test(text) || first?.closes) {
    const from = first?.closes ? first.start : 0;
    const close = CLOSE.exec(text.slice(from));
    if (!close) return "";
    answer = text.slice(from + close.index + close[0].length);
  }

  let kept = "";
  let from = 0;
  let open: number | undefined;
  for (const tag of tagsIn(answer)) {
    if (!tag.closes) open ??= tag.start;
    else if (open !== undefined) {
      kept += answer.slice(from, open);
      from = tag.end;
      open = undefined;
    }
  }
  kept += answer.slice(from);
  return kept === text ? text : kept.trim();
}

/** The reasoning tags of a text. One inside JSON or backticks is content, not a tag. */
function* tagsIn(text: string): Generator<{ start: number; end: number; closes: boolean }> {
  const spans = findJson(text);
  let span = spans.next();
  for (const { index: start, 0: tag } of text.matchAll(/<\/?think(?:ing)?>/g)) {
    while (!span.done && span.value.end <= start) span = spans.next();
    const end = start + tag.length;
    const inJson = !span.done && span.value.start < start && span.value.flaw !== "unclosed";
    const inBackticks = text[start - 1] === "`" && text[end] === "`";
    if (!inJson && !inBackticks) yield { start, end, closes: tag[1] === "/" };
  }
}
