import { SqliteAdapter, sql } from "kysely";
import type { Db } from "./prepared.js";

/** Keeps others who lock the same name out until this transaction ends. On SQLite, every writer is alone. */
export async function lock(tx: Db, name: string): Promise<void> {
  if (tx.getExecutor().adapter instanceof SqliteAdapter) return;
  await sql`select pg_advisory_xact_lock(hashtextextended(${name}, 0))`.execute(tx);
}
