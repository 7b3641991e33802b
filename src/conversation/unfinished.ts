/** How the turns of a thread that have not ended stand, and what they are about to write. */

import { preview } from "../core/json.js";
import { digestOf, isUnderWay, writeCalls } from "../core/kinds/tool/pending.js";
import { unboundOf } from "../core/kinds/tool/spec.js";
import type { RunState, ToolTask } from "../core/state.js";
import { isBeneathGuard, statusOf } from "../core/state.js";
import type { Unfinished } from "../core/thread/earlier.js";
import { usesModel } from "../core/thread/listening.js";
import { loadRun } from "../runtime/append.js";
import type { Services } from "../runtime/services.js";
import { describeWrite } from "../views/messages.js";
import { writesOf } from "../views/outcome.js";
import type { MessageGuard } from "./said.js";

const REQUEST_LENGTH = 200;
const MOST_CALLS = 20;
/** Each is loaded from its journal. Any further ones are the oldest, and a person is asked before they write. */
const MOST_TURNS = 20;

/** The turns that began before the message `before`. A turn that reads a reply is among them itself. */
export async function unfinishedIn(
  services: Services,
  { start }: RunState,
  before: number,
  guard: MessageGuard,
): Promise<Unfinished[]> {
  const open = await services.store.messages.openTurns({ tenant: start.tenant, thread: start.thread ?? "" });
  const turns: Unfinished[] = [];
  for (const { seq, by, run } of open.filter(({ seq }) => seq < before).slice(-MOST_TURNS)) {
    const state = run && (await loadRun(services, run.key)).state;
    if (!state?.root || state.root.end) continue;
    const isTheirs = by === (start.requester?.id ?? "");
    const calls = [];
    const pending = writeIds(state, seq).filter(({ write }) => !write.end);
    for (const { id, write } of pending.slice(0, MOST_CALLS)) {
      const { name: tool } = write.spec;
      const input =
        isTheirs && !isBeneathGuard(write) && write.input !== undefined ? unboundOf(write) : undefined;
      calls.push({
        id,
        tool,
        same: isTheirs && write.input !== undefined ? digestOf(write) : undefined,
        text: await guard(`${describeWrite({ tool, input })}: ${standingOf(write)}`, run?.name),
      });
    }
    if (run?.key === start.key && calls.length === 0) continue;
    const more = pending.length - calls.length;
    const unlisted = more > 0 ? ` ${more} more of its calls are not listed.` : "";
    const text = await guard(describeTurn(state, isTheirs) + unlisted, run?.name);
    turns.push({
      run: state.start.id,
      message: seq,
      text,
      calls,
      isTheirs: isTheirs && state.root.spec.writes,
      usesModel: usesModel(state),
    });
  }
  return turns;
}

/** A run's writes, with the ids by which a later turn names them. */
export function writeIds(run: RunState, message: number): { id: string; write: ToolTask }[] {
  return writeCalls(run).map((write, at) => ({ id: `w${message}-${at + 1}`, write }));
}

function standingOf(write: ToolTask): string {
  if (isUnderWay(write)) return "already sent, and cannot be stopped";
  if (write.ask?.kind === "confirm")
    return "not made yet; it is made if the requester replies with a plain yes";
  return write.ask ? "not made yet; it waits for a person's approval" : "not made yet";
}

function describeTurn(run: RunState, isTheirs: boolean): string {
  const made = writesOf(run)
    .slice(-MOST_CALLS)
    .map((write) => (isTheirs ? describeWrite(write) : write.tool));
  const isAsking = [...run.asks.values()].some(({ ask }) => ask);
  const standing = isAsking
    ? "waits for a person"
    : statusOf(run) === "running"
      ? "is being worked on"
      : "is waiting";
  const request = JSON.stringify(preview(run.root?.input ?? null, REQUEST_LENGTH));
  return `${request} ${standing}.${made.length > 0 ? ` Done so far: ${made.join("; ")}.` : ""}`;
}
