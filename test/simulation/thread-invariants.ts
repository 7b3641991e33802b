/** These compare what was said, shown and sent outside with the order of the store's commits. None trusts a flag of the engine's. */

import { isDeepStrictEqual } from "node:util";
import { writeCalls } from "../../src/core/kinds/tool/pending.js";
import type { StoredMessage } from "../../src/store/threads/messages.js";
import type { Call } from "./history.js";
import { before, type Evidence, nameOf, recordOf } from "./invariants.js";

export const THREAD_INVARIANTS: Record<string, (evidence: Evidence) => Iterable<string>> = {
  *"read-first"(evidence) {
    for (const call of writesIn(evidence)) {
      const request = requestOf(call.run, evidence);
      for (const message of fromRequester(evidence)) {
        const isBetween = message.seq > request.seq && commitOf(message, evidence) < startOf(call, evidence);
        if (isBetween && !isVerdict(message, evidence) && !wasRead(message, call, evidence))
          yield `${nameOf(call)} began after "${message.words}", which nobody had read for it`;
      }
    }
  },

  *"stays-withdrawn"(evidence) {
    for (const { by, commit, whole, calls, late } of withdrawals(evidence))
      for (const call of writesIn(evidence)) {
        const isIt = ({ run, path, input }): boolean =>
          run === call.run &&
          (`${call.path}/`.startsWith(`${path}/`) || isDeepStrictEqual(input, call.input));
        const isStopped = whole.has(call.run) && startOf(call, evidence) > commit;
        if ((call.receipt && calls.some(isIt)) || (isStopped && !late.some(isIt)))
          yield `${nameOf(call)} was made, and ${by} was told that it was withdrawn`;
      }
  },

  *"confirmed-first"(evidence) {
    const yeses = fromRequester(evidence).filter(({ words }) =>
      evidence.said.some(({ text, agrees }) => agrees && text === words),
    );
    for (const call of evidence.calls.filter(({ tool }) => tool === "rebook")) {
      const asked = before(call, evidence.runs).findLast(({ kind }) => kind === "confirm");
      const isFor = (yes: StoredMessage): boolean =>
        yes.run?.id === call.run &&
        isVerdict(yes, evidence) &&
        asked.commit < commitOf(yes, evidence) &&
        commitOf(yes, evidence) < startOf(call, evidence);
      if (!isDeepStrictEqual(asked?.value, call.input) || !yeses.some(isFor))
        yield `${nameOf(call)} was made without a yes to it`;
    }
  },

  *"said-once"(evidence) {
    const { thread, said } = evidence;
    const stored = fromRequester(evidence);
    const seqOf = (text: string): number => stored.find(({ words }) => words === text)?.seq;
    if (thread.some(({ seq }, index) => seq !== index + 1)) yield "the thread has a gap";
    for (const { words } of stored)
      if (!said.some(({ text }) => text === words)) yield `nobody said "${words}"`;
    for (const { text, heardAt } of said) {
      const times = stored.filter(({ words }) => words === text).length;
      if (times > 1 || (times === 0 && heardAt)) yield `"${text}" is in the thread ${times} times`;
      for (const later of said.filter(({ saidAt }) => saidAt > heardAt))
        if (seqOf(later.text) < seqOf(text)) yield `"${later.text}" comes before "${text}"`;
    }
  },

  *answered(evidence) {
    for (const message of fromRequester(evidence))
      if (!isAnswered(message, evidence)) yield `"${message.words}" was never answered`;
  },
};

function fromRequester({ thread, runs }: Evidence): StoredMessage[] {
  return thread.filter(({ from, run }) => from === "requester" && runs.has(run?.id));
}

function writesIn(evidence: Evidence): Call[] {
  return evidence.calls.filter(({ tool, run }) => tool !== "look" && requestOf(run, evidence));
}

function requestOf(id: string, evidence: Evidence): StoredMessage | undefined {
  return fromRequester(evidence).find(({ opens, run }) => opens && run?.id === id);
}

