import type { Tables } from "../formats/schema.js";
import type { Db } from "../sql/prepared.js";
import { insert, remove } from "../sql/rows.js";

export type Notice = Tables["notices"];

export function notices(db: Db) {
  return {
    /** `db` is the transaction that stores what it tells of. */
    add: (tenant: string, id: string, body: object, at: number): Promise<void> =>
      insert(db, "notices", { tenant, id, body: JSON.stringify(body), due_at: at, tries: 0, done: "[]" }),

    /**
     * Takes up to `limit` due notices until the given time. Each try has a number, and only one server can
     * raise it, so servers that share a store never make the same try. A dead server's notices fall due again.
     */
    async claim(now: number, until: number, limit: number): Promise<Notice[]> {
      const due = await db
        .selectFrom("notices")
        .selectAll()
        .where("due_at", "<=", now)
        .orderBy("due_at")
        .limit(limit)
        .execute();
      if (due.length === 0) return [];
      return db.transaction().execute(async (tx) => {
        const claimed: Notice[] = [];
        // In one order on every server, so that no two can wait for each other.
        for (const notice of due.toSorted((a, b) => (a.id < b.id ? -1 : 1))) {
          const tries = notice.tries + 1;
          if (await notices(tx).update(notice, { tries, due_at: until })) claimed.push({ ...notice, tries });
        }
        return claimed;
      });
    },

    /** Does nothing, and says so, if another server has tried the notice since it was read. */
    async update(notice: Notice, change: Partial<Notice>): Promise<boolean> {
      const { tenant, id, tries } = notice;
      const { numUpdatedRows } = await db
        .updateTable("notices")
        .set(change)
        .where((row) => row.and({ tenant, id, tries }))
        .executeTakeFirstOrThrow();
      return numUpdatedRows > 0n;
    },

    remove: ({ tenant, id }: Notice) => remove(db, "notices", { tenant, id }),
  };
}
