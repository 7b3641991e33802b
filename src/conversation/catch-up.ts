/** A turn's first step: it reads its thread, and takes the place of turns that began just before it. */

import type { Event } from "../core/events.js";
import { preview, textOf } from "../core/json.js";
import { START_KEY } from "../core/recording.js";
import type { RunState, Task } from "../core/state.js";
import type { Earlier, Older } from "../core/thread/earlier.js";
import { earlierFrom } from "../core/thread/earlier.js";
import { usesModel } from "../core/thread/listening.js";
import { loadRun } from "../runtime/append.js";
import { attachedEvent } from "../runtime/guarded-text.js";
import type { Services } from "../runtime/services.js";
import type { StoredMessage, ThreadStanding } from "../store/threads/messages.js";
import { compact } from "../views/asks.js";
import { memberOf } from "../views/messages.js";
import { joinEarlier } from "./join.js";
import type { MessageGuard } from "./said.js";
import { guardFor, saidIn } from "./said.js";
import { searchThread } from "./search.js";
import { stopTurn } from "./stop.js";
import { unfinishedIn } from "./unfinished.js";

/** At least this many messages are shown whole. Older ones leave in steps, so that a prompt's start stays the same. */
const WINDOW = 40;
const STEP = 10;
/** With nobody to write summaries, this many of the first and of the latest older messages stand for the rest. */
const OUTLINED = 10;
const OUTLINED_LENGTH = 500;
const FOUND = 3;

export function needsCatchUp({ parent, decisions, run: { start, earlier } }: Task): boolean {
  const hasThread = start.thread !== undefined || start.rehearsal?.recording?.[START_KEY]?.earlier;
  return !parent && !earlier && Boolean(hasThread) && decisions.length === 0;
}

export async function catchUp(services: Services, root: Task): Promise<Event[]> {
  const { run, path } = root;
  const { tenant, thread = "", key, rehearsal } = run.start;
  const recorded = rehearsal?.recording?.[START_KEY]?.earlier;
  if (recorded) return [{ type: "thread.read", path, value: { earlier: recorded } }];

  const { messages } = services.store;
  const ref = { tenant, thread };
  const [own, standing] = await Promise.all([messages.requestOf(key), messages.standing(ref)]);
  await messages.index(ref);
  if (own && standing.staff !== undefined) return stopTurn(run, { why: "staff", by: standing.staff });

  const seq = own?.seq ?? standing.seq + 1;
  const count = Math.max(Math.floor((seq - 1 - WINDOW) / STEP) * STEP, 0);
  const page = await messages.page(ref, { after: count, limit: 2 * (WINDOW + STEP) });
  // A later message has its own turn, but an answer that came after this one may be what this turn needs.
  const others = page.filter((one) => one.seq < seq || one.from !== "requester");
  const joined = own && (await joinEarlier(services, root, own, others));
  const shown = others.filter((one) => !joined?.messages.includes(one));

  const guard = guardFor(services, root);
  const unfinished = await unfinishedIn(services, run, seq, guard);
  // Only a requester's own turn can withdraw for them. One that goes on may yet do so, for all up to its own message.
  const unread = others.filter(({ unread, by }) => unread && by === own?.by && usesModel(run));
  const awaited = unread.findLastIndex((one) => unfinished.some((turn) => turn.run === one.run?.id));
  const inherited = unread.slice(awaited + 1);
  const earlier: Earlier = compact({
    said: [...earlierFrom(run.start.history ?? []).said, ...(await saidIn(shown, run, guard))],
    older: count > 0 ? await olderOf(services, root, standing, count, guard) : undefined,
    unfinished,
    message: own?.seq,
    inherited: inherited.length > 0 ? inherited.map((one) => one.seq) : undefined,
    member: await lastMember(services, run, shown),
  });
  const read: Event = { type: "thread.read", path, value: { earlier, request: joined?.request } };
  return [...(joined?.files ?? []).map(attachedEvent), read];
}

async function olderOf(
  services: Services,
  root: Task,
  { summary, summarised }: ThreadStanding,
  count: number,
  guard: MessageGuard,
): Promise<Older> {
  const { tenant, thread = "" } = root.run.start;
  const { messages } = services.store;
  const range = { after: summarised, before: count + 1, limit: OUTLINED };
  const first = await messages.page({ tenant, thread }, range);
  const last = await messages.page(
    { tenant, thread },
    { ...range, after: first.at(-1)?.seq ?? count, latest: true },
  );
  const fresh = (await saidIn([...first, ...last], root.run, guard, true)).map(
    ({ from, text }) => `${from}: ${preview(text, OUTLINED_LENGTH)}`,
  );
  const hits = await searchThread(services, root, textOf(root.input ?? ""), FOUND, count);
  return {
    count,
    lines: [summary ? await guard(summary) : "", ...fresh].filter(Boolean),
    isSummary: fresh.length === 0,
    found: hits.map(({ from, text }) => `${from}: ${text}`),
  };
}

/** Whom this router gave the thread's last turn to. */
async function lastMember(
  services: Services,
  { spec }: RunState,
  messages: readonly StoredMessage[],
): Promise<string | undefined> {
  const last = messages.findLast(({ opens, run }) => opens && run?.name === spec.root);
  if (!last?.run || last.end) return last?.end?.member;
  return memberOf((await loadRun(services, last.run.key)).state);
}
