/** Stored messages as a turn is told them. */

import { preview } from "../core/json.js";
import type { RunState, Task } from "../core/state.js";
import type { Said, Stopped } from "../core/thread/earlier.js";
import { say } from "../core/words/say.js";
import { emptyIfRefused, textGuardOf } from "../runtime/guarded-text.js";
import type { Services } from "../runtime/services.js";
import { contextOf } from "../runtime/user-code.js";
import type { StoredMessage } from "../store/threads/messages.js";
import type { TurnEnd } from "../views/messages.js";

/** A longer message is cut, and can be searched. */
export const SAID_LENGTH = 4000;

/** Gives "" for text that it refuses. `from` is the runnable whose own guards that text has already passed. */
export type MessageGuard = (text: string, from?: string) => Promise<string>;

/** The input guard of a run's root. What it refuses is left out, so that it does not block the rest of the conversation. */
export function guardFor({ catalog }: Pick<Services, "catalog">, root: Task): MessageGuard {
  const { spec, input = null } = root;
  const guard = textGuardOf(catalog.get(spec.name), input, contextOf(root));
  return async (text, from) => (guard && from !== spec.name ? guard(text).catch(emptyIfRefused) : text);
}

/** With `isForAll`, it is for a summary that every later turn is shown, whoever sends it. */
export async function saidIn(
  messages: readonly StoredMessage[],
  run: RunState,
  guard: MessageGuard,
  isForAll = false,
): Promise<Said[]> {
  const said: Said[] = [];
  const add = async (from: Said["from"], text: string, name?: string): Promise<void> => {
    const clean = text && (await guard(text, name));
    if (clean) said.push({ from, text: clean });
  };
  const requester = run.start.requester?.id ?? "";
  const open = new Set(messages.flatMap(({ opens, end, run }) => (opens && !end ? [run?.key] : [])));
  const lastOf = new Map(messages.map((message) => [message.run?.key, message]));
  for (const message of messages) {
    const { from, by, words, run: turn, end } = message;
    const text = say(words).replace(/\[file: ([^\]]*)\]/g, "$1 (no longer attached)");
    const cut = text.length > SAID_LENGTH ? `${preview(text, SAID_LENGTH)} (The rest is not shown.)` : text;
    const isOthers = from === "staff" || (from === "requester" && by !== requester);
    await add(
      from,
      isOthers ? `(${from === "staff" ? "Staff member" : "From"} ${by}) ${cut}` : cut,
      turn?.name,
    );
    if (end) await add("record", recordOf(end, by === requester && !isForAll), turn?.name);
    // With nothing between them, a request that is still open would read as a part of the next message.
    const isLeftOpen = from === "requester" && turn?.key !== run.start.key && open.has(turn?.key);
    if (isLeftOpen && lastOf.get(turn?.key) === message)
      said.push({ from: "system", text: "(This is not done yet.)" });
  }
  return said;
}

const STOPPED: Readonly<Record<Stopped["why"], string>> = {
  withdrawn: "What was left of that request was later withdrawn.",
  replaced: "",
  staff: "That went to staff.",
};

/** The arguments of one requester's writes are not for another's turn. */
function recordOf({ status, stopped, error, writes, moreWrites }: TurnEnd, isTheirs: boolean): string {
  const made = writes.map(({ tool, text }) => (isTheirs ? text : tool));
  const failed = status === "failed" ? `That request failed. ${error ?? ""}` : "That request was cancelled.";
  return [
    made.length > 0 &&
      `Done for that request: ${made.join("; ")}${moreWrites > 0 ? `, and ${moreWrites} more` : ""}.`,
    stopped ? STOPPED[stopped] : status !== "done" && failed,
  ]
    .filter(Boolean)
    .join(" ");
}
