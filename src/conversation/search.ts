import { textOf } from "../core/json.js";
import type { Task } from "../core/state.js";
import type { Sender } from "../core/thread/earlier.js";
import { emptyIfRefused, guardWordsTo } from "../runtime/guarded-text.js";
import type { Services } from "../runtime/services.js";
import type { SaidData } from "../store/threads/indexing.js";
import { saidInThread } from "../store/threads/indexing.js";
import { iso } from "../views/asks.js";

/** A reply seldom repeats its subject, so a message takes this share of its neighbours' scores. */
export const LEND = 0.3;
/** The most messages that a turn is shown whole. */
const SHOWN = 50;

/** The messages of a task's thread that have most in common with the query, as its guards let it see them. */
export async function searchThread(
  services: Services,
  task: Task,
  query: string,
  limit: number,
  upTo = Number.POSITIVE_INFINITY,
): Promise<{ from: Sender; text: string; at: string }[]> {
  const { tenant, thread } = task.run.start;
  if (thread === undefined) return [];
  const { messages, search } = services.store;
  await messages.index({ tenant, thread });
  // The latest messages match best, and are shown anyway.
  const found = await search.find(saidInThread({ tenant, thread }), query, {
    limit: limit + SHOWN,
    lend: LEND,
  });
  const wanted = found.map(({ data }) => data as SaidData).filter(({ seq }) => seq <= upTo);
  const guarded = wanted.slice(0, limit).map(async ({ from, text, at }) => ({
    from,
    text: await guardedFor(services, task, text),
    at: iso(at),
  }));
  return (await Promise.all(guarded)).filter(({ text }) => text);
}

/** Stored text, after the guards of a task and of all above it. Empty if one refuses it. */
export function guardedFor(services: Services, task: Task, text: string): Promise<string> {
  return guardWordsTo(services, task, text).then(textOf, (error) => emptyIfRefused(error.cause ?? error));
}
