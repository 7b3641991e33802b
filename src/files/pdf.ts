import { extractText, getDocumentProxy } from "unpdf";

/** In base64, by file name. The build puts them here: see vite.reader.ts. */
declare const PDF_CMAPS: Readonly<Record<string, string>>;
const CMAPS = PDF_CMAPS;

/** Gives pdf.js its character maps. Without them, text in a Chinese font that is not embedded is silently left out. */
class BinaryDataFactory {
  async fetch({ filename }: { readonly filename: string }): Promise<Uint8Array> {
    const cmap = CMAPS[filename];
    if (cmap === undefined) throw new Error(`There is no ${filename}.`);
    return new Uint8Array(Buffer.from(cmap, "base64"));
  }
}

/** Text only: nothing in the file is run. A page with none says so, unless they all have none. */
export async function readPdf(data: Uint8Array, outlined = false): Promise<string> {
  const options = { BinaryDataFactory, cMapPacked: true, isEvalSupported: false, verbosity: 0 };
  const pdf = await getDocumentProxy(new Uint8Array(data), options);
  try {
    const pages: string[] = [];
    for (const [index, text] of (await extractText(pdf)).text.entries()) {
      const notes: Annotation[] = await (await pdf.getPage(index + 1)).getAnnotations();
      pages.push([text.trim(), ...new Set(notes.flatMap(filledIn))].join("\n").trim());
    }
    if (!pages.some(Boolean)) return "";
    if (outlined) return pages.map((page) => page.replaceAll("\f", "\n")).join("\f");
    return pages
      .map((page, index) => page || `[Page ${index + 1} has no text. It may be a scan.]`)
      .join("\n\n");
  } finally {
    await pdf.destroy();
  }
}

/** As pdf.js gives one. */
interface Annotation {
  readonly subtype: string;
  readonly fieldName?: string;
  readonly fieldValue?: string | readonly string[] | null;
  readonly contentsObj?: { readonly str: string };
}

/** What was entered in a form, or typed onto a page, is no part of the page's own text. */
function filledIn({ subtype, fieldName, fieldValue, contentsObj }: Annotation): string[] {
  if (subtype === "FreeText") return contentsObj?.str ? [`[${contentsObj.str}]`] : [];
  const value = [fieldValue ?? []].flat().join(", ");
  return subtype === "Widget" && value ? [`[${fieldName}: ${value}]`] : [];
}
