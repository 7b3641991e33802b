/** Cuts a document into passages, each under its heading and on its page. */
import type { Steps } from "../routing/slices.js";
import { piecesOf } from "../search/pieces.js";

export type Passage = {
  /** Such as `returns.md > Refunds` or `terms.pdf, page 3`. No two passages of a folder share one. */
  readonly source: string;
  readonly text: string;
};

/** A file's text, with Markdown's marks before headings and a form feed between pages. */
export interface Outline {
  readonly file: string;
  readonly text: string;
  readonly title?: string;
}

/** In characters. Short paragraphs are joined up to the first, and a long one is cut only beyond the second. */
const USUAL = 500;
const LONGEST = 1000;
const LONGEST_HEADING = 120;

const TABLE = /\.(csv|tsv|xlsx)$/i;
const PAGED = /\.pdf$/i;
const HEADED = /\.(md|markdown|txt|docx|xlsx)$/i;
const MARKDOWN = /\.(md|markdown)$/i;

interface Section {
  readonly headings: readonly string[];
  readonly lines: string[];
}

/** `subject` is what a passage is about beyond its own text: its file's name, and its headings, which count twice. */
export function* passagesOf({ file, text, title = "" }: Outline): Steps<(Passage & { subject: string })[]> {
  const passages: (Passage & { subject: string })[] = [];
  const used = new Map<string, number>();
  const add = (place: string, subject: string, text: string): void => {
    const number = (used.get(place) ?? 0) + 1;
    used.set(place, number);
    passages.push({ source: number > 1 ? `${place} #${number}` : place, subject, text });
  };
  const isPaged = PAGED.test(file);
  // Rows above a table's header that are too long for a heading are text like any other.
  const isPreface = title.length > LONGEST_HEADING;
  if (isPreface) for (const piece of piecesOf(title, LONGEST)) add(file, file, piece);
  for (const [page, pageText] of (isPaged
    ? text.split("\f")
    : [/\.json$/i.test(file) ? unescaped(text) : text]
  ).entries()) {
    for (const { headings, lines } of yield* sectionsOf(file, pageText)) {
      const above = [...(title && !isPreface ? [title] : []), ...headings].map(shortened);
      const place = [file, ...above].join(" > ") + (isPaged ? `, page ${page + 1}` : "");
      const subject = [file.replace(/\.\w+$/, ""), ...above, ...above].join("\n");
      for (const text of TABLE.test(file) ? rowsOf(lines) : proseOf(lines)) {
        add(place, subject, text);
        yield;
      }
    }
  }
  return passages;
}

/** Many programs write all Chinese in JSON as `\u9000\u6b3e`, which nobody would find. */
function unescaped(json: string): string {
  return json.replace(/\\(?:u([\da-f]{4})|(.))/gi, (whole, code?: string, letter = "") => {
    if (code) return code < "0020" ? " " : String.fromCharCode(Number.parseInt(code, 16));
    return "nrt".includes(letter) ? " " : whole;
  });
}

/** A source is cited in square brackets, so a heading brings none of its own. */
function shortened(heading: string): string {
  const [start = ""] = piecesOf(heading, LONGEST_HEADING);
  return start
    .replace(/\[([^\]]*)\]\([^)]*\)/g, "$1")
    .replace(/[[\]*`]/g, "")
    .replace(/\s+/g, " ");
}

function* sectionsOf(file: string, text: string): Steps<Section[]> {
  let section: Section = { headings: [], lines: [] };
  const sections = [section];
  let open: { level: number; heading: string }[] = [];
  let fence: string | undefined;
  const [isHeaded, isMarkdown, isTable] = [HEADED, MARKDOWN, TABLE].map((kind) => kind.test(file));
  /** A heading with nothing under it may be all that the file says on its subject. */
  const close = (nextLevel: number): void => {
    const last = open.at(-1);
    if (last && last.level >= nextLevel && !section.lines.some((line) => line.trim()))
      section.lines.push(last.heading);
  };
  const frontMatter = isMarkdown ? (/^---\n.*?\n---\n/s.exec(text.slice(0, 10_000))?.[0] ?? "") : "";
  section.lines.push(...frontMatter.split("\n").slice(1, -2), "");
  for (const [at, line] of text.slice(frontMatter.length).split("\n").entries()) {
    if (at % 1000 === 0) yield;
    const mark = isMarkdown ? /^ {0,3}(```|~~~)/.exec(line)?.[1] : undefined;
    if (mark && (fence ?? mark) === mark) fence = fence ? undefined : mark;
    // In a workbook only a sheet's name is a heading, and a row may begin with "# of items".
    const isRow = isTable && line.includes(",");
    const found = isHeaded && !fence && !isRow ? headingAt(line, section.lines, isMarkdown) : undefined;
    if (!found) {
      section.lines.push(line);
      continue;
    }
    close(found.level);
    open = [...open.filter(({ level }) => level < found.level), found];
    section = { headings: open.map(({ heading }) => heading), lines: [] };
    sections.push(section);
  }
  close(0);
  return sections;
}

