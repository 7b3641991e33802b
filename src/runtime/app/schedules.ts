import { Cron } from "croner";
import { ConvokeError, messageOf } from "../../core/errors.js";
import { toJson } from "../../core/json.js";
import type { Schedule } from "../../define/config.js";
import { badOption } from "../../define/options.js";
import type { Runnable } from "../../define/runnable.js";
import { validate } from "../../schemas/schema.js";
import { isTimeZone } from "../../time/zones.js";
import { iso } from "../../views/asks.js";
import type { Services } from "../services.js";
import { DEFAULT_TENANT, type StartOptions } from "./start.js";

type Start = (runnable: Runnable | string, input: unknown, options: StartOptions) => Promise<unknown>;

/** The clock may be set, or the machine sleep, so no timer is trusted for longer. */
const LONGEST_SLEEP_MS = 30_000;
const RETRY_MS = 5000;
/** How old a tick may be, and still be run. */
const CAUGHT_UP_MS = { run: 7 * 86_400_000, skip: 60_000 };

export async function checkSchedules({
  config,
  catalog,
}: Pick<Services, "config" | "catalog">): Promise<void> {
  for (const [name, schedule] of Object.entries(config.schedules ?? {})) {
    try {
      cronOf(schedule).nextRun();
      const { code } = catalog.get(typeof schedule.run === "string" ? schedule.run : schedule.run.name);
      const checked = await validate(code.input, toJson(schedule.input, "Its input"));
      if (!checked.ok) throw new Error(`Its input is not valid: ${checked.faults.join("; ")}`);
    } catch (error) {
      throw badOption(`schedule "${name}"`, ["schedules", name], `cannot run: ${messageOf(error)}`);
    }
  }
}

function cronOf({ cron, timezone }: Schedule): Cron {
  return new Cron(cron, { timezone });
}

/**
 * Starts a run for each tick, until the function that it gives is called. Every process may: a tick's
 * run has the tick in its id, so all of them get the same one. The store remembers the last tick.
 */
export function keepSchedules(services: Services, start: Start): () => Promise<void> {
  const { config, clock, store, faults } = services;
  let stopped = false;
  const keepers = Object.entries(config.schedules ?? {}).map(([name, schedule]) => {
    const { run, input, tenant = DEFAULT_TENANT, requester, context, missed = "run" } = schedule;
    const timeZone = isTimeZone(schedule.timezone) ? schedule.timezone : undefined;
    const cron = cronOf(schedule);
    // A changed schedule starts afresh, and does not catch up on ticks from before the change.
    const key = JSON.stringify([name, schedule.cron, schedule.timezone]);
    const after = (at: number): number => cron.nextRun(new Date(at))?.getTime() ?? Infinity;
    const catchUp = async (): Promise<number> => {
      const last = await store.schedules.lastTick(tenant, key, clock.now());
      let tick = after(Math.max(last, clock.now() - CAUGHT_UP_MS[missed]));
      for (; tick <= clock.now() && !stopped; tick = after(tick)) {
        await start(run, input, { id: `${name}@${iso(tick)}`, tenant, requester, context, timeZone }).catch(
          unlessStarted,
        );
        await store.schedules.advance(tenant, key, tick);
      }
      return Math.min(tick - clock.now(), LONGEST_SLEEP_MS);
    };
    const keeper = { cancel: (): void => {}, busy: Promise.resolve() };
    const look = (): void => {
      keeper.busy = catchUp()
        .catch(faults.report(`The schedule "${name}" could not start a run, and will try again`))
        .then((ms = RETRY_MS) => {
          if (!stopped) keeper.cancel = clock.after(Math.max(ms, 0), look);
        });
    };
    look();
    return keeper;
  });
  return async () => {
    stopped = true;
    for (const { cancel } of keepers) cancel();
    await Promise.all(keepers.map(({ busy }) => busy));
  };
}

/** A process with an older config has started this tick, with the input of that time. */
function unlessStarted(error: unknown): void {
  if (!(error instanceof ConvokeError && error.code === "conflict")) throw error;
}
