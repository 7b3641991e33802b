import { unzipSync, zipSync } from "fflate";
import { MAX_FILE_BYTES, tooLarge } from "./limits.js";
import { type Table, tableOf } from "./table.js";

/**
 * The archive again, uncompressed. Each entry is inflated into no more than the size that it declares,
 * so the readers after this cannot be made to unpack more than the limit.
 */
function unpacked(name: string, data: Uint8Array): Buffer {
  let total = 0;
  const entries = unzipSync(data, {
    filter({ originalSize }) {
      total += originalSize;
      if (total > MAX_FILE_BYTES) throw tooLarge(`${name}, once unpacked,`);
      return true;
    },
  });
  return Buffer.from(zipSync(entries, { level: 0 }));
}

/** A node of mammoth's document tree. */
interface Element {
  readonly type: string;
  readonly value?: string;
  readonly children?: readonly Element[];
}

export async function readDocx(name: string, data: Uint8Array): Promise<string> {
  const { default: mammoth } = await import("mammoth");
  let text = "";
  // Its plain text drops a table's empty cells, so the tree is read. Nothing is left to convert.
  const transformDocument = (document: Element): Element => {
    text = textOf(document);
    return { ...document, children: [] };
  };
  await mammoth.convertToHtml({ buffer: unpacked(name, data) }, { transformDocument });
  return text.replace(/\n{2,}/g, "\n");
}

function textOf({ type, value = "", children = [] }: Element): string {
  if (type === "table") {
    const { title, text } = tableOf(children.map((row) => (row.children ?? []).map(textOf)));
    return `${title ?? ""}\n${text}\n`;
  }
  return (
    value +
    children.map(textOf).join("") +
    (type === "tab" ? "\t" : type === "paragraph" || type === "break" ? "\n" : "")
  );
}

export async function readXlsx(name: string, data: Uint8Array): Promise<Table> {
  const { default: readSheets } = await import("read-excel-file/node");
  const sheets = (await readSheets(unpacked(name, data)))
    .map(({ sheet, data: rows }) => ({ sheet, ...tableOf(rows.map((row) => row.map(cellText))) }))
    .filter(({ text }) => text !== "");
  const [only, another] = sheets;
  if (only && !another) return { text: only.text, ...(only.title && { title: only.title }) };
  return {
    text: sheets
      .map(({ sheet, title, text }) => [`# ${sheet}`, title, text].filter(Boolean).join("\n"))
      .join("\n\n"),
  };
}

/** As Excel shows them: numbers to 15 digits, and a date with no time as a date. */
function cellText(cell: unknown): string {
  if (cell instanceof Date) return cell.toISOString().replace(/(T00:00:00)?\.000Z$/, "");
  return typeof cell === "number" ? String(Number(cell.toPrecision(15))) : String(cell ?? "");
}
