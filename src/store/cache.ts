import type { Report } from "../core/events.js";
import type { CacheRow } from "../views/index-rows.js";
import type { Db } from "./sql/prepared.js";
import { rowsOf, upsert } from "./sql/rows.js";

export function cache(db: Db) {
  return {
    async get(tenant: string, key: string): Promise<{ report: Report; at: number } | undefined> {
      const row = await rowsOf(db, "cache", { tenant, key }).select(["body", "at"]).executeTakeFirst();
      return row && { report: JSON.parse(row.body), at: row.at };
    },
  };
}

/** Each write also clears what has expired, so that the table needs no upkeep. */
export async function putCached(
  tx: Db,
  tenant: string,
  { key, report, at, expiresAt }: CacheRow,
): Promise<void> {
  const row = { body: JSON.stringify(report), at, expires_at: expiresAt };
  await tx.deleteFrom("cache").where("tenant", "=", tenant).where("expires_at", "<", at).execute();
  await upsert(tx, "cache", ["tenant", "key"], { tenant, key, ...row }, row);
}
