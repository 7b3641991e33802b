import type { Db } from "../sql/prepared.js";
import type { RemoteTables } from "./tables.js";

export type AttemptRow = RemoteTables["remote_attempts"];

/** An attempt that one replica could not be handed moves on to the next, under a new token. */
export async function put(db: Db, row: AttemptRow): Promise<void> {
  await db
    .insertInto("remote_attempts")
    .values(row)
    .onConflict((on) => on.column("id").doUpdateSet(row))
    .execute();
}

export async function markAccepted(db: Db, id: string, expires_at: number): Promise<void> {
  await db.updateTable("remote_attempts").set({ accepted: 1, expires_at }).where("id", "=", id).execute();
}

const LATE_WORD_MS = 24 * 60 * 60 * 1000;

/** It is no replica's load any more, but for a day its token can still report a write that did happen. */
export async function abandon(db: Db, id: string, now: number): Promise<void> {
  await db
    .updateTable("remote_attempts")
    .set({ replica: null, expires_at: now + LATE_WORD_MS })
    .where("id", "=", id)
    .execute();
}

export function find(db: Db, id: string): Promise<AttemptRow | undefined> {
  return db.selectFrom("remote_attempts").selectAll().where("id", "=", id).executeTakeFirst();
}

export async function remove(db: Db, id: string): Promise<void> {
  await db.deleteFrom("remote_attempts").where("id", "=", id).execute();
}

export async function removeExpired(db: Db, now: number): Promise<void> {
  await db.deleteFrom("remote_attempts").where("expires_at", "<", now).execute();
}

/** How many attempts each of an agent's replicas holds, from every process. */
export async function loads(db: Db, tenant: string, agent: string): Promise<Map<string | null, number>> {
  const rows = await db
    .selectFrom("remote_attempts")
    .select((eb) => ["replica", eb.fn.countAll().as("count")])
    .where((eb) => eb.and({ tenant, agent }))
    .groupBy("replica")
    .execute();
  return new Map(rows.map(({ replica, count }) => [replica, Number(count)]));
}

/** Attempts that were accepted by a replica that has since gone. */
export function orphaned(db: Db): Promise<AttemptRow[]> {
  return db
    .selectFrom("remote_attempts as held")
    .leftJoin("remote_replicas as holder", (join) =>
      join
        .onRef("holder.tenant", "=", "held.tenant")
        .onRef("holder.agent", "=", "held.agent")
        .onRef("holder.id", "=", "held.replica"),
    )
    .selectAll("held")
    .where("held.accepted", "=", 1)
    .where("held.replica", "is not", null)
    .where("holder.id", "is", null)
    .execute();
}
