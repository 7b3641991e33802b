/** The options that several commands take, and the readers of options' values. */
import { InvalidArgumentError, Option } from "commander";

export const tenant = new Option("--tenant <id>", 'whose runs (default: "default")');
export const by = new Option("--by <name>", "who, for the journal (default: your user name)");
export const input = (what: string): Option =>
  new Option("--input <file>", `${what}, from a file or - for standard input`);
export const limit = (usual: number): Option =>
  new Option("--limit <count>", "how many to list").argParser(count).default(usual);
export const page = [limit(100), new Option("--after <id>", "the last one of the previous page")];

export function count(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number, 1 or more.");
}

export function port(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Give a number from 0 to 65535.");
}

/** The option may also be repeated. */
export function listed(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(",").map((item) => item.trim())];
}

export function amount(text: string): number {
  if (/^\d*\.?\d+$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a number above 0, such as 0.50.");
}

export function repeated(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text];
}
