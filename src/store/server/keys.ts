import type { Db } from "../sql/prepared.js";
import { insert, rowsOf, update } from "../sql/rows.js";
import type { ServerTables } from "./tables.js";

export type KeyRow = ServerTables["api_keys"];

export function apiKeys(db: Db) {
  return {
    insert: (row: KeyRow) => insert(db, "api_keys", row),

    find(by: "id" | "hash", value: string): Promise<KeyRow | undefined> {
      return db.selectFrom("api_keys").selectAll().where(by, "=", value).executeTakeFirst();
    },

    /** In the order of their ids. Without a tenant, those of every tenant. */
    list(filter: { tenant?: string; after?: string; limit?: number }): Promise<KeyRow[]> {
      let query = rowsOf(db, "api_keys", { tenant: filter.tenant }).selectAll().orderBy("id");
      if (filter.after !== undefined) query = query.where("id", ">", filter.after);
      if (filter.limit !== undefined) query = query.limit(filter.limit);
      return query.execute();
    },

    revoke: (id: string, at: number) => update(db, "api_keys", { id }, { revoked_at: at }),
  };
}
