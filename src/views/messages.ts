/** What a commit adds to its run's thread. It is stored with the commit, so a crash loses no message and repeats none. */

import { engineCode } from "../core/errors.js";
import type { Event } from "../core/events.js";
import { isObject, preview, textOf } from "../core/json.js";
import { summaryIdOf } from "../core/kinds/model/decide.js";
import { writeCalls } from "../core/kinds/tool/pending.js";
import type { OpenAsk } from "../core/policy/asks.js";
import { isForRequester } from "../core/policy/asks.js";
import type { RunState, RunStatus, Task } from "../core/state.js";
import { failureOf, outputOf, statusOf } from "../core/state.js";
import type { Sender, Stopped, Unfinished } from "../core/thread/earlier.js";
import { plainTextOf, threadOf } from "../core/thread/earlier.js";
import { hasRead, hasReadReply, unfinishedFor, usesModel } from "../core/thread/listening.js";
import type { Words } from "../core/words/say.js";
import { say } from "../core/words/say.js";
import { writesOf } from "./outcome.js";
import { failureWords } from "./requester.js";
import type { Write } from "./types.js";

/** The run itself keeps all of a longer one. */
export const MESSAGE_LENGTH = 100_000;
const ARGUMENTS_LENGTH = 300;
const MOST_WRITES = 20;

export interface NewMessage {
  readonly from: Sender;
  readonly by: string;
  readonly words: Words;
  /** It is the request of its run. */
  readonly opens?: true;
  /** The ask that it puts, or decides. */
  readonly ask?: string;
  /** Its sender's own id for it. */
  readonly id?: string;
  /** No write is made in the thread until a model has read it. */
  readonly unread?: boolean;
}

/** How a turn ended. It is kept beside the turn's request, so that later turns need not load its journal. */
export interface TurnEnd {
  readonly status: RunStatus;
  readonly stopped?: Stopped["why"];
  readonly error?: string;
  /** The latest of its writes. `text` has the arguments and the receipt. */
  readonly writes: readonly { readonly tool: string; readonly text: string }[];
  readonly moreWrites: number;
  readonly member?: string;
}

/** Messages that have been read: by number, or the reply to an ask. */
export type Read = ({ readonly messages: readonly number[] } | { readonly ask: string }) & {
  /** The ids of the turns that the reader was told of. It has not decided about any other. Absent where code is the reader. */
  readonly turns?: readonly string[];
};

export interface ThreadRows {
  readonly thread: string;
  readonly run: { readonly id: string; readonly name: string };
  readonly added: readonly NewMessage[];
  readonly read: readonly Read[];
  /** Null where a retry has reopened the turn. */
  readonly end?: TurnEnd | null;
  readonly summary?: { readonly text: string; readonly upTo: number };
}

export function threadRows(
  run: RunState,
  events: readonly Event[],
  before: RunStatus,
): ThreadRows | undefined {
  const [thread, { root, start }] = [threadOf(run), run];
  if (thread === undefined || !root) return undefined;
  const status = statusOf(run);
  const beginsWrite = events.some(
    (event) => event.type === "attempt.started" && run.tasks.get(event.path)?.wrote,
  );
  // A write that began beside a withdrawal could not yet show that the message was dealt with.
  const endsWithdrawal = run.withdrawals.some((one) =>
    events.some((event) => event.type === "task.done" && event.path === one.path),
  );
  const isWriting =
    beginsWrite || (endsWithdrawal && writeCalls(run).some(({ held, wrote }) => held || wrote));
  const movesOn = isWriting || (status !== before && status !== "running");
  const hasEnded = root.end !== undefined && status !== before;
  const isReopened = !root.end && events.some(({ type }) => type === "task.reopened");
  return {
    thread,
    run: { id: start.id, name: run.spec.root },
    added: [...events.flatMap((event) => messagesOf(run, event)), ...(hasEnded ? answerOf(root) : [])],
    read: movesOn ? readBy(run) : [],
    end: hasEnded ? turnEndOf(run) : isReopened ? null : undefined,
    summary: summaryIn(run, events),
  };
}

