import measure from "fast-string-truncated-width";
import type { Json } from "../core/json.js";
import { KINDS } from "../core/kinds/index.js";
import type { Usage } from "../core/state.js";
import type { TaskView } from "../views/types.js";
import { clean, jsonText } from "./output.js";

/** Flattens outside text to one line, so that it cannot imitate a row or a suggested command. */
export function oneLine(text: string): string {
  return clean(text).replace(/\s+/g, " ").trim();
}

/** In terminal columns, of which a Chinese character takes two. */
export function widthOf(text: string): number {
  return measure(text).width;
}

/** By bisection, since the library's own cut overshoots after full-width punctuation. */
export function clip(text: string, columns: number): string {
  if (widthOf(text) <= columns) return text;
  let [fits, overflows] = [0, text.length];
  while (overflows - fits > 1) {
    const middle = (fits + overflows) >> 1;
    if (widthOf(text.slice(0, middle)) < columns) fits = middle;
    else overflows = middle;
  }
  return `${text.slice(0, fits).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** The start of some text, on one line. */
export function excerpt(text: string, columns: number): string {
  return clip(oneLine(text.slice(0, columns * 8)), columns);
}

/** Aligned columns. On a terminal, the last is cut where a row would wrap. */
export function table(rows: readonly (readonly string[])[]): string {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  }
  const padded = (cell: string, column: number): string =>
    cell + " ".repeat((widths[column] ?? 0) - widthOf(cell) + 2);
  const line = (row: readonly string[]): string => {
    const start = row.slice(0, -1).map(padded).join("");
    const room = Math.max((process.stdout.columns || Infinity) - widthOf(start), 20);
    return (start + clip(row.at(-1) ?? "", room)).trimEnd();
  };
  return rows.map(line).join("\n");
}

export type Fields = Readonly<Record<string, string | undefined | false>>;

/** Labelled lines, without those that have nothing to say. A value's further lines stay under its first. */
export function fields(entries: Fields, indent = ""): string {
  const shown = Object.entries(entries).flatMap(([label, value]) => (value ? [{ label, value }] : []));
  const width = Math.max(0, ...shown.map(({ label }) => label.length)) + 2;
  const hang = `\n${indent}${" ".repeat(width)}`;
  return shown
    .map(({ label, value }) => indent + label.padEnd(width) + value.replaceAll("\n", hang))
    .join("\n");
}

/** One line for each of the first few. */
export function listed<Item>(items: readonly Item[], line: (item: Item) => string, most = 20): string {
  const lines = items.slice(0, most).map((item) => excerpt(line(item), 300));
  return [...lines, ...(items.length > most ? [`and ${items.length - most} more`] : [])].join("\n");
}

/** Text as it is, anything else as indented JSON. */
export function valueText(value: Json): string {
  return typeof value === "string" ? value : jsonText(value, 2);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${ms} ms`;
  if (ms < 120_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

/** In local time. */
export function moment(iso: string): string {
  return new Date(iso).toLocaleString("sv-SE");
}

/** Empty where no model was called. A tilde marks an estimate. */
export function tokenCount({ modelCalls, inputTokens, outputTokens, estimated }: Usage): string {
  return modelCalls === 0
    ? ""
    : `${estimated ? "~" : ""}${(inputTokens + outputTokens).toLocaleString("en-US")}`;
}

export function tokens(usage: Usage): string {
  return usage.modelCalls === 0 ? "" : `${tokenCount(usage)} tokens`;
}

export function dollars(usd: number | null): string {
  return usd === null ? "unknown" : `$${usd.toFixed(4)}`;
}

export function spending(usage: Usage): string {
  if (usage.modelCalls === 0) return "no model calls";
  return `${counted(usage.modelCalls, "model call")}, ${tokens(usage)}, ${usage.usd === null ? "price " : ""}${dollars(usage.usd)}`;
}

/** A task's id or path, plus its runnable's name where that differs. */
export function taskLabel(task: TaskView, address = task.id): string {
  const { id, name, kind } = task;
  return id === name || KINDS[kind].isOwnersWork ? address : `${address} (${name})`;
}

/** The most useful short note on a task's present state. */
export function taskNote(task: TaskView): string {
  const { error, summary, description, kind, attempts } = task;
  const result = KINDS[kind].hasOwnSummary ? summary : undefined;
  const marks = [...(attempts > 1 ? [`attempt ${attempts}`] : []), ...marksOf(task)];
  const note = error ? `${error.code}: ${error.message}` : (routingNote(task) ?? result ?? description ?? "");
  return excerpt(marks.length > 0 ? `(${marks.join(", ")}) ${note}` : note, 160);
}

export function marksOf(task: TaskView): string[] {
  return (["replayed", "cached", "stale", "redone", "doubtful"] as const).filter((mark) => task[mark]);
}

export function routingNote({ routing }: TaskView): string | undefined {
  return routing && `to ${routing.choice ?? "nobody"}, by ${routing.stage}: ${oneLine(routing.reason)}`;
}
