import { Console } from "node:console";
import { Writable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import type { Flags, PageFlags } from "./flags.js";

/** What could move the cursor or reorder what is shown: every control but tab and newline, and bidi marks. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202A-\u202E\u2066-\u2069]/gu;

const writeOut = process.stdout.write.bind(process.stdout);
let eraseLive: (() => void) | undefined;
let lost: Error | undefined;

export function clean(text: string): string {
  return stripVTControlCharacters(text).replace(UNSAFE, "");
}

/** A result, on standard output. */
export function print(text: string): void {
  eraseLive?.();
  writeOut(`${clean(text)}\n`, noteLoss);
}

/** Escapes what `clean` would remove, so that it is safe to show and reads back unchanged. */
export function jsonText(value: unknown, indent?: number): string {
  const escaped = (character: string): string =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, indent).replace(UNSAFE, escaped);
}

export function printJson(value: unknown): void {
  print(jsonText(value, 2));
}

export function printEither({ json }: Flags, value: unknown, text: () => string): void {
  if (json) printJson(value);
  else print(text());
}

/** One page of a list, and how to get the next. */
export function printPage(
  page: readonly { id: string }[],
  flags: PageFlags,
  none: string,
  text: () => string,
): void {
  if (flags.json) printJson(page);
  else if (page.length > 0) print(text());
  else say(none);
  if (page.length === flags.limit) say(`There may be more: add --after ${page.at(-1)?.id}`);
}

/** Progress or an error, on standard error. */
export function say(text: string): void {
  writeErr(`${text}\n`);
}

/** A live display registers how to erase itself, which is done before any other output. */
export function whileLive(erase: (() => void) | undefined): void {
  eraseLive = erase;
}

/** Keeps standard output for results: whatever users' code logs goes to standard error. */
export function claimStreams(): void {
  const logs = new Writable({
    write(chunk, _encoding, done) {
      writeErr(String(chunk));
      done();
    },
  });
  Object.assign(console, new Console(logs));
  process.stdout.write = logs.write.bind(logs);
  // A reader that has gone away must not stop a run halfway.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
}

/** Resolves once all has been written, with false if a result could not be. */
export async function flush(): Promise<boolean> {
  await new Promise((resolve) => writeOut("", resolve));
  if (lost) say(`The result could not be written: ${lost.message}`);
  await new Promise((resolve) => process.stderr.write("", resolve));
  return !lost;
}

function writeErr(text: string): void {
  eraseLive?.();
  process.stderr.write(clean(text));
}

function noteLoss(error?: NodeJS.ErrnoException | null): void {
  if (error && !["EPIPE", "ECONNRESET", "ERR_STREAM_DESTROYED"].includes(error.code ?? "")) lost ??= error;
}
