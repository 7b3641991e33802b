import type { Event } from "../../core/events.js";
import { type RunState, statusOf } from "../../core/state.js";
import * as is from "../../define/options.js";
import { openBackup } from "../../store/backup.js";
import { systemClock as clock } from "../../time/clock.js";
import { appendLocked } from "../append.js";
import { Feed } from "../feed.js";
import { Journal } from "../journal.js";
import { effectsOf } from "../kinds/index.js";

export interface RestoreOptions {
  /** The store that was restored, or with `from`, the SQLite file to make. No process may be using it. */
  readonly store: string;
  /** A SQLite backup, which is left as it is. */
  readonly from?: string;
}

/** Makes each run that could still write ask before every write, as the backup lacks later ones. It gives those runs. */
export async function restore(options: RestoreOptions): Promise<{ held: { tenant: string; id: string }[] }> {
  is.checkOptions("restore", options, { store: is.required(is.text), from: is.text });
  return openBackup(options.store, options.from, async (store) => {
    const held: { tenant: string; id: string }[] = [];
    for (const key of await store.lists.resumable()) {
      const run = await store.journal.find({ key });
      if (!run) continue;
      const journal = await Journal.load(store.journal, run);
      if (!mayYetWrite(journal.state)) continue;
      await appendLocked({ store, clock, feed: new Feed() }, journal, markRestored);
      held.push({ tenant: run.tenant, id: run.id });
    }
    await store.schedules.skipMissed(clock.now());
    return { held };
  });
}

/** A cancelled run is over, unless it only ended with the task that asked for it, which a retry takes up again. */
function mayYetWrite(run: RunState): boolean {
  if (statusOf(run) === "cancelled" && !run.endedWithAsker) return false;
  return Object.values(run.spec.nodes).some((node) => node.writes || "admits" in node);
}

function markRestored({ tasks }: RunState): Event[] {
  const open = [...tasks.values()].filter(({ end }) => !end);
  return [{ type: "run.restored" }, ...open.flatMap((task) => effectsOf(task).restored?.(task) ?? [])];
}
