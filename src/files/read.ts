import type { Attachment } from "../core/attachments.js";
import { contentOf, formatOf } from "./formats.js";
import { MAX_FILE_BYTES, tooLarge } from "./limits.js";

export interface FileInput {
  /** Its ending says what kind of file it is. */
  readonly name: string;
  readonly data: Uint8Array;
  /** For text that is not UTF-8 and has no byte-order mark, such as "gbk". */
  readonly encoding?: string;
}

export async function readAttachment({ name: given, data, encoding }: FileInput): Promise<Attachment> {
  // A name goes into a handle, which has to read the same inside JSON.
  const name = given.normalize("NFC").replace(/["\\[\]]/g, "_");
  if (data.length > MAX_FILE_BYTES) throw tooLarge(name);
  const read = data.length <= formatOf(name).harmless ? contentOf : (await import("./apart.js")).readApart;
  return { name, ...(await read({ name, data, encoding })) };
}
