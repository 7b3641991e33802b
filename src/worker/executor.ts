import { checkRunnable } from "../define/config.js";
import type { Runnable } from "../define/runnable.js";
import { servicesOf } from "../runtime/app/app.js";
import { open } from "../runtime/app/open.js";
import type { WorkerOptions } from "./options.js";
import { type Executor, underHub } from "./perform.js";

const PRUNE_MS = 60_000;

/** The app in which a worker does its tasks, however they reach it. */
export async function openExecutor(
  given: Runnable,
  { config = {}, onError = config.onError }: Pick<WorkerOptions, "config" | "onError">,
): Promise<Executor> {
  const { store = ":memory:" } = config;
  const runnable = underHub(given);
  // The hub retries what a dead worker held, so runs that were cut off are not taken up here.
  const app = await open({ ...config, store, runs: [runnable], drive: "own", onError });
  const report = servicesOf(app).faults.report(`worker "${given.name}"`);
  const hasInbox = store !== ":memory:";
  const pruning = hasInbox
    ? undefined
    : setInterval(() => app.prune({ olderThan: PRUNE_MS }).catch(report), PRUNE_MS).unref();
  const close = (): Promise<void> => {
    clearInterval(pruning);
    return app.close({ grace: 1000 });
  };
  try {
    checkRunnable(runnable, servicesOf(app).models, config.cheapModel);
  } catch (error) {
    await close();
    throw error;
  }
  return { app, runnable, hasInbox, report, close };
}
