import { ConvokeError } from "../core/errors.js";
import type { Event } from "../core/events.js";
import type { Instant, RunState } from "../core/state.js";
import type { RunHeader } from "../store/journal.js";
import type { IndexRows } from "../views/index-rows.js";
import { Journal } from "./journal.js";
import type { Services } from "./services.js";

export async function findRun(
  { store }: Pick<Services, "store">,
  where: { key: string } | { tenant: string; id: string },
): Promise<RunHeader> {
  const run = await store.journal.find(where);
  if (run) return run;
  throw new ConvokeError(
    "not-found",
    `There is no run "${"id" in where ? where.id : where.key}" in this store.`,
  );
}

/**
 * Appends to a run from any process, owner or not. `write` sees the run as it stands with nobody
 * else able to append, and may refuse by throwing. What follows from its events is appended too.
 * `alongside` gives rows for the same transaction that the events themselves do not hold.
 */
export async function appendLocked(
  { store, clock, feed }: Pick<Services, "store" | "clock" | "feed">,
  journal: Journal,
  write: (run: RunState, now: Instant) => readonly Event[],
  alongside?: (run: RunState) => Partial<IndexRows>,
): Promise<void> {
  const { key } = journal.state.start;
  let appended: readonly Event[] = [];
  await store.journal.appendLocked(key, journal.state.seq, (tail) => {
    journal.absorb(tail);
    const now = clock.now();
    // Expire asks and waits first, even if no process was running when they fell due.
    journal.settle(now);
    const events = write(journal.state, now);
    if (events.length === 0) return undefined;
    journal.record(events, now);
    journal.settle(now);
    const append = journal.take();
    appended = append.events;
    return { ...append, index: { ...append.index, ...alongside?.(journal.state) } };
  });
  feed.committed(journal.state, appended);
}

export async function loadRun(
  services: Pick<Services, "store">,
  key: string,
  upTo?: number,
): Promise<Journal> {
  return Journal.load(services.store.journal, await findRun(services, { key }), upTo);
}
