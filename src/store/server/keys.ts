import type { Db } from "../sql/prepared.js";
import type { ServerTables } from "./tables.js";

export type KeyRow = ServerTables["api_keys"];

export async function insert(db: Db, row: KeyRow): Promise<void> {
  await db.insertInto("api_keys").values(row).execute();
}

export function find(db: Db, by: "id" | "hash", value: string): Promise<KeyRow | undefined> {
  return db.selectFrom("api_keys").selectAll().where(by, "=", value).executeTakeFirst();
}

/** In the order of their ids. Without a tenant, those of every tenant. */
export function list(db: Db, filter: { tenant?: string; after?: string; limit?: number }): Promise<KeyRow[]> {
  let query = db.selectFrom("api_keys").selectAll().orderBy("id");
  if (filter.tenant !== undefined) query = query.where("tenant", "=", filter.tenant);
  if (filter.after !== undefined) query = query.where("id", ">", filter.after);
  if (filter.limit !== undefined) query = query.limit(filter.limit);
  return query.execute();
}

export async function revoke(db: Db, id: string, at: number): Promise<void> {
  await db.updateTable("api_keys").set({ revoked_at: at }).where("id", "=", id).execute();
}
