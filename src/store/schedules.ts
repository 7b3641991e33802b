import type { Db } from "./prepared.js";

/** A schedule that the store has not seen begins `now`. */
export async function lastTickOf(db: Db, tenant: string, name: string, now: number): Promise<number> {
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

export async function advanceSchedule(db: Db, tenant: string, name: string, tick: number): Promise<void> {
  await db
    .updateTable("schedules")
    .set({ last_tick: tick })
    .where((eb) => eb.and({ tenant, name }))
    .where("last_tick", "<", tick)
    .execute();
}
