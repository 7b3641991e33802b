/** A stretch of a reply that was meant as JSON. Spans never overlap, so one is never a part of another. */
export interface Span {
  readonly start: number;
  readonly end: number;
  /** The text in standard spelling. It parses only if spelling was all that was wrong. */
  readonly json: string;
  readonly flaw?: "unclosed" | "fragment" | "backslash";
}

// Prose has brackets too: "{name}", "[link]", "[0, 5)". These tell an opening by what follows it.
const OBJECT = /\{\s*(?:["'“}]|\/[/*]|[\p{L}\p{N}_$-]+\s*[:=]|$)/u;
const LIST = /\[(?![^[\]{}"(]{0,40}\))\s*(?:["'{[\]\d-]|\/[/*]|(?:true|false|null)\b|$)/u;
const FENCED_SCALAR = /(?<=^|\n)```\w*\r?\n(?<scalar>".*"|-?\d[\d.eE+-]*|true|false|null)\r?\n```/u;
const OPENING = [OBJECT, LIST, FENCED_SCALAR].map(({ source }) => source).join("|");

/** Finds the outermost JSON values in a text, in one pass. */
export function* findJson(text: string): Generator<Span> {
  const opening = new RegExp(OPENING, "gu");
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const { index: start, groups } = match;
    const span: Span = groups?.scalar
      ? { start, end: opening.lastIndex, json: groups.scalar }
      : readSpan(text, start);
    yield !span.flaw && isFragment(text, span) ? { ...span, flaw: "fragment" } : span;
    opening.lastIndex = span.end;
  }
}

/** A stray quote or bracket can end an object early. What is left of it shows by its neighbours. */
function isFragment(text: string, { start, end }: Span): boolean {
  const before = text.slice(Math.max(0, start - 80), start).trimEnd();
  const after = text.slice(end, end + 160);
  return /("\s*:(\s*\[)?|[}\]]\s*,)$/.test(before) || /^\s*("\s*}|"?\s*,\s*"[^"\n]*"\s*:)/.test(after);
}

const TOKEN = /\s+|[\p{L}\p{N}_$.+-]+|./suy;
const PYTHON = new Map(Object.entries({ True: "true", False: "false", None: "null" }));

/**
 * Reads from an opening bracket to its partner, respelling what has one meaning: quotes, escapes,
 * comments, bare keys, a trailing comma. Nothing is added or joined, so no value can change.
 */
function readSpan(text: string, start: number): Span {
  const tokens: string[] = [];
  let flaw: Span["flaw"];
  let depth = 0;
  let at = start;
  while (at < text.length) {
    const last = tokens.at(-1) ?? "";
    const char = text.charAt(at);
    // An apostrophe opens a string only where a value may begin.
    if (char === '"' || (char === "'" && /^[{[,:]$/.test(last))) {
      const end = endOfString(text, at);
      const restart = restartAt(text, at, tokens) ?? restartAt(text, end - 1, tokens);
      if (restart !== undefined) return unclosed(start, restart, tokens);
      const body = text.slice(at + 1, end - 1);
      if (isAmbiguous(body)) flaw = "backslash";
      tokens.push(respell(body));
      at = end;
      continue;
    }
    const resume = char === "/" ? endOfComment(text, at, last) : at;
    if (resume > at) {
      at = resume;
      continue;
    }
    TOKEN.lastIndex = at;
    const token = TOKEN.exec(text)?.[0] ?? char;
    at += token.length;
    if (token.trim() === "") continue;
    if (token === ":" && /^[\p{L}_$]/u.test(last)) tokens[tokens.length - 1] = `"${last}"`;
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") {
      depth--;
      if (last === "," && tokens.at(-2) !== "[") tokens.pop();
    }
    tokens.push(token);
    if (depth === 0) break;
  }
  if (depth > 0) return unclosed(start, text.length, tokens);
  return { start, end: at, json: tokens.map((word) => PYTHON.get(word) ?? word).join(" "), flaw };
}

/** Keeps only the opening and the first key, which say what the span set out to be. */
function unclosed(start: number, end: number, tokens: readonly string[]): Span {
  return { start, end, json: tokens.slice(0, 3).join(" "), flaw: "unclosed" };
}

const AFTER_FRESH_OPENING = /(?<=(?<!(?:[[,]|["']\s*:)\s*)\n(\{\s*))"/y;

/**
 * Models abandon an object and begin it again. That shows as the same first key, at `quote`, after a
 * brace that starts a line where no nested value could stand. Gives the place of that brace.
 */
function restartAt(text: string, quote: number, [opening, firstKey]: readonly string[]): number | undefined {
  if (opening !== "{" || !firstKey || !text.startsWith(firstKey, quote)) return undefined;
  AFTER_FRESH_OPENING.lastIndex = quote;
  const brace = AFTER_FRESH_OPENING.exec(text)?.[1];
  return brace === undefined ? undefined : quote - brace.length;
}

function endOfString(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text[at] !== text[start]) at += text[at] === "\\" ? 2 : 1;
  return at + 1;
}

/** Where the comment at `at` ends, or `at` itself if there is none. */
function endOfComment(text: string, at: number, last: string): number {
  const head = text.slice(at, at + 8);
  // Neither "http://host" nor the division "7 // 2" is a comment.
  const isLine =
    head.startsWith("//") && text[at - 1] !== ":" && !(/^-?\d/.test(last) && /^\/\/ *[\d(]/.test(head));
  if (!isLine && !head.startsWith("/*")) return at;
  const closer = isLine ? "\n" : "*/";
  const end = text.indexOf(closer, at + 2);
  return end < 0 ? text.length : end + closer.length;
}

const ESCAPE = /\\(?:u[\da-fA-F]{4}|\r\n|.)|["\p{Cc}]/gsu;
const VALID_ESCAPE = /^\\(["\\/bfnrt]|u.{4})$/;

function respell(body: string): string {
  const spelled = body.replace(ESCAPE, (found) => {
    if (VALID_ESCAPE.test(found)) return found;
    // Before an apostrophe or a line break a backslash is an escape. Elsewhere, as in "\d", it is text.
    return JSON.stringify(found.replace(/^\\(?=['\r\n])/, "")).slice(1, -1);
  });
  return `"${spelled}"`;
}

/** In "C:\dir\new" or "\( \frac{1}{2} \)" backslashes are text, so "\n" and "\f" may be text too. */
function isAmbiguous(body: string): boolean {
  const escapes = body.match(/\\(?:u[\da-fA-F]{4}|[bfnrt][a-z]|.)/gs) ?? [];
  const isStray = (found: string) => found.length === 2 && !/["'\\/bfnrt\r\n]$/.test(found);
  return escapes.some(isStray) && escapes.some((found) => found.length === 3);
}
