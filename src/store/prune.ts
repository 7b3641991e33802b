import { forUpdate, lock, SPECS_LOCK } from "./sql/lock.js";
import type { Db } from "./sql/prepared.js";
import { pruneFacts } from "./threads/facts.js";
import { pruneMessages } from "./threads/indexing.js";

/** Small enough that running work never waits long for the lock. */
const BATCH = 200;

/** Deletes the runs that ended before an instant, and gives their number. Business keys stay. */
export async function prune(db: Db, before: number): Promise<number> {
  let total = 0;
  for (let after = ""; ; ) {
    const keys = await db.transaction().execute((tx) => pruneBatch(tx, before, after));
    total += keys.length;
    after = keys.at(-1) ?? "";
    if (keys.length < BATCH) break;
    await new Promise(setImmediate);
  }
  await pruneFacts(db, before);
  await db.transaction().execute(async (tx) => {
    const unused = tx.selectFrom("specs").select("hash").except(tx.selectFrom("runs").select("spec as hash"));
    // The lock holds up every commit, so it is taken only when there is something to delete.
    if ((await unused.execute()).length === 0) return;
    await lock(tx, SPECS_LOCK);
    await tx.deleteFrom("specs").where("hash", "in", unused).execute();
  });
  return total;
}

async function pruneBatch(tx: Db, before: number, after: string): Promise<string[]> {
  const rows = await tx
    .selectFrom("runs")
    .select("key")
    .where("key", ">", after)
    .where("status", "in", ["done", "failed", "cancelled"])
    .where("updated_at", "<=", before)
    .orderBy("key")
    .limit(BATCH)
    .modifyEnd(forUpdate(tx, "skip"))
    .execute();
  const keys = rows.map(({ key }) => key);
  if (keys.length === 0) return keys;
  for (const table of ["journal", "blobs", "unchecked_results", "rejections"] as const)
    await tx.deleteFrom(table).where("run", "in", keys).execute();
  await pruneMessages(tx, keys, before);
  await tx.deleteFrom("runs").where("key", "in", keys).execute();
  return keys;
}
