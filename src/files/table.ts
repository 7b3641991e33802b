import { parse } from "csv-parse/sync";

export interface Table {
  /** Comma-separated, with no empty rows: the same for every way of saving the same table. */
  readonly text: string;
  readonly title?: string;
}

/** On a tie the rarer character wins: commas are common inside cells. */
const DELIMITERS = ["\t", ";", ","];
const SAMPLE_ROWS = 50;

export function readDelimited(source: string): Table {
  // Excel's own way of saying which.
  const [hint = "", stated] = /^sep=(.)\r?\n/.exec(source) ?? [];
  const text = source.slice(hint.length);
  const rowsBy = (delimiter: string, to?: number): string[][] =>
    parse(text, {
      delimiter,
      to,
      record_delimiter: ["\r\n", "\n", "\r"],
      relax_column_count: true,
      relax_quotes: true,
      skip_empty_lines: true,
    });
  // The right delimiter gives the header and the most rows one width. A decimal comma gives no header.
  const score = (delimiter: string): number => {
    try {
      const widths = rowsBy(delimiter, SAMPLE_ROWS).map((row) => row.length);
      return Math.max(
        0,
        ...widths.map((width) => (width > 1 ? widths.filter((other) => other === width).length : 0)),
      );
    } catch {
      return -1;
    }
  };
  const [best = ","] = DELIMITERS.toSorted((a, b) => score(b) - score(a));
  return tableOf(rowsBy(stated ?? best));
}

export function tableOf(cells: readonly (readonly string[])[]): Table {
  const trimmed = cells.map((row) => row.map((cell) => cell.trim().replace(/\r\n?/g, "\n")));
  const rows = trimmed
    .map((row) => row.slice(0, row.findLastIndex(Boolean) + 1))
    .filter((row) => row.length > 0);
  // Rows that have only a first cell, above the first that has more, are a title.
  const header = Math.max(
    0,
    rows.findIndex((row) => row.length > 1),
  );
  const body = rows.slice(header);
  const width = body[0]?.length ?? 0;
  const line = (row: readonly string[]): string =>
    row.map(quoted).join(",") + ",".repeat(Math.max(0, width - row.length));
  const title = rows
    .slice(0, header)
    .map((row) => row.join(""))
    .join("\n");
  return { text: body.map(line).join("\n"), ...(title && { title }) };
}

function quoted(cell: string): string {
  return /[",\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
}
