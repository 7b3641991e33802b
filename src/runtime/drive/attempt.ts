import { newFailure } from "../../core/errors.js";
import type { Event } from "../../core/events.js";
import { unlessCharged } from "../../core/policy/reservations.js";
import type { Attempted, RunState } from "../../core/state.js";
import { attemptsOf } from "../kinds/index.js";
import type { Services } from "../services.js";
import type { Reservations } from "./reservations.js";

/** An attempt's result, in both the forms that the journal might need. */
export interface Result {
  /** Recorded if the run is still waiting for this attempt. */
  readonly event?: Event;
  /** Recorded if the run has given up on the attempt, but a write took effect or tokens were spent. */
  readonly late?: Event;
}

/** A result, and the attempt that it belongs to. */
export interface Fact extends Result {
  readonly path: string;
  readonly attempt: number;
}

export interface Attempt {
  readonly number: number;
  /** Created on first use, since making a signal costs more than a quick tool call. */
  signal(): AbortSignal;
  /** Throws if the attempt has been aborted. */
  assertWanted(): void;
  /** Starts a tool's timeout, which time spent waiting for a turn does not count against. */
  begin(timeoutMs: number, mayWrite: boolean): void;
  /** Aborts the attempt if this process has lost the run, which it may have done since that instant. */
  confirm(since: number): Promise<void>;
}

export interface Performance {
  readonly attempt: number;
  abort(): void;
  /** Resolves when the work has returned, which may be long after it was given up. */
  readonly returned: Promise<void>;
}

/** Performs an attempt whose start is committed. It reports its result, and before that a timeout if any. */
export function perform(
  services: Services,
  reservations: Reservations,
  task: Attempted,
  report: (fact: Fact) => void,
  stillOurs: (since: number) => Promise<boolean>,
): Performance {
  const { path, attempts: attempt } = task;
  const controller = new AbortController();
  let cancelTimeout = (): void => {};
  let givenUp = false;
  const abort = (reason?: Error): void => {
    givenUp = true;
    cancelTimeout();
    controller.abort(reason);
  };
  const begin = (timeoutMs: number, mayWrite: boolean): void => {
    cancelTimeout = services.clock.after(timeoutMs, () => {
      const failure = newFailure("timeout", { code: "timed-out", ms: timeoutMs }, { retryable: true });
      const uncertain = mayWrite || undefined;
      report({ path, attempt, event: { type: "attempt.failed", path, failure, uncertain } });
      abort(new DOMException(failure.message, "TimeoutError"));
    });
  };
  const confirm = async (since: number): Promise<void> => {
    if (!(await stillOurs(since))) abort();
  };
  const assertWanted = (): void => {
    if (givenUp) controller.signal.throwIfAborted();
  };
  const under = { number: attempt, signal: () => controller.signal, assertWanted, begin, confirm };
  const work = attemptsOf(task).attempt(services, task, under, reservations);
  const returned = work.then(({ event, late }) => {
    cancelTimeout();
    if (late || !givenUp) report({ path, attempt, event: givenUp ? undefined : event, late });
  });
  return { attempt, abort: () => abort(), returned };
}

/** What a fact adds to the run as it now stands. */
export function eventsOf(run: RunState, { path, attempt, event, late }: Fact): Event[] {
  const task = run.tasks.get(path);
  const awaited = task && "attempts" in task && task.attempts === attempt && run.inFlight.has(task);
  const chosen = awaited && event ? event : late;
  return chosen ? [unlessCharged(run, chosen)] : [];
}
