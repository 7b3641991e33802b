/** What a knowledge source's folder holds, and what each file says. */
import { subtle } from "node:crypto";
import type { BigIntStats } from "node:fs";
import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { ConvokeError, messageOf, suggest } from "../core/errors.js";
import { formatOf } from "../files/formats.js";
import { MAX_FILE_BYTES } from "../files/limits.js";
import { readContent } from "../files/read.js";
import { inSlices } from "../routing/slices.js";
import { passagesOf } from "./passages.js";
import { type Folder, isUnder, settingsFor } from "./settings.js";

export interface Listed {
  /** From the folder, with forward slashes. */
  readonly file: string;
  readonly path: string;
  /** The same only while the file is. A file that has just changed has none, since file systems' clocks are coarse. */
  readonly stamp?: string;
  /** Why it cannot be read, where that shows without opening it. */
  readonly trouble?: string;
}

export interface Reading {
  readonly passages: Awaited<ReturnType<typeof cut>>;
  readonly trouble?: string;
}

/** Hidden files, and what Office and Windows leave beside documents. */
const IGNORED = /^(\.|~\$)|^(thumbs\.db|desktop\.ini)$/i;
const SETTLING_MS = 2000;

/** Throws if the folder cannot be listed, or if a setting names nothing in it. */
export async function listFolder(folder: Folder): Promise<Listed[]> {
  const where = `knowledge "${folder.name}"`;
  const listed: Listed[] = [];
  await walk(folder.from, "", [], listed).catch((error) => {
    throw new ConvokeError(
      "bad-config",
      `${where} cannot list its folder ${folder.from}: ${reasonOf(error)}`,
    );
  });
  // A restricted file that was renamed would otherwise be open to everyone.
  const stray = Object.keys(folder.restricted).find(
    (place) => !listed.some(({ file }) => isUnder(file, place)),
  );
  if (stray === undefined) return listed;
  const hint = suggest(
    stray,
    listed.map(({ file }) => file),
  );
  throw new ConvokeError(
    "bad-config",
    `${where} restricts "${stray}", but its folder has no file there.${hint}`,
  );
}

/** Links are followed, except back to a folder in `above`. */
async function walk(at: string, prefix: string, above: readonly string[], listed: Listed[]): Promise<void> {
  const { dev, ino } = await stat(at, { bigint: true });
  const identity = `${dev} ${ino}`;
  if (above.includes(identity)) return;
  for (const name of (await readdir(at)).sort()) {
    if (IGNORED.test(name)) continue;
    const [file, path] = [prefix + name.normalize("NFC"), join(at, name)];
    try {
      const stats = await stat(path, { bigint: true });
      if (stats.isDirectory()) await walk(path, `${file}/`, [...above, identity], listed);
      else listed.push({ file, path, stamp: stampOf(stats), trouble: troubleOf(file, stats) });
    } catch (error) {
      listed.push({ file, path, trouble: `${file} cannot be opened: ${reasonOf(error)}` });
    }
  }
}

function stampOf({ ino, size, mtimeNs, ctimeNs, ctimeMs }: BigIntStats): string | undefined {
  return Math.abs(Date.now() - Number(ctimeMs)) < SETTLING_MS
    ? undefined
    : `${ino} ${size} ${mtimeNs} ${ctimeNs}`;
}

function troubleOf(file: string, stats: BigIntStats): string | undefined {
  if (!stats.isFile()) return `${file} is not an ordinary file.`;
  if (stats.size > MAX_FILE_BYTES) return `${file} is over the limit of 50 MB. Split it.`;
  try {
    return void formatOf(file);
  } catch (error) {
    return messageOf(error);
  }
}

/** Node's message ends with the whole path, which a model need not see. */
export function reasonOf(error: unknown): string {
  return `${messageOf(error)
    .replace(/^\w+: (.*?), \w+ '.*/s, "$1")
    .replace(/\.$/, "")}.`;
}

export async function openFile({ path }: Listed): Promise<{ data: Uint8Array; digest: string }> {
  const data = await readFile(path);
  return { data, digest: Buffer.from(await subtle.digest("SHA-256", data)).toString("hex") };
}

/** Throws only for a fault that is not the file's, so that another try may succeed. */
export async function readPassages(folder: Folder, file: string, data: Uint8Array): Promise<Reading> {
  const encoding = settingsFor(folder.encodings, file).at(-1);
  try {
    const content = await readContent({ name: file, data, encoding, outlined: true });
    if ("unread" in content) return { passages: [], trouble: `${file} was not read. ${content.unread}` };
    const passages = await cut({ file, ...content });
    const pages = file.toLowerCase().endsWith(".pdf") ? content.text.split("\f") : [];
    const blank = pages.flatMap((page, at) => (page.trim() ? [] : [at + 1]));
    const which = `${blank.slice(0, 10).join(", ")}${blank.length > 10 ? ", …" : ""}`;
    return {
      passages,
      trouble: which ? `${file} has no text on page ${which}. It may be a scan.` : undefined,
    };
  } catch (error) {
    if (error instanceof ConvokeError) return { passages: [], trouble: error.message };
    throw error;
  }
}

function cut(outline: Parameters<typeof passagesOf>[0]) {
  return inSlices(passagesOf(outline));
}

/** Reads every file and stores nothing, for `check`. It gives what could not be read. */
export async function checkFolder(folder: Folder): Promise<string[]> {
  const listed = await listFolder(folder);
  const troubles = listed.length === 0 ? [`Its folder ${folder.from} has no files.`] : [];
  for (const { file, path, trouble: known } of listed) {
    const read = async () => (await readPassages(folder, file, await readFile(path))).trouble;
    const trouble = known ?? (await read().catch((error) => `${file} cannot be opened: ${reasonOf(error)}`));
    if (trouble) troubles.push(trouble);
  }
  return troubles.map((trouble) => `knowledge "${folder.name}": ${trouble}`);
}
