import readSheets from "read-excel-file/node";
import { edited, repack, unpack } from "./archive.js";
import { type Table, tableOf } from "./table.js";

export async function readXlsx(name: string, data: Uint8Array): Promise<Table> {
  const parts = unpack(name, data);
  for (const [path, part] of Object.entries(parts)) {
    if (/worksheets\/[^/]+\.xml$/.test(path)) parts[path] = edited(part, withFaultsAsText);
  }
  const sheets = (await readSheets(repack(parts)))
    .map(({ sheet, data: rows }) => ({
      sheet,
      ...tableOf(name, (take) => {
        for (const row of rows) take(row.map(cellText));
      }),
    }))
    .filter(({ text }) => text !== "");
  const [only, another] = sheets;
  if (only && !another) return { text: only.text, ...(only.title && { title: only.title }) };
  return {
    text: sheets
      .map(({ sheet, title, text }) => [`# ${sheet}`, title, text].filter(Boolean).join("\n"))
      .join("\n\n"),
  };
}

/** The reader gives an empty cell for an error such as #DIV/0!, and for a formula that was saved with no result. */
function withFaultsAsText(sheet: string): string {
  return sheet
    .replace(/(<c [^<>]*\bt=)"e"/g, '$1"str"')
    .replace(
      /<c (r="\w+")(?![^<>]*\bt="str")[^<>]*><f\b[^<>]*>([^<]+)<\/f>(?:<v ?\/>|<v><\/v>)?<\/c>/g,
      '<c $1 t="str"><v>=$2</v></c>',
    );
}

/** As Excel shows them: numbers to 15 digits, a date with no time as a date, and a time with no date as a time. */
function cellText(cell: unknown): string {
  if (cell instanceof Date) {
    const second = new Date(Math.round(cell.getTime() / 1000) * 1000);
    return second.toISOString().replace(/^1899-12-3[01]T|(T00:00:00)?\.000Z$/g, "");
  }
  return typeof cell === "number" ? String(Number(cell.toPrecision(15))) : String(cell ?? "");
}
