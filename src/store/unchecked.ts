/**
 * Results that the tool's schema and guard have yet to see, such as a queue worker's or a person's. They wait here for
 * the run's owner, and not in the journal, which would keep for good what the guard removes.
 */
import type { IndexRows, UncheckedRow } from "../views/index-rows.js";
import type { Db } from "./sql/prepared.js";

export const UNCHECKED_TABLE = `create table unchecked_results (
  tenant text not null, run text not null, path text not null, attempt integer not null, body text not null,
  primary key (run, path, attempt))`;

export interface Unchecked {
  get(where: { run: string; path: string; attempt: number }): Promise<UncheckedRow["result"] | undefined>;
}

export function unchecked(db: Db): Unchecked {
  return {
    async get(where) {
      const query = db.selectFrom("unchecked_results").select("body");
      const row = await query.where((eb) => eb.and(where)).executeTakeFirst();
      return row && JSON.parse(row.body);
    },
  };
}

export async function writeUnchecked(tx: Db, tenant: string, run: string, rows: IndexRows): Promise<void> {
  for (const where of rows.checked)
    await tx
      .deleteFrom("unchecked_results")
      .where((eb) => eb.and({ run, ...where }))
      .execute();
  if (!rows.unchecked) return;
  const { result, ...where } = rows.unchecked;
  await tx
    .insertInto("unchecked_results")
    .values({ tenant, run, ...where, body: JSON.stringify(result) })
    .execute();
}
