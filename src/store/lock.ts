import { type CompiledQuery, type RawBuilder, SqliteAdapter, sql } from "kysely";
import type { Db } from "./prepared.js";

/** Shared by whoever may be starting a run, and taken outright to delete the specs that no run has. */
export const SPECS_LOCK = "specs";

export function isSqlite(db: Db): boolean {
  return db.getExecutor().adapter instanceof SqliteAdapter;
}

/** Keeps others who lock the same name out until this transaction ends. On SQLite, every writer is alone. */
export async function lock(tx: Db, name: string): Promise<void> {
  if (!isSqlite(tx)) await tx.executeQuery(lockQuery(tx, name));
}

/** These locks belong to the whole database, which may hold several stores. */
export function lockQuery(db: Db, name: string, mode?: "shared"): CompiledQuery {
  const take = sql.raw(mode ? "pg_advisory_xact_lock_shared" : "pg_advisory_xact_lock");
  return sql`select ${take}(hashtextextended(current_setting('search_path') || ' ' || ${name}, 0))`.compile(
    db,
  );
}

/**
 * Ends a select so that it locks its rows. Outside a group commit, whoever locks several runs must pass
 * over those that are busy: waiting for them could close a cycle.
 */
export function forUpdate(db: Db, busy: "wait" | "skip"): RawBuilder<unknown> {
  return sql.raw(isSqlite(db) ? "" : busy === "wait" ? "for update" : "for update skip locked");
}
