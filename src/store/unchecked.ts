import type { Json } from "../core/json.js";
import type { Db } from "./prepared.js";

export interface AttemptKey {
  readonly run: string;
  readonly path: string;
  readonly attempt: number;
}

type Result = { readonly output: Json; readonly summary?: string; readonly confidence?: number };

/**
 * Results from a process that lacks the tool's schema and guard, such as a queue's worker. They wait here for the
 * run's owner, and not in the journal, which would keep for good what the guard removes.
 */
export interface Unchecked {
  put(tenant: string, attempt: AttemptKey, result: Result): Promise<void>;
  get(attempt: AttemptKey): Promise<Result | undefined>;
  remove(attempt: AttemptKey): Promise<void>;
}

export const UNCHECKED_TABLE = `create table unchecked_results (
  tenant text not null, run text not null, path text not null, attempt integer not null, body text not null,
  primary key (run, path, attempt))`;

export function unchecked(db: Db): Unchecked {
  return {
    async put(tenant, attempt, result) {
      const row = { tenant, ...attempt, body: JSON.stringify(result) };
      await db
        .insertInto("unchecked_results")
        .values(row)
        .onConflict((on) => on.doNothing())
        .execute();
    },
    async get(attempt) {
      const query = db.selectFrom("unchecked_results").select("body");
      const row = await query.where((eb) => eb.and(attempt)).executeTakeFirst();
      return row && JSON.parse(row.body);
    },
    async remove(attempt) {
      await db
        .deleteFrom("unchecked_results")
        .where((eb) => eb.and(attempt))
        .execute();
    },
  };
}
