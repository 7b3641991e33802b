import type { Db } from "./sql/prepared.js";

/** A schedule that the store has not seen begins `now`. */
export async function lastTick(db: Db, tenant: string, name: string, now: number): Promise<number> {
  await db
    .insertInto("schedules")
    .values({ tenant, name, last_tick: now })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  const query = db
    .selectFrom("schedules")
    .select("last_tick")
    .where((eb) => eb.and({ tenant, name }));
  return (await query.executeTakeFirstOrThrow()).last_tick;
}

export async function advance(db: Db, tenant: string, name: string, tick: number): Promise<void> {
  await db
    .updateTable("schedules")
    .set({ last_tick: tick })
    .where((eb) => eb.and({ tenant, name }))
    .where("last_tick", "<", tick)
    .execute();
}

/** A schedule makes up for a tick that it missed, but a tick since the backup has probably had its run. */
export async function skipMissed(db: Db, now: number): Promise<void> {
  await db.updateTable("schedules").set({ last_tick: now }).where("last_tick", "<", now).execute();
}
