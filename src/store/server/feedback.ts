import type { Db } from "../sql/prepared.js";
import type { ServerTables } from "./tables.js";

type FeedbackRow = ServerTables["feedback"];

export interface FeedbackFilter extends Partial<Pick<FeedbackRow, "run" | "author" | "agent" | "rating">> {
  readonly tenant: string;
  readonly after?: string;
  readonly limit: number;
}

/** Replaces what the same person said before about the same task. */
export async function save(db: Db, row: FeedbackRow): Promise<void> {
  const { id, rating, body } = row;
  await db
    .insertInto("feedback")
    .values(row)
    .onConflict((conflict) => conflict.columns(["run", "path", "author"]).doUpdateSet({ id, rating, body }))
    .execute();
}

/** Newest first. */
export function list(db: Db, filter: FeedbackFilter): Promise<FeedbackRow[]> {
  let query = db.selectFrom("feedback").selectAll();
  for (const column of ["tenant", "run", "author", "agent", "rating"] as const) {
    const value = filter[column];
    if (value !== undefined) query = query.where(column, "=", value);
  }
  if (filter.after !== undefined) query = query.where("id", "<", filter.after);
  return query.orderBy("id", "desc").limit(filter.limit).execute();
}
