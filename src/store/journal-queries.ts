import { forUpdate } from "./lock.js";
import { type Db, prepared } from "./prepared.js";
import type { RunRow } from "./schema.js";

/** The statements of the hot path, each built once. */
export function journalQueries(db: Db) {
  type From = { run: string; after: number };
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
    insertSpec: prepared((row: { tenant: string; hash: string; body: string }) =>
      db
        .insertInto("specs")
        .values(row)
        .onConflict((conflict) => conflict.doNothing()),
    ),
    lockRun: prepared(({ key }: { key: string }) =>
      db.selectFrom("runs").select("seq").where("key", "=", key).modifyEnd(forUpdate(db, "wait")),
    ),
    /** The guard that every guarantee rests on: the right epoch, and nothing appended unseen. */
    advance: prepared(
      (v: {
        key: string;
        after: number;
        epoch: number;
        seq: number;
        at: number;
        usage: string;
        keep: number;
      }) =>
        db
          .updateTable("runs")
          .set((eb) => ({
            seq: v.seq,
            updated_at: v.at,
            usage: v.usage,
            strikes: eb("strikes", "*", v.keep),
          }))
          .where("key", "=", v.key)
          .where("seq", "=", v.after)
          .where("epoch", "=", v.epoch),
    ),
    setStatus: prepared(({ key, status }: Pick<RunRow, "key" | "status">) =>
      db.updateTable("runs").set({ status }).where("key", "=", key),
    ),
    release: prepared(({ key, dueAt }: { key: string; dueAt: number | null }) =>
      db.updateTable("runs").set({ owner: null, due_at: dueAt, strikes: 0 }).where("key", "=", key),
    ),
    insertCommit: prepared(
      (row: { tenant: string; run: string; seq: number; epoch: number; at: number; events: string }) =>
        db.insertInto("journal").values(row),
    ),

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
