import type { Db } from "./prepared.js";
import type { ServerTables } from "./server-tables.js";

type FeedbackRow = ServerTables["feedback"];

export interface FeedbackFilter extends Partial<Pick<FeedbackRow, "run" | "author" | "agent" | "rating">> {
  readonly tenant: string;
  readonly after?: string;
  readonly limit: number;
}

/** Replaces what the same person said before about the same task. Says whether this is their first word on it. */
export async function saveFeedback(db: Db, row: FeedbackRow): Promise<boolean> {
  const { id, rating, body, run, path, author } = row;
  const inserted = await db
    .insertInto("feedback")
    .values(row)
    .onConflict((conflict) => conflict.doNothing())
    .returning("id")
    .executeTakeFirst();
  if (inserted) return true;
  await db
    .updateTable("feedback")
    .set({ id, rating, body })
    .where((given) => given.and({ run, path, author }))
    .execute();
  return false;
}

/** Newest first. */
export function feedbackRows(db: Db, filter: FeedbackFilter): Promise<FeedbackRow[]> {
  let query = db.selectFrom("feedback").selectAll();
  for (const column of ["tenant", "run", "author", "agent", "rating"] as const) {
    const value = filter[column];
    if (value !== undefined) query = query.where(column, "=", value);
  }
  if (filter.after !== undefined) query = query.where("id", "<", filter.after);
  return query.orderBy("id", "desc").limit(filter.limit).execute();
}
