import type { Attachment } from "../core/attachments.js";
import { type Content, contentOf, formatOf } from "./formats.js";
import { MAX_FILE_BYTES, tooLarge } from "./limits.js";

export interface FileInput {
  /** Its ending says what kind of file it is. */
  readonly name: string;
  readonly data: Uint8Array;
  /** For text that is not UTF-8 and has no byte-order mark, such as "gbk". */
  readonly encoding?: string;
}

export interface FileRequest extends FileInput {
  /** Asks for Markdown's marks before a document's headings, and a form feed between a PDF's pages. */
  readonly outlined?: boolean;
}

export async function readAttachment({ name: given, data, encoding }: FileInput): Promise<Attachment> {
  // A name goes into a handle, which has to read the same inside JSON.
  const name = given.normalize("NFC").replace(/["\\[\]]/g, "_");
  if (data.length > MAX_FILE_BYTES) throw tooLarge(name);
  return { name, ...(await readContent({ name, data, encoding })) };
}

export async function readContent(file: FileRequest): Promise<Content> {
  const isHarmless = file.data.length <= formatOf(file.name).harmless;
  return isHarmless ? contentOf(file) : (await import("./apart.js")).readApart(file);
}
