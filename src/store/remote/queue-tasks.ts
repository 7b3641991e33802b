import { type ClusterTables, clusterTables } from "../formats/postgres-tables.js";
import type { Db } from "../sql/prepared.js";

export type QueueTaskRow = ClusterTables["queue_tasks"];

/** The tasks of one named queue. A row lasts from sending until the result is in its run's journal. */
export function queueTasks(db: Db, queue: string) {
  const tables = clusterTables(db);
  const rows = tables.selectFrom("queue_tasks").where("queue", "=", queue);
  const update = tables.updateTable("queue_tasks").where("queue", "=", queue);
  return {
    async add(row: Omit<QueueTaskRow, "queue" | "owner">): Promise<void> {
      await tables
        .insertInto("queue_tasks")
        .values({ ...row, queue, owner: null })
        .execute();
    },
    /** The oldest that nobody has taken. */
    waiting: (limit: number) =>
      rows.select(["id", "tenant", "at"]).where("owner", "is", null).orderBy("at").limit(limit).execute(),
    taken: () =>
      rows.select(["id", "owner", "run", "path", "attempt"]).where("owner", "is not", null).execute(),
    /** Only one worker ever begins a task. */
    claim: (id: string, owner: string) =>
      update.set({ owner }).where("id", "=", id).where("owner", "is", null).returningAll().executeTakeFirst(),
    /** For a claim that was never acted on. */
    async release(id: string, owner: string): Promise<void> {
      await update.set({ owner: null }).where("id", "=", id).where("owner", "=", owner).execute();
    },
    async remove(id: string): Promise<void> {
      await tables.deleteFrom("queue_tasks").where("id", "=", id).execute();
    },
  };
}

export type QueueTasks = ReturnType<typeof queueTasks>;
