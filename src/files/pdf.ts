import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { extractText, getDocumentProxy } from "unpdf";

/** Without these, text in a Chinese font that is not embedded is silently left out. */
const CMAPS = join(dirname(createRequire(import.meta.url).resolve("pdfjs-dist/package.json")), "cmaps/");

/** Text only: nothing in the file is run. A page with none says so, unless they all have none. */
export async function readPdf(data: Uint8Array): Promise<string> {
  const options = { cMapUrl: CMAPS, cMapPacked: true, isEvalSupported: false, verbosity: 0 };
  const pdf = await getDocumentProxy(new Uint8Array(data), options);
  try {
    const pages = (await extractText(pdf)).text.map((page) => page.trim());
    if (!pages.some(Boolean)) return "";
    return pages
      .map((page, index) => page || `[Page ${index + 1} has no text. It may be a scan.]`)
      .join("\n\n");
  } finally {
    await pdf.destroy();
  }
}
