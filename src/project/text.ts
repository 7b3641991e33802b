import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { isAbsolute, relative } from "node:path";
import { ConvokeError, type ErrorCode, messageOf } from "../core/errors.js";
import { isObject, MAX_JSON_BYTES } from "../core/json.js";
import { MAX_FILE_BYTES, tooLarge } from "../files/limits.js";
import { decode } from "../files/text.js";

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

/** A path as its reader would type it: relative, if it is beneath the working folder. */
export function shortPath(file: string): string {
  const near = relative(process.cwd(), file);
  return near === "" || near.startsWith("..") || isAbsolute(near) ? file : near;
}

/** `name:line:column`, as editors and terminals link it. */
export function placeIn(name: string, text: string, offset: number): string {
  const lines = text.slice(0, offset).split("\n");
  return `${name}:${lines.length}:${(lines.at(-1) ?? "").length + 1}`;
}

export function readFileText(file: string, code: ErrorCode): Promise<string> {
  return readText(createReadStream(file), shortPath(file), code);
}

/** It stops reading at the size limit. */
export async function readText(
  source: AsyncIterable<Buffer>,
  name: string,
  code: ErrorCode,
): Promise<string> {
  const bytes = await readBytes(source, name, code);
  const { text, garbled } = decode(bytes);
  if (garbled < 0) return text;
  const problem = "This file's encoding is not UTF-8; it may be GBK or Windows-1252. Save it as UTF-8.";
  throw new ConvokeError(code, `${placeIn(name, text, garbled)}  ${problem}`);
}

export async function readAttachedBytes(file: string): Promise<Buffer> {
  // Why a file cannot be opened is told by reading it.
  const size = await stat(file).then(
    ({ size }) => size,
    () => 0,
  );
  if (size > MAX_FILE_BYTES) throw tooLarge(shortPath(file));
  return readBytes(createReadStream(file), shortPath(file), "bad-input", MAX_FILE_BYTES);
}

async function readBytes(
  source: AsyncIterable<Buffer>,
  name: string,
  code: ErrorCode,
  limit = MAX_JSON_BYTES,
): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of source) {
      size += chunk.length;
      if (size > limit) break;
      chunks.push(chunk);
    }
  } catch (error) {
    const cause = (isObject(error) && CAUSES[String(error.code)]) || messageOf(error);
    throw new ConvokeError(code, `${name} cannot be read: ${cause}.`, { cause: error });
  }
  if (size <= limit) return Buffer.concat(chunks);
  if (limit === MAX_FILE_BYTES) throw tooLarge(name);
  throw new ConvokeError("too-large", `${name} is over the limit of 10 MB. Pass a reference to the data.`);
}
