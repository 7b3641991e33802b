import type { RunStatus } from "../../core/state.js";
import type { RunRow } from "../formats/schema.js";
import type { Db } from "../sql/prepared.js";
import { countOf, rowsOf } from "../sql/rows.js";

export interface ChangedFilter {
  readonly tenant: string;
  readonly name: string;
  /** Only the runs that this person started, and none that a worker asked for on their behalf. */
  readonly requester?: string;
  /** A thread's id, or that of a run which is in none. */
  readonly context?: string;
  readonly statuses?: readonly RunStatus[];
  readonly since?: number;
}

export type Changed = Pick<RunRow, "id" | "status" | "updated_at">;
export type Place = Pick<Changed, "id" | "updated_at">;

function matching(db: Db, { tenant, name, requester, context, statuses, since }: ChangedFilter) {
  let query = rowsOf(db, "runs", { tenant, name });
  if (requester !== undefined) query = query.where((eb) => eb.and({ requester, delegated: 0 }));
  if (context !== undefined) {
    query = query.where((eb) =>
      eb("thread", "=", context).or(eb("id", "=", context).and("thread", "is", null)),
    );
  }
  if (statuses) query = query.where("status", "in", statuses);
  return since === undefined ? query : query.where("updated_at", ">=", since);
}

export function changedRuns(db: Db) {
  return {
    /** The most recently changed first. */
    list(filter: ChangedFilter, after?: Place, limit?: number): Promise<Changed[]> {
      let query = matching(db, filter).select(["id", "status", "updated_at"]);
      if (after) {
        query = query.where((eb) =>
          eb(eb.refTuple("updated_at", "id"), "<", eb.tuple(after.updated_at, after.id)),
        );
      }
      query = query.orderBy("updated_at", "desc").orderBy("id", "desc");
      return (limit === undefined ? query : query.limit(limit)).execute();
    },

    count: (filter: ChangedFilter) => countOf(matching(db, filter)),
  };
}
