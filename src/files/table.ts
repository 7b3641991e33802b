import { CsvError, parse } from "csv-parse/sync";
import { ConvokeError } from "../core/errors.js";
import { MAX_FILE_BYTES, tooLarge } from "./limits.js";

export interface Table {
  /** Comma-separated, with no empty rows: the same for every way of saving the same table. */
  readonly text: string;
  readonly title?: string;
}

type Take = (row: readonly string[]) => void;
/** Hands over each row in turn, so that they are never all held. */
type Rows = (take: Take) => void;

/** On a tie the rarer character wins: commas are common inside cells. */
const DELIMITERS = ["\t", ";", ","];
const SAMPLE_ROWS = 50;
const SAMPLE_LENGTH = 1024 * 1024;
const LINES_IN_A_BLOCK = 4096;

export function readDelimited(name: string, source: string): Table {
  // Excel's own way of saying which.
  const [hint = "", stated] = /^sep=(.)\r?\n/.exec(source) ?? [];
  const text = source.slice(hint.length);
  const { delimiter, width } = shapeOf(text.slice(0, SAMPLE_LENGTH), stated ? [stated] : DELIMITERS);
  // The parser is six times slower on rows that are not as wide as the first, which may be a title.
  const bytes = Buffer.from(`${delimiter.repeat(width - 1)}\n${text}`);
  return tableOf(name, (take) => {
    const unclosed = eachRow(bytes, delimiter, take);
    if (unclosed === undefined) return;
    const problem = 'A quote (") opens a cell in this row and is never closed. Close it, or remove it.';
    throw new ConvokeError("bad-input", `${name}:${unclosed - (hint ? 0 : 1)}  ${problem}`);
  });
}

/** Gives the line of a row whose quote is never closed, if there is one. */
function eachRow(source: Buffer | string, delimiter: string, take: Take, to?: number): number | undefined {
  let line = 1;
  try {
    parse(source, {
      delimiter,
      to,
      record_delimiter: ["\r\n", "\n", "\r"],
      relax_column_count: true,
      relax_quotes: true,
      on_record(row, { lines }) {
        line = lines + 1;
        take(row);
        return null;
      },
    });
    return undefined;
  } catch (error) {
    if (error instanceof CsvError && error.code === "CSV_QUOTE_NOT_CLOSED") return line;
    throw error;
  }
}

/** The right delimiter gives the header and the most rows one width. A decimal comma gives no header. */
function shapeOf(sample: string, delimiters: readonly string[]): { delimiter: string; width: number } {
  const scored = delimiters.map((delimiter) => {
    const widths: number[] = [];
    eachRow(sample, delimiter, ({ length }) => length > 1 && widths.push(length), SAMPLE_ROWS);
    const alike = widths.map((width) => widths.filter((other) => other === width).length);
    const score = Math.max(0, ...alike);
    return { delimiter, score, width: widths[alike.indexOf(score)] ?? 1 };
  });
  return scored.reduce((best, one) => (one.score > best.score ? one : best));
}

/** `margin` is the number of columns on the left that hold nothing. */
export function tableOf(name: string, rows: Rows, margin = 0): Table {
  const above = new Lines(name);
  const body = new Lines(name);
  let width = 0;
  let indent = Number.POSITIVE_INFINITY;
  rows((row) => {
    const cells = row.slice(margin).map((cell) => cell.trim().replace(/\r\n?/g, "\n"));
    cells.length = cells.findLastIndex(Boolean) + 1;
    if (cells.length === 0) return;
    indent = Math.min(indent, cells.findIndex(Boolean));
    // Rows that have only a first cell, above the first that has more, are a title.
    if (width === 0 && cells.length === 1) return above.add(cells.join(""));
    width ||= cells.length;
    body.add(cells.map(quoted).join(",") + ",".repeat(Math.max(0, width - cells.length)));
  });
  if (indent > 0 && width > 0) return tableOf(name, rows, indent);
  const title = above.text();
  // One column has no header to tell from a title, and no cells to tell apart.
  return width === 0 ? { text: title } : { text: body.text(), ...(title && { title }) };
}

function quoted(cell: string): string {
  return /[",\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
}

/** Joined in blocks, since millions of short strings take many times the room of their text. */
class Lines {
  readonly #blocks: string[] = [];
  #recent: string[] = [];
  #length = -1;

  constructor(private readonly name: string) {}

  add(line: string): void {
    this.#length += line.length + 1;
    if (this.#length > MAX_FILE_BYTES) throw tooLarge(`The text of ${this.name}`);
    if (this.#recent.push(line) < LINES_IN_A_BLOCK) return;
    this.#blocks.push(this.#recent.join("\n"));
    this.#recent = [];
  }

  text(): string {
    return [...this.#blocks, ...this.#recent].join("\n");
  }
}
