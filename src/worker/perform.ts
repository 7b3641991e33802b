/** The worker's own app, which does each task as a run and says how it ended. */

import { ConvokeError, type Failure, messageOf } from "../core/errors.js";
import { type Json, toJson } from "../core/json.js";
import { say } from "../core/words/say.js";
import { checkRunnable } from "../define/config.js";
import type { Runnable } from "../define/runnable.js";
import { HANDS_BACK } from "../remote/messages.js";
import type { Result, TaskMessage } from "../remote/protocol.js";
import { type App, servicesOf, stateOf } from "../runtime/app/app.js";
import { open } from "../runtime/app/open.js";
import type { Run } from "../runtime/app/run.js";
import { mayHaveWritten, underHub } from "../runtime/kinds/tool/served.js";
import { describeError } from "../tools/failures.js";
import type { Outcome } from "../views/types.js";
import type { WorkerOptions } from "./options.js";
import { taskOf, whileServing } from "./task.js";

export interface Executor {
  readonly app: App;
  readonly runnable: Runnable;
  /** Whether people can reach its store, to answer what its runs ask. */
  readonly hasInbox: boolean;
  report(error: unknown): void;
  close(): Promise<void>;
}

const PRUNE_MS = 60_000;

/** The app in which a worker does its tasks, however they reach it. */
export async function openExecutor(
  given: Runnable,
  { config = {}, onError = config.onError }: Pick<WorkerOptions, "config" | "onError">,
): Promise<Executor> {
  const { store = ":memory:" } = config;
  const runnable = underHub(given, taskOf);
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

/** Never throws. */
export async function perform(
  executor: Executor,
  message: TaskMessage,
  signal: AbortSignal,
): Promise<Result> {
  const result = await whileServing(message, signal, () => runTask(executor, message, signal));
  // An output may be within the limit while its reply is not.
  try {
    toJson(result, "The result");
    return result;
  } catch (error) {
    return { task_id: result.task_id, status: "failed", message: messageOf(error) };
  }
}

async function runTask(executor: Executor, message: TaskMessage, signal: AbortSignal): Promise<Result> {
  const { task_id, tenant, requester, context, time_zone: timeZone } = message;
  let run: Run | undefined;
  try {
    const input = inputOf(executor.runnable, message);
    run = await executor.app.start(executor.runnable.name, input, {
      id: task_id,
      tenant,
      requester,
      context,
      timeZone,
    });
    return await resultForHub(executor, run, task_id, await ending(executor, run, signal));
  } catch (error) {
    const message = describeError(error);
    if (run) return { task_id, status: "failed", message };
    const isFinal =
      error instanceof ConvokeError && ["bad-input", "forbidden", "too-large"].includes(error.code);
    return isFinal
      ? { task_id, status: "refused", code: error.code, message }
      : { task_id, status: "unavailable", message };
  } finally {
    // Cancel the run, since nobody is left to report to. Cancelling one that has ended throws, which is harmless.
    await run?.cancel().catch((error) => {
      if (!(error instanceof ConvokeError && ["conflict", "closed"].includes(error.code)))
        executor.report(error);
    });
  }
}

/** A model that takes any input is also told what the plan is for. */
function inputOf({ spec }: Runnable, { input, goal, constraints, description }: TaskMessage): Json {
  const isFree = (spec.kind === "agent" || (spec.kind === "team" && spec.lead)) && !spec.input;
  if (!isFree || !(goal || description || constraints.length > 0)) return input;
  return { goal: goal ?? null, constraints, task: description ?? null, input };
}

/** Waits through timers, and through asks that someone here can answer. The hub asks about unknown outcomes. */
async function ending({ hasInbox }: Executor, run: Run, signal: AbortSignal): Promise<Outcome> {
  const first = await run.outcome({ signal });
  const isOver = ({ status, asks }: Outcome): boolean =>
    status !== "waiting" || asks.some(({ kind }) => !hasInbox || kind === "outcome-unknown");
  if (isOver(first)) return first;
  for await (const update of run.watch({ follow: true, signal })) {
    if (update.type === "outcome" && isOver(update.outcome)) return update.outcome;
  }
  throw new Error("The task was cancelled.");
}

async function resultForHub(
  { app, runnable }: Executor,
  run: Run,
  task_id: string,
  outcome: Outcome,
): Promise<Result> {
  const { status, output = null, confidence, asks, error } = outcome;
  const { root } = await stateOf(app, run);
  if (root?.end?.status === "done" && status === "done") {
    return { task_id, status, output, summary: root.end.summary && say(root.end.summary), confidence };
  }
  const [ask] = asks;
  const isUnknown = ask?.kind === "outcome-unknown";
  const failure: Failure = (isUnknown && root?.kind === "tool" ? root.lastFailure : error) ?? {
    code: ask ? "needs-person" : "cancelled",
    message: ask
      ? `"${runnable.name}" needs a person, and its worker has nobody to ask: ${ask.message}`
      : "The task was cancelled.",
  };
  const { code, message } = failure;
  // "Refused" and "unavailable" promise that nothing was written.
  if (isUnknown || (root && mayHaveWritten(root))) return { task_id, status: "failed", message };
  if (!failure.retryable) {
    if (!failure.declared) return { task_id, status: "refused", code, origin: failure.origin, message };
    // Only the served runnable can hand its task back. A payment that is "declined" further in does not.
    const own = failure.path !== root?.path && HANDS_BACK.includes(code) ? "refused" : code;
    return { task_id, status: "refused", code: own.replace(/[^\w.-]/g, "-").slice(0, 64), message };
  }
  const didNothing = runnable.spec.writes || code === "unavailable" || code === "rate-limited";
  return { task_id, status: didNothing ? "unavailable" : "failed", message };
}
