import { ConvokeError, engineCode } from "../../../core/errors.js";
import type { Event, FailedAttempt, Report } from "../../../core/events.js";
import type { RunState, ToolTask } from "../../../core/state.js";
import type { RemoteResult } from "../../../remote/types.js";
import { validate } from "../../../schemas/schema.js";
import { appendLocked, loadRun } from "../../append.js";
import type { Result } from "../../drive/attempt.js";
import type { Journal } from "../../journal.js";
import type { Services } from "../../services.js";
import { checkResult, recordOf } from "./result.js";

export interface AttemptRef {
  /** The run's key. */
  readonly key: string;
  readonly path: string;
  readonly attempt: number;
}

/** The task, if that attempt at it is still awaited. */
export async function attemptOf(
  services: Pick<Services, "store">,
  ref: AttemptRef,
): Promise<ToolTask | undefined> {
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
  result: RemoteResult | FailedAttempt,
): Promise<"settled" | "late"> {
  const journal = await loadRun(services, ref.key);
  const task = latest(journal.state, ref);
  if (!task) return "late";
  if ("output" in result && !hasCodeFor(services, task)) return handOver(services, journal, ref, result);
  const checked: Report | FailedAttempt =
    "output" in result ? await checkResult(services, task, result) : result;
  const verdict = await record(services, journal, ref, (now) => recordOf(now, checked));
  const isFaulty = "output" in result && "failure" in checked && engineCode(checked.failure) === "bad-output";
  if (verdict === "settled" && isFaulty) throw new ConvokeError("bad-input", checked.failure.message);
  return verdict;
}

function hasCodeFor({ catalog }: Pick<Services, "catalog">, { spec }: ToolTask): boolean {
  const known = catalog.find(spec.name)?.spec;
  return Boolean(spec.remote?.registered || (known?.kind === "tool" && known.remote));
}

/** Leaves a result for the run's owner to check. */
async function handOver(
  services: Pick<Services, "store" | "feed" | "clock">,
  journal: Journal,
  ref: AttemptRef,
  result: RemoteResult,
): Promise<"settled" | "late"> {
  const { path } = ref;
  const { ok: fits } = await validate(latest(journal.state, ref)?.spec.output, result.output);
  const resultFor = ({ spec, end }: ToolTask): Result => {
    const event = { type: "attempt.returned", path } as const;
    if (spec.effect === "read") return { event };
    if (!end) return { event, late: event };
    // An ended task has no owner to run its code. If the result needs any, the write stays in doubt.
    const needsCode = spec.written !== undefined || spec.functions.includes("guards.output");
    return fits && !needsCode ? { late: { type: "attempt.landed", path, value: result.output } } : {};
  };
  return record(services, journal, ref, resultFor, (run) =>
    latest(run, ref)?.end ? {} : { unchecked: { path, attempt: ref.attempt, result } },
  );
}

async function record(
  services: Pick<Services, "store" | "feed" | "clock">,
  journal: Journal,
  ref: AttemptRef,
  resultFor: (task: ToolTask) => Result,
  alongside?: Parameters<typeof appendLocked>[3],
): Promise<"settled" | "late"> {
  let settled = false;
  await appendLocked(
    services,
    journal,
    (run): Event[] => {
      const task = latest(run, ref);
      if (!task) return [];
      const { event, late } = resultFor(task);
      settled = isAwaited(task);
      const isNews =
        task.landed === undefined && (task.end ? task.end.status !== "done" : task.phase !== "finishing");
      const chosen = settled ? event : isNews && late;
      return chosen ? [chosen] : [];
    },
    alongside,
  );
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
  services: Pick<Services, "remotes">,
  run: RunState,
  events: readonly Event[],
): Promise<void>[] {
  const givesUp = (event: Event): boolean =>
    event.type === "task.cancelled" ||
    (event.type === "attempt.failed" && engineCode(event.failure) === "timeout");
  return events.filter(givesUp).flatMap((event) => {
    const task = "path" in event ? run.tasks.get(event.path) : undefined;
    if (task?.kind !== "tool" || task.lastAccepted?.attempt !== task.attempts) return [];
    return [services.remotes.cancel(task, task.attempts, task.lastAccepted.at)];
  });
}
