import type { Db } from "../sql/prepared.js";
import { rowsOf, upsert } from "../sql/rows.js";
import type { ServerTables } from "./tables.js";

type FeedbackRow = ServerTables["feedback"];

export interface FeedbackFilter extends Partial<Pick<FeedbackRow, "run" | "author" | "agent" | "rating">> {
  readonly tenant: string;
  readonly after?: string;
  readonly limit: number;
}

export function feedback(db: Db) {
  return {
    /** Replaces what the same person said before about the same task. */
    save(row: FeedbackRow): Promise<void> {
      const { id, rating, body } = row;
      return upsert(db, "feedback", ["run", "path", "author"], row, { id, rating, body });
    },

    /** Newest first. */
    list({ tenant, run, author, agent, rating, after, limit }: FeedbackFilter): Promise<FeedbackRow[]> {
      let query = rowsOf(db, "feedback", { tenant, run, author, agent, rating }).selectAll();
      if (after !== undefined) query = query.where("id", "<", after);
      return query.orderBy("id", "desc").limit(limit).execute();
    },
  };
}
