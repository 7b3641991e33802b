/**
 * Results that the tool's schema and guard have yet to see, such as a queue worker's or a person's. They wait here for
 * the run's owner, and not in the journal, which would keep for good what the guard removes.
 */
import type { IndexRows, UncheckedRow } from "../views/index-rows.js";
import type { Db } from "./sql/prepared.js";
import { insert, remove, rowsOf } from "./sql/rows.js";

export const UNCHECKED_TABLE = `create table unchecked_results (
  tenant text not null, run text not null, path text not null, attempt integer not null, body text not null,
  primary key (run, path, attempt))`;

export function unchecked(db: Db) {
  return {
    async get(where: {
      run: string;
      path: string;
      attempt: number;
    }): Promise<UncheckedRow["result"] | undefined> {
      const row = await rowsOf(db, "unchecked_results", where).select("body").executeTakeFirst();
      return row && JSON.parse(row.body);
    },
  };
}

export async function writeUnchecked(tx: Db, tenant: string, run: string, rows: IndexRows): Promise<void> {
  for (const where of rows.checked) await remove(tx, "unchecked_results", { run, ...where });
  if (!rows.unchecked) return;
  const { result, ...where } = rows.unchecked;
  await insert(tx, "unchecked_results", { tenant, run, ...where, body: JSON.stringify(result) });
}
