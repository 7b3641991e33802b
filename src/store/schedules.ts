import type { Db } from "./sql/prepared.js";
import { rowsOf } from "./sql/rows.js";

export function schedules(db: Db) {
  return {
    /** A schedule that the store has not seen begins `now`. */
    async lastTick(tenant: string, name: string, now: number): Promise<number> {
      await db
        .insertInto("schedules")
        .values({ tenant, name, last_tick: now })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
      const schedule = rowsOf(db, "schedules", { tenant, name }).select("last_tick");
      return (await schedule.executeTakeFirstOrThrow()).last_tick;
    },

    async advance(tenant: string, name: string, tick: number): Promise<void> {
      await db
        .updateTable("schedules")
        .set({ last_tick: tick })
        .where((eb) => eb.and({ tenant, name }))
        .where("last_tick", "<", tick)
        .execute();
    },

    /** Skips missed ticks after a restore, since those since the backup have probably been run. */
    async skipMissed(now: number): Promise<void> {
      await db.updateTable("schedules").set({ last_tick: now }).where("last_tick", "<", now).execute();
    },
  };
}
