import mammoth from "mammoth";
import { edited, type Parts, repack, unpack } from "./archive.js";
import { tableOf } from "./table.js";

/** A node of mammoth's document tree. */
interface Element {
  readonly type: string;
  readonly value?: string;
  readonly styleName?: string | null;
  readonly checked?: boolean;
  readonly colSpan?: number;
  readonly rowSpan?: number;
  readonly children?: readonly Element[];
}

interface Document extends Element {
  readonly notes: { resolve(reference: Element): { readonly body: readonly Element[] } | null };
}

const ENDINGS: Readonly<Record<string, string>> = { tab: "\t", paragraph: "\n", break: "\n" };

export async function readDocx(name: string, data: Uint8Array, outlined = false): Promise<string> {
  const parts = unpack(name, data);
  const body = await bodyOf(name, parts, outlined);
  const text = [
    ...(await marginsOf(name, parts, "header")),
    body,
    ...(await marginsOf(name, parts, "footer")),
  ];
  return outlined ? text.join("\n") : text.join("\n").replace(/\n{2,}/g, "\n");
}

/** A letterhead or terms may stand only here. Mammoth reads neither, so each is handed to it as a body. */
async function marginsOf(name: string, parts: Parts, kind: "header" | "footer"): Promise<Set<string>> {
  const texts = new Set<string>();
  for (const [path, part] of Object.entries(parts)) {
    if (!new RegExp(`^word/${kind}\\d*\\.xml$`).test(path)) continue;
    const asBody = edited(part, (markup) =>
      markup.replace(/<w:(hdr|ftr)\b([^>]*)>(.*)<\/w:\1>/s, "<w:document$2><w:body>$3</w:body></w:document>"),
    );
    const links = parts[`${path.replace("/", "/_rels/")}.rels`];
    if (!Buffer.from(asBody).includes("<w:body>")) continue;
    const alone = { "word/document.xml": asBody, ...(links && { "word/_rels/document.xml.rels": links }) };
    texts.add(await bodyOf(name, alone));
  }
  return texts;
}

async function bodyOf(name: string, parts: Parts, outlined = false): Promise<string> {
  let text = "";
  // Its plain text drops notes and a table's empty cells, so the tree is read. Nothing is left to convert.
  const transformDocument = (document: Document): Document => {
    text = textOf(name, document, outlined);
    return { ...document, children: [] };
  };
  await mammoth.convertToHtml({ buffer: repack(parts) }, { transformDocument });
  return text;
}

function textOf(name: string, document: Document, outlined: boolean): string {
  const read = (element: Element): string => {
    const { type, value = "", checked, children = [] } = element;
    if (type === "checkbox") return checked ? "[x]" : "[ ]";
    if (type === "noteReference") {
      return ` [${(document.notes.resolve(element)?.body ?? []).map(read).join("").trim()}]`;
    }
    if (type !== "table") return value + children.map(read).join("") + (ENDINGS[type] ?? "");
    const rows = gridOf(children, read);
    const { title = "", text } = tableOf(name, (take) => {
      for (const row of rows) take(row);
    });
    return `${title}\n${text}\n`;
  };
  if (!outlined) return read(document);
  return (document.children ?? []).map((block) => marked(block, read(block))).join("\n");
}

/** Word keeps these styles' English names in every language. */
function marked({ styleName }: Element, text: string): string {
  const [style, level = "0"] = /^(?:title|heading ([1-5]))$/i.exec(styleName ?? "") ?? [];
  if (!style || !text.trim()) return text.replace(/^#/gm, " #");
  return `${"#".repeat(Number(level) + 1)} ${text.trim().replace(/\s+/g, " ")}\n`;
}

/** A merged cell is one element. Its text goes in its first place, so that the cells beside it keep their columns. */
function gridOf(rows: readonly Element[], read: (cell: Element) => string): string[][] {
  const grid: string[][] = rows.map(() => []);
  for (const [top, { children = [] }] of rows.entries()) {
    const own = grid[top] ?? [];
    let left = 0;
    for (const cell of children) {
      while (own[left] !== undefined) left++;
      const { colSpan = 1, rowSpan = 1 } = cell;
      for (const row of grid.slice(top, top + rowSpan)) {
        for (let column = left; column < left + colSpan; column++) row[column] = "";
      }
      own[left] = read(cell);
    }
  }
  return grid.map((row) => Array.from(row, (cell = "") => cell));
}
