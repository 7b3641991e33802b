import { type Json, textOf } from "./json.js";
import type { RunState } from "./state.js";

/** A file as a run holds it: its text, or why it has none. */
export type Attachment = { readonly name: string } & (
  | { readonly text: string /** Rows that stood above a table's header. */; readonly title?: string }
  | { readonly text?: undefined; readonly unread: string }
);

/** What stands for a file in an input. Whoever is given the handle is given the file. */
export function handleOf(name: string): string {
  return `[file: ${name}]`;
}

export function attachmentsIn(run: RunState, input: Json): Attachment[] {
  const text = run.files.size > 0 ? textOf(input) : "";
  return [...run.files.values()].filter(({ name }) => text.includes(handleOf(name)));
}
