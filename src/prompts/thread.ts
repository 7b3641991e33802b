/** A thread, as a model is shown it: earlier messages as real turns, and unfinished work beside the request. */

import { asGuarded } from "../core/framing.js";
import type { Message } from "../core/model.js";
import type { Task } from "../core/state.js";
import { outputOf } from "../core/state.js";
import type { Earlier, Older, Said, Unfinished } from "../core/thread/earlier.js";
import { withTexts } from "../core/thread/earlier.js";
import { earlierHeardBy } from "../core/thread/listening.js";
import { dataBlock, outline, type PromptBuilder, tokensIn } from "./builder.js";
import { paragraphs } from "./conversation.js";
import type { Part } from "./parts.js";
import { material } from "./parts.js";

/** Of the room for a brief. The oldest messages make way first. */
const SHARE = 0.5;
const OUTLINE_TOKENS = 80;

function shownTo(task: Task): Earlier | undefined {
  const earlier = earlierHeardBy(task);
  return earlier && withTexts(earlier, (text) => asGuarded(task, text));
}

/** The messages that open a prompt: the earlier turns, and last the brief, which `write` fits into the room that they leave. */
export function openingOf(
  builder: PromptBuilder,
  task: Task,
  room: number,
  write: (room: number) => string,
): { messages: Message[]; tokens: number } {
  const { said = [], older } = shownTo(task) ?? {};
  let [from, tokens] = [said.length, 0];
  for (; from > 0; from--) {
    const more = tokensIn(said[from - 1]?.text ?? "");
    if (tokens + more > room * SHARE) break;
    tokens += more;
  }
  const notes = paragraphs(
    older && olderNote(builder, older),
    from > 0 && overflowNote(builder, said.slice(0, from), room),
  );
  const turns = said.slice(from).map(({ from, text }): Spoken => {
    const shown = builder.note("history", [], from === "record" ? dataBlock("record", text) : text);
    return { role: from === "system" || from === "staff" ? "assistant" : "user", text: shown };
  });
  tokens += tokensIn(notes);
  const brief = write(room - tokens);
  const all: Spoken[] = [{ role: "user", text: notes }, ...turns, { role: "user", text: brief }];
  return { messages: alternating(all.filter(({ text }) => text)), tokens: tokens + tokensIn(brief) };
}

type Spoken = { readonly role: "user" | "assistant"; readonly text: string };

/** Some providers and chat templates refuse two turns of one role in a row, or a first turn that is not the user's. */
function alternating(spoken: readonly Spoken[]): Message[] {
  const turns: Spoken[] =
    spoken[0]?.role === "user" ? [] : [{ role: "user", text: "(The conversation begins.)" }];
  for (const { role, text } of spoken)
    turns.push({ role, text: turns.at(-1)?.role === role ? paragraphs(turns.pop()?.text, text) : text });
  return turns.map(({ role, text }) => ({ role, parts: [{ type: "text", text }] }));
}

function olderNote(builder: PromptBuilder, { count, lines, isSummary }: Older): string {
  const gist = isSummary ? lines.join("\n") : (builder.summaryOf(lines) ?? outline(lines, OUTLINE_TOKENS));
  return builder.note("history", [], `${count} older messages, in brief:\n${dataBlock("older", gist)}`);
}

function overflowNote(builder: PromptBuilder, said: readonly Said[], room: number): string {
  const value = said.map(({ from, text }) => `${from}: ${text}`);
  return builder.refer(
    material("history", "messages", [], value, `${said.length} earlier messages:`),
    room * 0.1,
  );
}

/** What belongs with the request itself, and so changes from turn to turn. */
export function threadParts(task: Task): Part[] {
  const { older, unfinished = [] } = shownTo(task) ?? {};
  const found = older?.found.length
    ? [material("history", "found", [], older.found, "Among the older messages:")]
    : [];
  if (unfinished.length === 0) return found;
  const heading = "Earlier requests that are unfinished, and go on by themselves. Do not do them again:";
  return [...found, material("history", "unfinished", [], unfinishedList(unfinished), heading)];
}

/** It ends a member's brief, since a small model would otherwise set about the work that was just stopped. */
export function withdrawnBefore(task: Task): Part[] {
  const withdrawals = task.run.withdrawals.filter(({ endedSeq = Infinity }) => endedSeq < task.createdSeq);
  return earlierHeardBy(task) ? withdrawals.flatMap(withdrawalPart) : [];
}

const STOPPED =
  "The requester has changed their mind about the earlier work. Unless they now ask for something else, change nothing, and tell them what was stopped:";

export function unfinishedList(unfinished: readonly Unfinished[]): string {
  return unfinished
    .flatMap(({ text, calls }) => [text, ...calls.map(({ id, tool, text }) => `- ${id} ${text || tool}`)])
    .join("\n");
}

export function withdrawalPart(task: Task): Part[] {
  const report = task.run.withdrawals.includes(task) && outputOf(task);
  return report ? [material("result", "withdrawn", [task], report, STOPPED)] : [];
}
