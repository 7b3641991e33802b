import { sql } from "kysely";
import type { Db } from "./prepared.js";

/** The tenants that may have runs in the queue. */
export async function tenantsWithDueRuns(db: Db, now: number): Promise<string[]> {
  // As an expression, so that the index of due runs is used, and not one that has every run by tenant.
  const tenant = sql<string>`tenant || ''`.as("name");
  const rows = await db.selectFrom("runs").select(tenant).distinct().where("due_at", "<=", now).execute();
  return rows.map(({ name }) => name);
}
