import type { Report } from "../core/events.js";
import type { CacheRow } from "../views/index-rows.js";
import type { Db } from "./sql/prepared.js";

export interface Cache {
  get(tenant: string, key: string): Promise<{ readonly report: Report; readonly at: number } | undefined>;
}

export function cache(db: Db): Cache {
  return {
    async get(tenant, key) {
      const query = db.selectFrom("cache").select(["body", "at"]);
      const row = await query.where((eb) => eb.and({ tenant, key })).executeTakeFirst();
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
  await tx
    .insertInto("cache")
    .values({ tenant, key, ...row })
    .onConflict((conflict) => conflict.columns(["tenant", "key"]).doUpdateSet(row))
    .execute();
}