/** In Markdown, a line of = or - makes a heading of the lone line above, which is then taken from `before`. */
function headingAt(
  line: string,
  before: string[],
  isMarkdown = false,
): { level: number; heading: string } | undefined {
  const [, marks, heading] = /^(#{1,6})[ \t\u00a0\u3000]+(\S.*)$/.exec(line) ?? [];
  if (marks && heading && heading.length <= LONGEST_HEADING)
    return { level: marks.length, heading: heading.trim().replace(/ #+$/, "") };
  const above = before.at(-1)?.trim();
  if (!isMarkdown || !above || above.length > LONGEST_HEADING || before.at(-2)?.trim()) return undefined;
  if (!/^(={3,}|-{3,})\s*$/.test(line)) return undefined;
  before.pop();
  return { level: line.startsWith("=") ? 1 : 2, heading: above };
}

function* proseOf(lines: readonly string[]): Generator<string> {
  let joined = "";
  for (const paragraph of paragraphsOf(lines)) {
    // A line such as "Refunds:" stays with what follows it.
    const room = joined.length < USUAL / 5 ? LONGEST : USUAL;
    if (joined && joined.length + paragraph.length > room) {
      yield joined;
      joined = "";
    }
    joined += joined ? `\n\n${paragraph}` : paragraph;
  }
  if (joined) yield joined;
}

function* paragraphsOf(lines: readonly string[]): Generator<string> {
  let start = 0;
  for (let end = 0; end <= lines.length; end++) {
    if (lines[end]?.trim()) continue;
    const own = lines.slice(start, end);
    const isTable = own.length > 2 && /^[\s|:-]+$/.test(own[1] ?? "") && own[1]?.includes("|");
    yield* isTable
      ? underHeader(own.slice(0, 2).join("\n"), own.slice(2))
      : piecesOf(own.join("\n"), LONGEST);
    start = end + 1;
  }
}

/** The header is the first row that has more than one cell. A line end within quotes is part of its cell. */
function* rowsOf(lines: readonly string[]): Generator<string> {
  const top = lines.findIndex((line) => line.includes(","));
  yield* proseOf(top < 0 ? lines : lines.slice(0, top));
  if (top < 0) return;
  const rows = recordsOf(lines.slice(top));
  yield* underHeader(rows.next().value ?? "", rows);
}

function* recordsOf(lines: readonly string[]): Generator<string, undefined> {
  let [record, isQuoted] = ["", false];
  for (const line of lines) {
    record += record ? `\n${line}` : line;
    if (line.split('"').length % 2 === 0) isQuoted = !isQuoted;
    if (isQuoted) continue;
    if (record) yield record;
    record = "";
  }
  if (record) yield record;
}

/** A row means little without its header, so each passage of a table begins with it. */
function* underHeader(header: string, rows: Iterable<string>): Generator<string> {
  const isRepeated = header.length <= LONGEST;
  if (!isRepeated) yield* piecesOf(header, LONGEST);
  const withHeader = (body: string): string => ((isRepeated ? header : "") + body).trim();
  let body = "";
  for (const row of rows) {
    for (const piece of piecesOf(row, LONGEST)) {
      if (body && body.length + piece.length > USUAL) {
        yield withHeader(body);
        body = "";
      }
      body += `\n${piece}`;
    }
  }
  if (withHeader(body)) yield withHeader(body);
}
