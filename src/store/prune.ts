import type { Db } from "./prepared.js";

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
  await db.deleteFrom("specs").where("hash", "not in", db.selectFrom("runs").select("spec")).execute();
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
    .execute();
  const keys = rows.map(({ key }) => key);
  if (keys.length === 0) return keys;
  for (const table of ["journal", "blobs"] as const)
    await tx.deleteFrom(table).where("run", "in", keys).execute();
  await tx.deleteFrom("runs").where("key", "in", keys).execute();
  return keys;
}
