import type { RunRow, Tables } from "./formats/schema.js";
import { forUpdate } from "./sql/lock.js";
import { type Db, prepared } from "./sql/prepared.js";

/** The statements of the hot path, each built once. */
export function journalQueries(db: Db) {
  type From = { run: string; after: number };
  type Advance = Pick<RunRow, "key" | "epoch" | "seq" | "usage"> & { after: number; at: number };
  /** The guard that every guarantee rests on: the right epoch, and nothing appended unseen. */
  const guarded = (v: Advance) =>
    db
      .updateTable("runs")
      .set({ seq: v.seq, updated_at: v.at, usage: v.usage })
      .where("key", "=", v.key)
      .where("seq", "=", v.after)
      .where("epoch", "=", v.epoch);
  return {
    insertRun: prepared((row: { [Column in keyof RunRow]: RunRow[Column] }) =>
      db
        .insertInto("runs")
        .values(row)
        .onConflict((conflict) => conflict.columns(["tenant", "id"]).doNothing()),
    ),
    hasSpec: prepared(({ tenant, hash }: { tenant: string; hash: string }) =>
      db.selectFrom("specs").select("hash").where("tenant", "=", tenant).where("hash", "=", hash),
    ),
    insertSpec: prepared((row: Tables["specs"]) =>
      db
        .insertInto("specs")
        .values(row)
        .onConflict((conflict) => conflict.doNothing()),
    ),
    lockRun: prepared(({ key }: { key: string }) =>
      db.selectFrom("runs").select("seq").where("key", "=", key).modifyEnd(forUpdate(db, "wait")),
    ),
    advance: prepared((v: Advance & { keep: number }) =>
      guarded(v).set((eb) => ({ strikes: eb("strikes", "*", v.keep) })),
    ),
    advanceAndRelease: prepared((v: Advance & Pick<RunRow, "status" | "due_at">) =>
      guarded(v).set({ status: v.status, owner: null, due_at: v.due_at, strikes: 0 }),
    ),
    setStatus: prepared(({ key, status }: Pick<RunRow, "key" | "status">) =>
      db.updateTable("runs").set({ status }).where("key", "=", key),
    ),
    insertCommit: prepared((row: Tables["journal"]) => db.insertInto("journal").values(row)),

    commits: prepared(({ run, after }: From) =>
      db
        .selectFrom("journal")
        .select(["seq", "at", "events"])
        .where("run", "=", run)
        .where("seq", ">", after)
        .orderBy("seq"),
    ),
    blobs: prepared(({ run, after }: From) =>
      db.selectFrom("blobs").select(["seq", "body"]).where("run", "=", run).where("seq", ">", after),
    ),
  };
}
