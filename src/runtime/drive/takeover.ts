import { fail } from "../../core/endings.js";
import { ConvokeError, type Failure } from "../../core/errors.js";
import type { Event } from "../../core/events.js";
import { ownReservations, type Reservation, settleLost } from "../../core/policy/reservations.js";
import type { RunState, Task } from "../../core/state.js";
import { checkModels } from "../../define/config.js";
import { effectsOf } from "../kinds/index.js";
import type { Services } from "../services.js";
import { failureFrom } from "../user-code.js";
import { bindingFaults } from "./binding.js";

/** A run whose owner has died this many times in a row, with no task finished, is blocked. */
const MOST_STRIKES = 4;

/** Blocked for this reason, a run stays due: a process with the right code will take it up. */
export const MISSING_CODE = "missing-code";

/** What a new owner records before anything else: lost attempts, and whether the run can go on. */
export async function takeoverEvents(services: Services, run: RunState, strikes: number): Promise<Event[]> {
  const lost = [
    ...(await Promise.all(ownReservations(run).map((one) => lostRequest(services, one)))),
    ...Array.from(run.inFlight, ({ path }): Event => ({ type: "attempt.lost", path })),
  ];
  // Only `retry` lifts this block.
  if (run.root?.end || run.blocked?.code === "crash-loop") return lost;
  const failure = strikes >= MOST_STRIKES ? crashLoop(run, strikes) : missingCode(services, run);
  if (failure)
    return run.blocked?.message === failure.message ? lost : [...lost, { type: "run.blocked", failure }];
  const stricter: Event[] = [];
  for (const task of run.tasks.values()) stricter.push(...(await underTodaysCode(services, task)));
  return [...(run.blocked ? [{ type: "run.unblocked" } as const] : []), ...stricter, ...lost];
}

/** A call's price is in its journal only where a budget needed it. */
async function lostRequest(
  { models, faults }: Pick<Services, "models" | "faults">,
  reservation: Reservation,
): Promise<Event> {
  const { quote, task } = reservation;
  if (quote.price || task.kind !== "model") return settleLost(reservation);
  const price = await models.priceOf(quote.model).catch(faults.report("A lost request could not be priced"));
  return settleLost(reservation, price);
}

function crashLoop({ inFlight }: RunState, strikes: number): Failure {
  const suspects = Array.from(inFlight, ({ path }) => path).slice(0, 5);
  const during = suspects.length > 0 ? `, last during ${suspects.join(", ")}` : "";
  const message = `Its process has died ${strikes} times in a row${during}. Fix the cause, then retry the run.`;
  return { code: "crash-loop", message };
}

export function missingCode(
  { catalog, models }: Pick<Services, "catalog" | "models">,
  run: RunState,
): Failure | undefined {
  const faults = bindingFaults(run, catalog);
  for (const node of faults.length > 0 ? [] : Object.values(run.spec.nodes)) {
    try {
      if (catalog.find(node.name) && !run.start.rehearsal) checkModels(node, models, run.start.cheapModel);
    } catch (error) {
      if (!(error instanceof ConvokeError)) throw error;
      faults.push(error.message.replace(/\.$/, ""));
    }
  }
  if (faults.length === 0) return undefined;
  const message = `This code cannot continue the run: ${faults.join("; ")}. It goes on once a process has what it needs.`;
  return { code: MISSING_CODE, message };
}

async function underTodaysCode(services: Services, task: Task): Promise<Event[]> {
  if (task.end || task.phase !== "active" || task.stopping) return [];
  try {
    return (await effectsOf(task).takenOver?.(services, task)) ?? [];
  } catch (error) {
    const failure = failureFrom(error, "code-error");
    // The claim lapses, and the run is taken over again.
    if (failure.origin === "store") throw error;
    return [fail(task, failure)];
  }
}