function startOf(call: Call, { runs }: Evidence): number {
  return before(call, runs).findLast(({ type }) => type === "attempt.started")?.commit;
}

/** The commit that stored it. */
function commitOf({ run, opens, words }: StoredMessage, { runs }: Evidence): number {
  const { events } = runs.get(run.id);
  const isIt = ({ type, said, value, reason }) =>
    type === "ask.closed" && [said?.text, value, reason].includes(words);
  return (opens ? events[0] : events.find(isIt)).commit;
}

/** A yes or a no to a confirmation, which needs no other reader. */
function isVerdict({ run, ask }: StoredMessage, { runs }: Evidence): boolean {
  return runs.get(run.id).journal.state.asks.get(ask)?.kind === "tool";
}

/** By a model that could have stopped the write, or by an approver who was told that none had read it. */
function wasRead({ words }: StoredMessage, call: Call, evidence: Evidence): boolean {
  const request = requestOf(call.run, evidence).words;
  const byModel = evidence.readings.some(
    ({ run, repliedAt, heard, goesOn, offered }) =>
      repliedAt < call.sentAt &&
      heard.includes(words) &&
      !goesOn.includes(words) &&
      (run === call.run || offered.includes(request)),
  );
  const byPerson = evidence.requests.some(
    (one) =>
      one.kind === "approve" &&
      one.run === call.run &&
      one.ask.path === call.path &&
      recordOf(one, evidence)?.seq <= call.committed &&
      one.ask.message.includes("no agent has read") &&
      one.ask.saidSince?.some(({ text }) => text === words),
  );
  return byModel || byPerson;
}

/** What each call of `withdraw` was told: the turns stopped `whole`, the `calls` withdrawn, and those that were too `late`. */
export function* withdrawals(evidence: Evidence) {
  const callOf = (line: string) => {
    const [, seq, place] = /^w(\d+)-(\d+)/.exec(line) ?? [];
    const run = evidence.thread[seq - 1]?.run.id;
    const write = evidence.runs.has(run) && writeCalls(evidence.runs.get(run).journal.state)[place - 1];
    return write ? [{ run, path: write.path, input: write.input }] : [];
  };
  for (const [by, { events, journal }] of evidence.runs)
    for (const { type, path, value, commit } of events) {
      if (type !== "task.done" || !value?.withdrawn) continue;
      const [calls, late] = [value.withdrawn.flatMap(callOf), (value.too_late ?? []).flatMap(callOf)];
      // A turn with no calls is reported by its request, which ends with its own message.
      const idle = fromRequester(evidence).filter(
        ({ opens, words }) => opens && value.withdrawn.some((line) => line.includes(`${words}"`)),
      );
      const turns = [...idle.map(({ run }) => run.id), ...[...calls, ...late].map(({ run }) => run)];
      const isNamed = journal.state.tasks.get(path).input.calls?.length > 0;
      yield { by, commit, calls, late, whole: new Set(isNamed ? [] : turns.filter((run) => run !== by)) };
    }
}

/** By its own turn, by one that took its words or withdrew its work, or by staff. */
function isAnswered(message: StoredMessage, { runs, thread, requests }: Evidence): boolean {
  const turns = new Set([message.run?.id]);
  let isJoined = false;
  // A set is iterated live, and turns that stopped each other are visited once.
  for (const id of turns) {
    const { stopped, root } = runs.get(id)?.journal.state ?? {};
    const isAnswer = ({ seq, from, run, ask }: StoredMessage): boolean =>
      seq > message.seq && from === "system" && run?.id === id && (!ask || stopped !== undefined);
    if (thread.some(isAnswer)) return !isJoined || root.input.includes(message.words);
    if (stopped?.why === "staff") return requests.some(({ kind }) => kind === "staff");
    if (stopped) turns.add(stopped.by);
    isJoined = stopped?.why === "replaced" && (isJoined || turns.size === 2);
  }
  return false;
}
