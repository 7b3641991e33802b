/** Does one task as a run of the worker's own, and says how it ended. */

import { ConvokeError, type Failure } from "../core/errors.js";
import type { Json } from "../core/json.js";
import type { Effect } from "../core/spec.js";
import { say } from "../core/words/say.js";
import type { Runnable } from "../define/runnable.js";
import type { ToolContext } from "../define/tool.js";
import { HANDS_BACK } from "../remote/messages.js";
import type { Result, TaskMessage } from "../remote/protocol.js";
import { type App, stateOf } from "../runtime/app/app.js";
import type { Run } from "../runtime/app/run.js";
import { invoke } from "../runtime/user-code.js";
import { describeError } from "../tools/failures.js";
import type { Outcome } from "../views/types.js";
import { taskOf } from "./task.js";

/** Only a lone tool is handed the hub's key, so nothing larger that writes is safe to repeat. */
export function effectOf({ spec }: Runnable): Effect {
  return spec.kind === "tool" ? spec.effect : spec.writes ? "once" : "read";
}

/** A tool that gets the hub's idempotency key, which is the same on every replica, and leaves retries to it. */
export function underHub(runnable: Runnable): Runnable {
  const { spec, code } = runnable;
  if (spec.kind !== "tool" || spec.remote) return runnable;
  const run = (input: Json, context: ToolContext): unknown => {
    const { idempotency_key: key, attempt } = taskOf(context);
    const told: ToolContext = { ...context, key, attempt };
    return invoke(runnable, "run", input, told);
  };
  return {
    ...runnable,
    spec: { ...spec, retries: 0 },
    code: { ...code, functions: { ...code.functions, run } },
  };
}

export interface Executor {
  readonly app: App;
  readonly runnable: Runnable;
  /** Whether people can reach its store, to answer what its runs ask. */
  readonly hasInbox: boolean;
  report(error: unknown): void;
  close(): Promise<void>;
}

/** Never throws. */
export async function perform(
  executor: Executor,
  message: TaskMessage,
  signal: AbortSignal,
): Promise<Result> {
  const { task_id, tenant, requester } = message;
  let run: Run | undefined;
  try {
    const input = inputOf(executor.runnable, message);
    run = await executor.app.start(executor.runnable.name, input, { id: task_id, tenant, requester });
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
  const mayHaveWritten = root?.kind === "tool" && root.children.length === 0 ? root.uncertain : root?.wrote;
  if (isUnknown || mayHaveWritten) return { task_id, status: "failed", message };
  if (!failure.retryable) {
    if (!failure.declared) return { task_id, status: "refused", code, origin: failure.origin, message };
    // Only the served runnable can hand its task back. A payment that is "declined" further in does not.
    const own = failure.path !== root?.path && HANDS_BACK.includes(code) ? "refused" : code;
    return { task_id, status: "refused", code: own.replace(/[^\w.-]/g, "-").slice(0, 64), message };
  }
  const didNothing = runnable.spec.writes || code === "unavailable" || code === "rate-limited";
  return { task_id, status: didNothing ? "unavailable" : "failed", message };
}
