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

export function underLock<Result>(db: Db, name: string, work: (tx: Db) => Promise<Result>): Promise<Result> {
  return db.transaction().execute(async (tx) => {
    await lock(tx, name);
    return work(tx);
  });
}

/**
 * The lock that commits take before they change rows which a tenant's runs share. Whoever changes several
 * such rows outside a commit takes it too, or could deadlock with one.
 */
export function tenantLock(tenant: string): string {
  return `tenant ${tenant}`;
}

/** These locks belong to the whole database, which may hold several stores. */
export function lockQuery(db: Db, name: string, mode?: "shared"): CompiledQuery {
  const take = sql.raw(mode ? "pg_advisory_xact_lock_shared" : "pg_advisory_xact_lock");
  return sql`select ${take}(hashtextextended(current_setting('search_path') || ' ' || ${name}, 0))`.compile(
    db,
  );
}

/** Locks a select's rows. Outside a group commit, whoever locks several runs must skip busy ones, or risk deadlock. */
export function forUpdate(db: Db, busy: "wait" | "skip"): RawBuilder<unknown> {
  return sql.raw(isSqlite(db) ? "" : busy === "wait" ? "for update" : "for update skip locked");
}
