import type { Db } from "../sql/prepared.js";
import { remove, rowsOf, update, upsert } from "../sql/rows.js";
import type { RemoteTables } from "./tables.js";

export type AttemptRow = RemoteTables["remote_attempts"];

const LATE_WORD_MS = 24 * 60 * 60 * 1000;

export function attempts(db: Db) {
  return {
    /** An attempt that one replica could not be handed moves on to the next, under a new token. */
    put: (row: AttemptRow) => upsert(db, "remote_attempts", ["id"], row, row),

    markAccepted: (id: string, expires_at: number) =>
      update(db, "remote_attempts", { id }, { accepted: 1, expires_at }),

    /** The attempt no longer counts as load, but for a day its token can still report a write that happened. */
    abandon: (id: string, now: number) =>
      update(db, "remote_attempts", { id }, { replica: null, expires_at: now + LATE_WORD_MS }),

    find: (id: string): Promise<AttemptRow | undefined> =>
      rowsOf(db, "remote_attempts", { id }).selectAll().executeTakeFirst(),

    remove: (id: string) => remove(db, "remote_attempts", { id }),

    async removeExpired(now: number): Promise<void> {
      await db.deleteFrom("remote_attempts").where("expires_at", "<", now).execute();
    },

    /** How many attempts each of an agent's replicas holds, from every process. */
    async loads(tenant: string, agent: string): Promise<Map<string | null, number>> {
      const rows = await rowsOf(db, "remote_attempts", { tenant, agent })
        .select((eb) => ["replica", eb.fn.countAll().as("count")])
        .groupBy("replica")
        .execute();
      return new Map(rows.map(({ replica, count }) => [replica, Number(count)]));
    },

    /** Attempts that were accepted by a replica that has since gone. */
    orphaned(): Promise<AttemptRow[]> {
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
    },
  };
}
