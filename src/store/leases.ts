import type { Db } from "./prepared.js";
import type { RunRow } from "./schema.js";

export type DueRun = Pick<RunRow, "key" | "name" | "spec" | "status" | "strikes" | "owner">;
export type Claim = Pick<RunRow, "epoch" | "strikes">;

/** Who drives which run. A lease only says when to try a takeover; the epoch is what makes it safe. */
export interface Leases {
  /** Takes a run that has no owner, or whose owner's lease has run out. */
  claim(key: string, owner: string, now: number, until: number): Promise<Claim | undefined>;
  /** `driven` gives the runs that the owner has drivers for. */
  renew(owner: string, driven: () => readonly string[], until: number): Promise<void>;
  holds(key: string, epoch: number): Promise<boolean>;
  /** Where each of an owner's runs stands, to notice what others have appended or taken. */
  held(owner: string): Promise<Pick<RunRow, "key" | "seq" | "epoch">[]>;
  /** Runs of these names that need a driver, longest due first, but for blocked ones of those specs. */
  due(now: number, names: readonly string[], unfit: readonly string[], limit: number): Promise<DueRun[]>;
}

export function leases(db: Db): Leases {
  return {
    claim: (key, owner, now, until) =>
      db
        .updateTable("runs")
        .set((eb) => ({
          owner,
          due_at: until,
          epoch: eb("epoch", "+", 1),
          strikes: eb("strikes", "+", eb.case().when("owner", "is", null).then(0).else(1).end()),
        }))
        .where("key", "=", key)
        .where((eb) => eb("owner", "is", null).or("due_at", "<=", now))
        .returning(["epoch", "strikes"])
        .executeTakeFirst(),
    async holds(key, epoch) {
      const run = await db.selectFrom("runs").select("epoch").where("key", "=", key).executeTakeFirst();
      return run?.epoch === epoch;
    },
    async renew(owner, keys, until) {
      await db.transaction().execute(async (tx) => {
        const owned = await tx.selectFrom("runs").select("key").where("owner", "=", owner).execute();
        const driven = new Set(keys());
        await tx.updateTable("runs").set({ due_at: until }).where("owner", "=", owner).execute();
        // A claim whose reply was lost has no driver. Its lease must lapse, or nobody would take it.
        for (const { key } of owned.filter((run) => !driven.has(run.key))) {
          await tx.updateTable("runs").set({ due_at: 0 }).where("key", "=", key).execute();
        }
      });
    },
    held: (owner) =>
      db.selectFrom("runs").select(["key", "seq", "epoch"]).where("owner", "=", owner).execute(),
    due: (now, names, unfit, limit) =>
      db
        .selectFrom("runs")
        .select(["key", "name", "spec", "status", "strikes", "owner"])
        .where("due_at", "<=", now)
        .where("name", "in", names)
        .$if(unfit.length > 0, (query) =>
          query.where((eb) => eb("status", "!=", "blocked").or("spec", "not in", unfit)),
        )
        .orderBy("due_at")
        .limit(limit)
        .execute(),
  };
}
