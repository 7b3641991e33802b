/** `withdraw`: a later turn stops work that the requester no longer wants. */

import { fail } from "../core/endings.js";
import { suggest } from "../core/errors.js";
import type { Event } from "../core/events.js";
import type { Json, JsonObject } from "../core/json.js";
import { isList, textOf } from "../core/json.js";
import { isUnderWay, namesOf, standsFor } from "../core/kinds/tool/pending.js";
import { writesUnder } from "../core/kinds/tool/writes.js";
import { withdrawnFor } from "../core/policy/asks.js";
import type { BuiltinTask, RunState, Task, ToolTask } from "../core/state.js";
import type { Stopped } from "../core/thread/earlier.js";
import { withdrawable } from "../core/thread/listening.js";
import { appendLocked, loadRun } from "../runtime/append.js";
import type { Services } from "../runtime/services.js";
import { failWith } from "../tools/failures.js";
import { stopTurn } from "./stop.js";
import { writeIds } from "./unfinished.js";

/** It can be done again after a crash, and then says the same. */
export async function withdraw(
  services: Services,
  task: BuiltinTask,
  { reason, calls }: JsonObject,
): Promise<Json> {
  const { run, parent, index } = task;
  const turns = parent ? withdrawable(parent, index) : [];
  const named = isList(calls) && calls.length > 0 ? calls.map(String) : undefined;
  const known = turns.flatMap((turn) => turn.calls);
  const stray = named?.find((name) => !known.some(({ id, tool }) => name === id || name === tool));
  if (stray !== undefined)
    failWith(
      "bad-input",
      `No unfinished call is "${stray}".${suggest(
        stray,
        known.map(({ id }) => id),
      )}`,
    );
  const askedAt = parent?.children.slice(0, index).findLast(({ kind }) => kind === "model")?.createdSeq ?? 0;
  const stopped = { why: "withdrawn", by: run.start.id, reason: textOf(reason ?? "") } as const;
  const report: Record<"withdrawn" | "too_late", string[]> = { withdrawn: [], too_late: [] };
  for (const turn of turns) {
    const shown = turn.calls.filter(({ id, tool }) => !named || named.includes(id) || named.includes(tool));
    const header = await services.store.journal.find({ tenant: run.start.tenant, id: turn.run });
    if (!header || (named && shown.length === 0)) continue;
    // Its own run goes on, to give the answer, and to make the calls that came with this one.
    const isOwn = turn.run === run.start.id;
    const isWhole = !named && !isOwn;
    const isMeant = (id: string, write: ToolTask): boolean =>
      shown.some((one) => one.id === id) ||
      // A model is shown only the first of many calls.
      ((!named || named.includes(write.spec.name)) &&
        (!write.end || write.run.withdrawn.has(write.path)) &&
        (!isOwn || write.createdSeq < askedAt));
    const writesOf = (state: RunState) => {
      const all = writeIds(state, turn.message);
      const meant = new Set(
        all.flatMap(({ id, write }) => (isWhole || isMeant(id, write) ? namesOf(write) : [])),
      );
      return all.filter(({ write }) => standsFor(write).some((name) => meant.has(name)));
    };
    const journal = await loadRun(services, header.key);
    const replies = journal.state.replies.length;
    const { messages } = services.store;
    const [mine = 0, theirs = 0] = await Promise.all(
      [run.start.key, header.key].map((key) => messages.lastSentTo(key)),
    );
    await appendLocked(services, journal, (state) => {
      const owesAnswer = theirs > mine || state.replies.length > replies;
      const writes = writesOf(state).map(({ write }) => write);
      return isWhole
        ? withdrawTurn(state, writes, stopped, owesAnswer)
        : writes.flatMap((write) => withdrawCall(write, stopped));
    });
    const writes = writesOf(journal.state);
    const made = new Set(writes.flatMap(({ write }) => (mayBeMade(write) ? standsFor(write) : [])));
    for (const { id, write } of writes) {
      const isMade = namesOf(write).some((name) => made.has(name));
      report[isMade ? "too_late" : "withdrawn"].push(`${id} ${write.spec.name}`);
    }
    if (isWhole && writes.length === 0) report.withdrawn.push(turn.text);
  }
  return report.too_late.length > 0 ? report : { withdrawn: report.withdrawn };
}

/**
 * A turn whose write is under way goes on, so that it learns what became of that, and says so. So does one that owes
 * an answer to a reply which came after the withdrawing message. Neither begins another write.
 */
function withdrawTurn(
  run: RunState,
  writes: readonly ToolTask[],
  stopped: Stopped,
  owesAnswer: boolean,
): Event[] {
  if (run.stopped) return [];
  const flag: Event = { type: "turn.stopped", path: run.spec.root, ...stopped };
  // A failed turn could be retried.
  if (run.root?.end) return run.root.end.status === "failed" ? [flag] : [];
  if (owesAnswer || writes.some(isUnderWay))
    return [flag, ...writes.flatMap((write) => withdrawCall(write, stopped))];
  return [...new Set(run.asks.values())]
    .flatMap((task) => closeAsk(task, stopped))
    .concat(stopTurn(run, stopped));
}

/** One that is under way is left to end, and is not tried again if that attempt turns out not to have been made. */
function withdrawCall(write: ToolTask, stopped: Stopped): Event[] {
  const { path, run, end } = write;
  const { reason = "" } = stopped;
  if (run.withdrawn.has(write.path) || end?.status === "done") return [];
  const mark: Event = { type: "call.withdrawn", path, reason };
  if (end || isUnderWay(write) || write.openChildren > 0) return [mark];
  return [mark, ...closeAsk(write, stopped), fail(write, withdrawnFor(reason))];
}

function mayBeMade(write: ToolTask): boolean {
  return (
    isUnderWay(write) || write.uncertain || write.end?.status === "done" || writesUnder(write).length > 0
  );
}

function closeAsk({ ask, path, run }: Task, { reason }: Stopped): Event[] {
  return ask ? [{ type: "ask.closed", path, verdict: "withdrawn", by: run.start.requester?.id, reason }] : [];
}
