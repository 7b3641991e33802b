import { ConvokeError } from "../core/errors.js";
import type { Event, Setback } from "../core/events.js";
import { type Json, toJson } from "../core/json.js";
import type { RunState, ToolTask } from "../core/state.js";
import { isDoubtful } from "../core/trust.js";
import { validate } from "../schemas/schema.js";
import { amend, loadRun } from "./amend.js";
import type { Services } from "./services.js";

export interface AttemptRef {
  /** The run's key. */
  readonly key: string;
  readonly path: string;
  readonly attempt: number;
}

export interface RemoteResult {
  readonly output: Json;
  readonly summary?: string;
  readonly confidence?: number;
}

/** The task, if that attempt at it is still awaited. */
export async function attemptOf(services: Services, ref: AttemptRef): Promise<ToolTask | undefined> {
  const task = latest((await loadRun(services, ref.key)).state, ref);
  return task && isAwaited(task) ? task : undefined;
}

/**
 * Records a worker's callback, from any process. A late one settles no other attempt, though a write
 * that it reports is kept, as long as the task has been neither attempted again nor given a result.
 */
export async function settleAttempt(
  services: Services,
  ref: AttemptRef,
  result: RemoteResult | Setback,
): Promise<"settled" | "late"> {
  const { path } = ref;
  const journal = await loadRun(services, ref.key);
  const schema = latest(journal.state, ref)?.spec.output;
  const checked =
    "output" in result ? await validate(schema, toJson(result.output, "The output")) : undefined;
  const fault = checked?.ok === false ? `The output is not valid: ${checked.faults.join("; ")}` : undefined;
  let settled = false;
  await amend(services, journal, (run): Event[] => {
    const task = latest(run, ref);
    if (!task) return [];
    const writes = task.spec.effect !== "read";
    settled = isAwaited(task);
    if (!settled) {
      const isNews = writes && checked?.ok && task.landed === undefined && task.end?.status !== "done";
      return isNews ? [{ type: "attempt.landed", path, value: checked.value }] : [];
    }
    if (!("output" in result)) return [{ type: "attempt.failed", path, ...result }];
    if (!checked?.ok) {
      return [
        {
          type: "attempt.failed",
          path,
          failure: { code: "bad-output", message: fault ?? "" },
          uncertain: writes || undefined,
        },
      ];
    }
    const { summary, confidence = 1 } = result;
    const report = {
      path,
      value: checked.value,
      summary,
      ...(confidence < 1 && { confidence, doubt: summary }),
    };
    if (!writes && !task.redo && isDoubtful(task, confidence)) return [{ type: "task.redone", ...report }];
    // Its own guard is user code, which this process may not have.
    return [
      { type: task.spec.functions.includes("guards.output") ? "task.concluded" : "task.done", ...report },
    ];
  });
  if (settled && fault) throw new ConvokeError("bad-input", fault);
  return settled ? "settled" : "late";
}

function latest(run: RunState, { path, attempt }: AttemptRef): ToolTask | undefined {
  const task = run.tasks.get(path);
  return task?.kind === "tool" && task.spec.remote && task.attempts === attempt ? task : undefined;
}

function isAwaited(task: ToolTask): boolean {
  return !task.end && (task.accepted !== undefined || task.run.inFlight.has(task));
}

/** Tells workers of the accepted attempts that these events have given up. */
export function cancelAbandoned(
  services: Services,
  run: RunState,
  events: readonly Event[],
): Promise<void>[] {
  const givesUp = (event: Event): boolean =>
    event.type === "task.cancelled" || (event.type === "attempt.failed" && event.failure.code === "timeout");
  return events.filter(givesUp).flatMap((event) => {
    const task = "path" in event ? run.tasks.get(event.path) : undefined;
    const last = task?.kind === "tool" ? task.lastAccepted : undefined;
    return task?.kind === "tool" && last?.attempt === task.attempts
      ? [services.remotes.cancel(task, last.attempt, last.at)]
      : [];
  });
}
