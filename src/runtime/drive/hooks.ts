import { needsCatchUp } from "../../conversation/catch-up.js";
import { fail } from "../../core/endings.js";
import type { Event } from "../../core/events.js";
import { isOuterTool } from "../../core/kinds/builtin/index.js";
import type { Task } from "../../core/state.js";
import { sleep, within } from "../../time/clock.js";
import { effectsOf } from "../kinds/index.js";
import type { Services } from "../services.js";
import { failureFrom } from "../user-code.js";
import { finishTask, prepareTask } from "./prepare.js";
import type { Reservations } from "./reservations.js";

const HOOK_TIMEOUT_MS = 60_000;
const STORE_RETRY_MS = 500;

/**
 * Runs the user code that a task needs before it begins or ends: conditions, mappers, schemas,
 * guards and keys. None of it may have effects, as it can run again after a crash. Never throws.
 * Where the store has failed it, it gives no events, and is to be run again.
 */
export function runHook(
  services: Services,
  reservations: Reservations,
  task: Task,
): Promise<readonly Event[]> {
  const own = effectsOf(task);
  const hook =
    task.phase === "finishing"
      ? (own.finish ?? finishTask)(services, task).then((event) => [event])
      : task.phase === "active" && own.waitOn
        ? own.waitOn(services, task)
        : (own.prepare?.(services, task, reservations) ?? prepareTask(services, task));
  return hook.catch(async (error) => {
    const failure = failureFrom(error, "code-error");
    if (failure.origin === "store") return sleep(services.clock, STORE_RETRY_MS).then(() => []);
    const clean = { ...failure, message: services.accounts.redact(failure.message) };
    return [own.refused?.(task, clean, services.clock.now()) ?? fail(task, clean)];
  });
}

/** For a hook that did not return at once. */
export function inTime(
  { clock }: Pick<Services, "clock">,
  task: Task,
  hook: Promise<readonly Event[]>,
): Promise<readonly Event[]> {
  return within(clock, HOOK_TIMEOUT_MS, hook, () => [
    fail(task, { code: "timeout", message: "A mapper, schema or guard did not return within 60 s." }),
  ]);
}

/**
 * Whether its hook changes something outside the run, such as another turn of its thread. That waits until the task is
 * committed: otherwise a run that had meanwhile been stopped, or that crashed, could leave a change with no record.
 */
export function reachesOutside(task: Task): boolean {
  return needsCatchUp(task) || ("builtin" in task && isOuterTool(task.builtin));
}