function readBy(run: RunState): Read[] {
  const { start, earlier: { message = 0, inherited = [], unfinished = [] } = {} } = run;
  const idsOf = (turns: readonly Unfinished[]): string[] => [start.id, ...turns.map((turn) => turn.run)];
  const replies = run.replies.filter(hasReadReply).flatMap(({ decisions, parent, index }) => {
    const turns = idsOf(parent ? unfinishedFor(parent, index + 1) : []);
    return decisions.map(({ ask }) => ({ ask: ask.id, turns }));
  });
  // Code that is sent words cannot tell whether they take back what was asked of a model.
  const input = run.root?.input;
  const isWords = typeof (isObject(input) ? input.text : input) === "string";
  const covered = unfinished.filter((turn) => usesModel(run) || !isWords || !turn.usesModel);
  const turns = usesModel(run) || covered.length < unfinished.length ? idsOf(covered) : undefined;
  return hasRead(run) ? [{ messages: [...inherited, message], turns }, ...replies] : replies;
}

function messagesOf(run: RunState, event: Event): NewMessage[] {
  const task = "path" in event ? run.tasks.get(event.path) : undefined;
  const requester = run.start.requester?.id;
  if (event.type === "task.created" && !task?.parent) {
    const words = preview(plainTextOf(event.value) ?? event.value ?? null, MESSAGE_LENGTH);
    return [{ from: "requester", by: requester ?? "", words, opens: true, id: run.start.id, unread: true }];
  }
  // An ask that the same commit has closed again was never there to answer.
  if (event.type === "ask.opened" && task?.ask && isInThread(task, task.ask))
    return [{ from: "system", by: run.spec.root, words: event.message, ask: task.ask.id }];
  if (event.type !== "ask.closed" || !event.said) return [];
  const { verdict, value, reason, by = "", said } = event;
  const given = said.text ?? (value === undefined ? reason : textOf(value));
  const plain: Words = { code: verdict === "approved" ? "said-yes" : "said-no" };
  const words = given ? preview(given, MESSAGE_LENGTH) : plain;
  const ask = task?.decisions.at(-1)?.ask;
  // A yes or a no to a confirmation is read by the engine itself.
  const unread = ask?.kind !== "confirm";
  return [{ from: "requester", by: requester ?? by, words, ask: ask?.id, id: said.id, unread }];
}

/** Whether the ask is put to the requester, and so is a part of their conversation. */
export function isInThread({ run }: Task, ask: OpenAsk): boolean {
  return threadOf(run) !== undefined && isForRequester(ask) && ask.to === run.start.requester?.id;
}

function answerOf(root: Task): NewMessage[] {
  const [output, failure] = [outputOf(root), failureOf(root)];
  // The turn that withdrew the work has already said so, though not to a reply that this one was sent.
  const isExpected = root.run.stopped && root.run.replies.length === 0 && engineCode(failure) === "withdrawn";
  const words = failure
    ? !isExpected && failureWords(root.run, failure)
    : output !== undefined && preview(output, MESSAGE_LENGTH);
  return words ? [{ from: "system", by: root.spec.name, words }] : [];
}

function turnEndOf(run: RunState): TurnEnd {
  const { root, stopped } = run;
  const failure = root && failureOf(root);
  const writes = writesOf(run);
  return {
    status: statusOf(run),
    stopped: stopped?.why,
    error: failure && say(failureWords(run, failure)),
    writes: writes.slice(-MOST_WRITES).map((write) => ({ tool: write.tool, text: describeWrite(write) })),
    moreWrites: Math.max(writes.length - MOST_WRITES, 0),
    member: memberOf(run),
  };
}

export function memberOf({ root }: RunState): string | undefined {
  return root?.rules.shows(root).routing?.choice;
}

export function describeWrite({ tool, input, summary }: Pick<Write, "tool" | "input" | "summary">): string {
  const receipt = summary ? ` -> ${preview(summary, ARGUMENTS_LENGTH)}` : "";
  return input === undefined ? tool : `${tool}(${preview(input, ARGUMENTS_LENGTH)})${receipt}`;
}

/** A summary of the thread's older messages is kept for later turns, which then add to it. */
function summaryIn(run: RunState, events: readonly Event[]): ThreadRows["summary"] {
  const { older } = run.earlier ?? {};
  const replied = events.filter((event) => event.type === "model.replied");
  const task = older && replied.length > 0 ? run.summaries.get(summaryIdOf(older.lines)) : undefined;
  const text = replied.find(({ path }) => path === task?.path)?.value;
  return older && typeof text === "string" ? { text, upTo: older.count } : undefined;
}
