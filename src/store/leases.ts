import { sql } from "kysely";
import type { RunRow } from "./formats/schema.js";
import { forUpdate } from "./sql/lock.js";
import type { Db } from "./sql/prepared.js";
import { countOf, rowsOf, update } from "./sql/rows.js";

export type DueRun = Pick<RunRow, "key" | "tenant" | "spec" | "status" | "strikes" | "owner" | "due_at">;
export type Held = Pick<RunRow, "key" | "seq" | "epoch" | "strikes" | "due_at">;
export type Claim = Pick<RunRow, "epoch" | "strikes">;

export type Leases = ReturnType<typeof leases>;

const KEYS_AT_ONCE = 100;

/**
 * Who drives which run. A lease only says when to try a takeover; the epoch is what makes it safe.
 * In a cluster a lease has no end, which is written as null, until its owner is known to be gone.
 */
export function leases(db: Db) {
  const ownedBy = (owner: string) =>
    db.selectFrom("runs").select("key").where("owner", "=", owner).modifyEnd(forUpdate(db, "skip"));
  return {
    /** Takes a run that is due: it has no owner and can move, or its owner's lease has run out. */
    claim: (key: string, owner: string, now: number, until: number | null): Promise<Claim | undefined> =>
      db
        .updateTable("runs")
        .set((eb) => ({
          owner,
          due_at: until,
          epoch: eb("epoch", "+", 1),
          strikes: eb("strikes", "+", eb.case().when("owner", "is", null).then(0).else(1).end()),
        }))
        .where("key", "=", key)
        .where("due_at", "<=", now)
        .returning(["epoch", "strikes"])
        .executeTakeFirst(),

    async holds(key: string, epoch: number): Promise<boolean> {
      const run = await db.selectFrom("runs").select("epoch").where("key", "=", key).executeTakeFirst();
      return run?.epoch === epoch;
    },

    /** `keys` gives the runs that the owner has drivers for. */
    async renew(owner: string, keys: () => readonly string[], until: number | null): Promise<void> {
      await db.transaction().execute(async (tx) => {
        const renewal = tx.updateTable("runs").set({ due_at: until }).where("key", "in", ownedBy(owner));
        const owned = await renewal.returning("key").execute();
        const driven = new Set(keys());
        // A claim whose reply was lost has no driver. Its lease must lapse, or nobody would take it.
        for (const { key } of owned.filter((run) => !driven.has(run.key))) {
          await update(tx, "runs", { key }, { due_at: 0 });
        }
      });
    },

    /** Those who hold a lease with no end. */
    async owners(): Promise<string[]> {
      const owned = db.selectFrom("runs").where("owner", "is not", null).where("due_at", "is", null);
      return (await owned.select("owner").distinct().execute()).flatMap(({ owner }) => owner ?? []);
    },

    /** Makes an owner's runs due. It passes over any that are being written, so call it while there are some. */
    async expire(owner: string, now: number): Promise<void> {
      const endless = ownedBy(owner).where("due_at", "is", null);
      await db.updateTable("runs").set({ due_at: now }).where("key", "in", endless).execute();
    },

    /** Where each of an owner's runs stands, to notice what others have appended or taken. */
    held: (owner: string): Promise<Held[]> =>
      rowsOf(db, "runs", { owner }).select(["key", "seq", "epoch", "strikes", "due_at"]).execute(),

    /** For each tenant, up to `limit` due runs of these names, but for blocked ones of those specs. */
    due(now: number, names: readonly string[], unfit: readonly string[], limit: number): Promise<DueRun[]> {
      const due = db
        .selectFrom("runs")
        .select(["key", "tenant", "spec", "status", "strikes", "owner", "due_at"])
        .select(sql<number>`row_number() over (partition by tenant order by due_at, key)`.as("place"))
        .where("due_at", "<=", now)
        .where("name", "in", names)
        .$if(unfit.length > 0, (query) =>
          query.where((eb) => eb("status", "!=", "blocked").or("spec", "not in", unfit)),
        );
      return db.selectFrom(due.as("due")).selectAll().where("place", "<=", limit).orderBy("place").execute();
    },

    /** How many runs are due and have no owner. */
    queued(now: number, tenant?: string): Promise<number> {
      const queued = rowsOf(db, "runs", { owner: null })
        .where("due_at", "<=", now)
        .where("status", "!=", "blocked");
      // As an expression, so that the index of due runs is used and not that of all the tenant's.
      return countOf(tenant === undefined ? queued : queued.where(sql`tenant || ''`, "=", tenant));
    },

    /** The tenants that may have runs in the queue. */
    async dueTenants(now: number): Promise<string[]> {
      // As an expression, for the same reason.
      const tenant = sql<string>`tenant || ''`.as("name");
      const rows = await db.selectFrom("runs").select(tenant).distinct().where("due_at", "<=", now).execute();
      return rows.map(({ name }) => name);
    },

    async standing(keys: readonly string[]): Promise<Pick<RunRow, "key" | "seq" | "due_at">[]> {
      const found = [];
      for (let at = 0; at < keys.length; at += KEYS_AT_ONCE) {
        // Padded to one length, so that there is one statement to prepare.
        const some = Array.from({ length: KEYS_AT_ONCE }, (_, offset) => keys[at + offset] ?? "");
        const runs = db.selectFrom("runs").select(["key", "seq", "due_at"]).where("key", "in", some);
        found.push(...(await runs.execute()));
      }
      return found;
    },
  };
}
