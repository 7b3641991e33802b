import { extname } from "node:path";
import { labelToName } from "@exodus/bytes/encoding.js";
import type { Attachment } from "../core/attachments.js";
import { ConvokeError, messageOf } from "../core/errors.js";
import { MAX_FILE_BYTES, tooLarge } from "./limits.js";
import { decode } from "./text.js";

export interface FileInput {
  /** Its ending says what kind of file it is. */
  readonly name: string;
  readonly data: Uint8Array;
  /** For text that is not UTF-8 and has no byte-order mark, such as "gbk". */
  readonly encoding?: string;
}

type Reader = (file: FileInput) => Promise<{ text: string; title?: string }>;

const plain: Reader = async (file) => ({ text: textOf(file).replace(/\r\n?/g, "\n") });
const delimited: Reader = async (file) => (await import("./table.js")).readDelimited(textOf(file));

const READERS: Readonly<Record<string, Reader>> = {
  ...{ ".txt": plain, ".md": plain, ".markdown": plain, ".json": plain },
  ...{ ".csv": delimited, ".tsv": delimited },
  ".xlsx": async ({ name, data }) => (await import("./office.js")).readXlsx(name, data),
  ".docx": async ({ name, data }) => ({ text: await (await import("./office.js")).readDocx(name, data) }),
  ".pdf": async ({ data }) => ({ text: await (await import("./pdf.js")).readPdf(data) }),
};

/** Throws for what the sender can put right. A file that is damaged, locked or a picture is marked unread. */
export async function readAttachment(file: FileInput): Promise<Attachment> {
  // A name goes into a handle, which has to read the same inside JSON.
  const name = file.name.normalize("NFC").replace(/["\\[\]]/g, "_");
  if (file.data.length > MAX_FILE_BYTES) throw tooLarge(name);
  const reader = READERS[extname(name).toLowerCase()];
  if (!reader) {
    throw new ConvokeError(
      "bad-input",
      `${name} is not a kind of file that can be attached. Save it as one of: ${Object.keys(READERS).join(" ")}`,
    );
  }
  try {
    const { text, title } = await reader(file);
    if (text.length > MAX_FILE_BYTES) throw tooLarge(`The text of ${name}`);
    return text.trim() === ""
      ? { name, unread: "It holds no text. It may be empty, or a scan." }
      : { name, text: text.trim(), title };
  } catch (error) {
    if (error instanceof ConvokeError) throw error;
    return { name, unread: `It is damaged, or locked with a password: ${messageOf(error).slice(0, 200)}` };
  }
}

function textOf({ name, data, encoding }: FileInput): string {
  if (encoding !== undefined && !labelToName(encoding)) {
    throw new ConvokeError(
      "bad-input",
      `"${encoding}" is not an encoding. Try "gbk", "big5" or "windows-1252".`,
    );
  }
  const { text, garbled } = decode(data, encoding);
  const at = garbled >= 0 ? garbled : text.indexOf("\0");
  if (at < 0) return text;
  const line = text.slice(0, at).split("\n").length;
  const fix =
    'If it came from Chinese Excel it is GBK: give the encoding "gbk" (--encoding gbk), or save it as UTF-8.';
  throw new ConvokeError("bad-input", `${name}:${line}  This is not ${encoding ?? "UTF-8"} text. ${fix}`);
}
