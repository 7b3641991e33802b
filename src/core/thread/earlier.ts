/** What a turn is told of its thread. It is journalled once, before the turn begins, so prompts can be rebuilt. */

import { isObject, type Json } from "../json.js";
import type { RunState } from "../state.js";

export type Earlier = {
  /** The latest messages, oldest first. */
  readonly said: readonly Said[];
  readonly older?: Older;
  readonly unfinished: readonly Unfinished[];
  /** The number of the turn's own message. Absent where the caller keeps the conversation. */
  readonly message?: number;
  /** Earlier messages of its requester that their own turns left unread, and that this one is shown. */
  readonly inherited?: readonly number[];
  /** The member that a router gave the turn before this one to. */
  readonly member?: string;
};

/** A "record" is Convoke's own note of how a turn ended and what it wrote. */
export type Said = { readonly from: Sender | "record"; readonly text: string };
export type Sender = "requester" | "system" | "staff";

/** The messages that are too old to be shown. */
export type Older = {
  readonly count: number;
  /** The thread's summary so far, if it has one, and then the messages that it does not cover yet. */
  readonly lines: readonly string[];
  /** Whether `lines` is only that summary. */
  readonly isSummary: boolean;
  /** Those that have most in common with the new message. */
  readonly found: readonly string[];
};

/** A turn that has not ended, and can still write. */
export type Unfinished = {
  readonly run: string;
  /** The number of its message, with which the ids of its calls begin. */
  readonly message: number;
  /** What it was asked, and how it stands. */
  readonly text: string;
  /** `same` is a digest of the tool and its arguments, by which a later turn's repeat is known. */
  readonly calls: readonly {
    readonly id: string;
    readonly tool: string;
    readonly text: string;
    readonly same?: string;
  }[];
  /** Only the person who asked for work can withdraw it. */
  readonly isTheirs: boolean;
  /** It has an agent or a lead. */
  readonly usesModel: boolean;
};

/** Why a turn was stopped. `by` is the run that withdrew or replaced it, or the member of staff. */
export interface Stopped {
  readonly why: "withdrawn" | "replaced" | "staff";
  readonly by: string;
  readonly reason?: string;
}

export type Exchange = { readonly request: string; readonly answer: string };

export function earlierFrom(history: readonly Exchange[]): Earlier {
  const said = history.flatMap(({ request, answer }): Said[] => [
    { from: "requester", text: request },
    { from: "system", text: answer },
  ]);
  return { said, unfinished: [] };
}

/** The words of a message that holds nothing else: text, or `{ text }`. */
export function plainTextOf(input: Json | undefined): string | undefined {
  const text = isObject(input) && Object.keys(input).length === 1 ? input.text : input;
  return typeof text === "string" ? text : undefined;
}

/** Whether anything came before the run's request. */
export function hasEarlier({ earlier }: RunState): boolean {
  return earlier !== undefined && earlier.said.length + earlier.unfinished.length > 0;
}

/** Whether the run's request is a message of its thread. A rehearsal may read a thread, but adds nothing to it. */
export function threadOf({ start }: RunState): string | undefined {
  return start.rehearsal ? undefined : start.thread;
}

/** Every text in it, for guards to see. */
export function textsIn({ said, older, unfinished }: Earlier): string[] {
  const standing = unfinished.flatMap((turn) => [turn, ...turn.calls]);
  return [
    ...[...said, ...standing].map(({ text }) => text),
    ...(older?.lines ?? []),
    ...(older?.found ?? []),
  ];
}

/** The same with each text replaced. A message that becomes empty is left out. */
export function withTexts(earlier: Earlier, replace: (text: string) => string): Earlier {
  const each = <One extends { text: string }>(one: One): One => ({ ...one, text: replace(one.text) });
  const all = (texts: readonly string[]): string[] => texts.map(replace).filter(Boolean);
  const { said, older, unfinished } = earlier;
  return {
    ...earlier,
    said: said.map(each).filter(({ text }) => text),
    unfinished: unfinished.map((turn) => ({ ...each(turn), calls: turn.calls.map(each) })),
    ...(older && { older: { ...older, lines: all(older.lines), found: all(older.found) } }),
  };
}
