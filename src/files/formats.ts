import { labelToName } from "@exodus/bytes/encoding.js";
import { ConvokeError, messageOf } from "../core/errors.js";
import { MAX_FILE_BYTES, tooLarge } from "./limits.js";
import type { FileRequest } from "./read.js";
import { decode } from "./text.js";

export type Content = { readonly text: string; readonly title?: string } | { readonly unread: string };

type Reader = (file: FileRequest) => Promise<{ text: string; title?: string }>;

/** The readers that only the child process has, by the ending of a file's name. */
export type PackedReaders = Readonly<Record<string, Reader>>;

interface Format {
  readonly read?: Reader;
  /** Files up to this size are read in the caller's process, since they cannot take much time or memory. */
  readonly harmless: number;
}

const plain: Format = {
  read: async (file) => ({ text: textOf(file).replace(/\r\n?/g, "\n") }),
  harmless: MAX_FILE_BYTES,
};

const delimited: Format = {
  read: async (file) => (await import("./table.js")).readDelimited(file.name, textOf(file)),
  harmless: 256 * 1024,
};

const packed: Format = { harmless: 0 };

/** By the ending of a file's name. */
const FORMATS: Readonly<Record<string, Format>> = {
  ".txt": plain,
  ".md": plain,
  ".markdown": plain,
  ".json": plain,
  ".csv": delimited,
  ".tsv": delimited,
  ".xlsx": packed,
  ".docx": packed,
  ".pdf": packed,
};

function endingOf(name: string): string {
  return /\.[^.]*$/.exec(name)?.[0].toLowerCase() ?? "";
}

export function formatOf(name: string): Format {
  const format = FORMATS[endingOf(name)];
  if (format) return format;
  throw new ConvokeError(
    "bad-input",
    `${name} is not a kind of file that Convoke reads. Save it as one of: ${Object.keys(FORMATS).join(" ")}`,
  );
}

/** Throws for what the sender can put right. A file that is damaged, locked or a picture is marked unread. */
export async function contentOf(file: FileRequest, readers: PackedReaders = {}): Promise<Content> {
  if (file.data.length === 0) return { unread: "It is empty." };
  const read = formatOf(file.name).read ?? readers[endingOf(file.name)];
  if (!read) throw new Error(`${file.name} must be read in the child process.`);
  try {
    const { text, title } = await read(file);
    if (text.length > MAX_FILE_BYTES) throw tooLarge(`The text of ${file.name}`);
    return text.trim() === ""
      ? { unread: "It holds no text. It may be empty, or a scan." }
      : { text: file.outlined ? text : text.trim(), title };
  } catch (error) {
    if (error instanceof ConvokeError) throw error;
    return { unread: `It is damaged, or locked with a password: ${messageOf(error).slice(0, 200)}` };
  }
}

const FIXES = {
  garbled:
    'If it came from Chinese Excel it is GBK: give the encoding "gbk" (--encoding gbk), or save it as UTF-8. Western Excel writes "windows-1252".',
  nul: 'Remove it. If the file is UTF-16 with no byte-order mark, give the encoding "utf-16le" (--encoding utf-16le).',
};

function textOf({ name, data, encoding }: FileRequest): string {
  if (encoding !== undefined && !labelToName(encoding)) {
    throw new ConvokeError(
      "bad-input",
      `"${encoding}" is not an encoding. Try "gbk", "big5" or "windows-1252".`,
    );
  }
  const { text, garbled } = decode(data, encoding);
  const fault = (at: number, problem: string): Error =>
    new ConvokeError("bad-input", `${name}:${text.slice(0, at).split("\n").length}  ${problem}`);
  const nul = text.indexOf("\0");
  if (nul >= 0) throw fault(nul, `This line has a NUL character, which text does not. ${FIXES.nul}`);
  if (garbled >= 0) throw fault(garbled, `This is not ${encoding ?? "UTF-8"} text. ${FIXES.garbled}`);
  return text;
}
