/** A run that a worker asks for spends from the budgets of the task that the worker serves, and ends with that task. */

import { ConvokeError, engineCode } from "../../core/errors.js";
import type { Asker, Event } from "../../core/events.js";
import type { Quote } from "../../core/model.js";
import { fitAbove, hasMoneyLimit } from "../../core/policy/budget.js";
import type { Fit } from "../../core/policy/reservations.js";
import { reopenFailed } from "../../core/policy/retry.js";
import { failureOf, type RunState, type ToolTask } from "../../core/state.js";
import { failWith } from "../../tools/failures.js";
import { idAbove, type Relay } from "../../views/relays.js";
import { appendLocked } from "../append.js";
import { Journal } from "../journal.js";
import type { Services } from "../services.js";
import type { Accepts } from "./daily-budget.js";

/** Reserves a request of `run` in the journal of a run above it, from any process. */
export async function reserveAbove(
  services: Pick<Services, "store" | "feed" | "clock">,
  run: RunState,
  asker: Asker,
  id: string,
  quote: Quote,
  accepts: Accepts,
): Promise<Fit> {
  const { run: above, path } = asker;
  let fit: Fit | undefined;
  const write = ({ tasks, reservations }: RunState): Event[] => {
    const task = tasks.get(path);
    // An earlier try may have been stored, though the store's answer was lost.
    fit = reservations.get(idAbove(run, id))?.quote.maxOutputTokens;
    if (fit !== undefined || !task || task.end) return [];
    if (!quote.price && hasMoneyLimit(task)) {
      const problem = `The model "${quote.model}" has no known price, and the run "${above}", which asked for this work, is under a limit in money.`;
      failWith("bad-config", problem);
    }
    fit = fitAbove(task, quote);
    if (!accepts(fit)) return [];
    const held = { ...quote, maxOutputTokens: fit };
    return [{ type: "call.reserved", path, id: idAbove(run, id), quote: held, below: true }];
  };
  try {
    await appendIfThere(services, run.start.tenant, above, write);
  } catch (error) {
    if (error instanceof ConvokeError && error.code === "store") return "wait";
    throw error;
  }
  if (fit !== undefined) return fit;
  await deliver(services, run.start.tenant, { to: run.start.id, ends: asker });
  return failWith("cancelled", `The task that asked for this work, in the run "${above}", has ended.`);
}

/**
 * Starts a run for a task's worker, or finds the one that it started before. The task's journal hears of it first, so
 * that no run is left going after the task has ended. Gives nothing if the task has.
 */
export async function delegate<Started>(
  services: Pick<Services, "store" | "feed" | "clock">,
  task: ToolTask,
  id: string,
  start: () => Promise<Started>,
): Promise<Started | undefined> {
  const { tenant, id: parent } = task.run.start;
  const { path } = task;
  let isOpen = task.delegated?.has(id) ?? false;
  if (!isOpen) {
    await appendIfThere(services, tenant, parent, ({ tasks }) => {
      isOpen = tasks.get(path)?.end === undefined;
      return isOpen ? [{ type: "work.delegated", path, run: id }] : [];
    });
  }
  if (!isOpen) return undefined;
  const started = await start();
  if (task.openedAt > task.createdAt) await appendIfThere(services, tenant, id, (run) => resumed(run, task));
  // The task may have ended before there was a run to end with it.
  await deliver(services, tenant, { to: id, ends: { run: parent, path } });
  return started;
}

/** A retry of the asking task continues work that stopped only because that task ended or its budget ran out. */
function resumed({ root, endedWithAsker }: RunState, task: ToolTask): Event[] {
  if (root?.endedAt === undefined || root.endedAt > task.openedAt) return [];
  return endedWithAsker || engineCode(failureOf(root)) === "over-budget" ? reopenFailed(root) : [];
}

/** Passes on what commits have left for other runs. Any process may, and doing it twice is harmless. */
export async function deliverRelays(
  services: Pick<Services, "store" | "feed" | "clock">,
  from?: string,
): Promise<void> {
  const { store } = services;
  for (const { tenant, id, relay } of await store.relays.pending(from)) {
    await deliver(services, tenant, relay);
    await store.relays.remove(id);
  }
}

async function deliver(
  services: Pick<Services, "store" | "feed" | "clock">,
  tenant: string,
  relay: Relay,
): Promise<void> {
  if ("settlement" in relay) {
    const { settlement } = relay;
    return appendIfThere(services, tenant, relay.to, ({ reservations }) =>
      reservations.has(settlement.settles) ? [settlement] : [],
    );
  }
  // A task that has been retried meanwhile still wants the work.
  const asker = (await loadIfThere(services, tenant, relay.ends.run))?.state.tasks.get(relay.ends.path);
  if (asker && !asker.end) return;
  return appendIfThere(services, tenant, relay.to, ({ root }) =>
    root && !root.end ? [{ type: "task.stopped", path: root.path, abort: true, withAsker: true }] : [],
  );
}

/** A run may have been pruned. */
async function loadIfThere(
  { store }: Pick<Services, "store">,
  tenant: string,
  id: string,
): Promise<Journal | undefined> {
  const header = await store.journal.find({ tenant, id });
  return header && Journal.load(store.journal, header);
}

async function appendIfThere(
  services: Pick<Services, "store" | "feed" | "clock">,
  tenant: string,
  id: string,
  write: (run: RunState) => Event[],
): Promise<void> {
  const journal = await loadIfThere(services, tenant, id);
  if (journal) await appendLocked(services, journal, write);
}
