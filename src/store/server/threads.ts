import type { Selectable } from "kysely";
import type { Db } from "../sql/prepared.js";
import { remove, rowsOf, upsert } from "../sql/rows.js";
import type { ServerTables } from "./tables.js";

type ThreadRow = Selectable<ServerTables["threads"]>;

export interface StoredThread {
  readonly id: string;
  readonly owner: string;
  readonly title: string;
  readonly name?: string;
  readonly members: readonly string[];
  readonly createdAt: number;
  readonly updatedAt: number;
}

export interface ThreadFilter {
  readonly tenant: string;
  readonly owner: string;
  /** Threads shared with any of these are listed too. */
  readonly names: readonly string[];
  readonly after?: Pick<StoredThread, "id" | "updatedAt">;
  readonly limit: number;
}

export function threads(db: Db) {
  return {
    /** Creates the thread, or else replaces its title and members. */
    save(tenant: string, thread: StoredThread): Promise<void> {
      const { id, owner, members, createdAt, updatedAt } = thread;
      const title = JSON.stringify(thread.title);
      return db.transaction().execute(async (tx) => {
        const row = { tenant, id, owner, title, created_at: createdAt, updated_at: updatedAt };
        await upsert(tx, "threads", ["tenant", "id"], row, { title });
        await remove(tx, "thread_members", { tenant, thread: id });
        if (members.length === 0) return;
        const rows = members.map((member) => ({ tenant, thread: id, member }));
        await tx.insertInto("thread_members").values(rows).execute();
      });
    },

    async find(tenant: string, id: string): Promise<StoredThread | undefined> {
      const query = rowsOf(db, "threads", { tenant, id }).selectAll();
      return (await withMembers(db, tenant, await query.execute()))[0];
    },

    /** The most recently used first. */
    async list(filter: ThreadFilter): Promise<StoredThread[]> {
      const { tenant, owner, names, after, limit } = filter;
      const shared = rowsOf(db, "thread_members", { tenant }).select("thread").where("member", "in", names);
      let all = rowsOf(db, "threads", { tenant }).selectAll();
      if (after) {
        all = all.where((row) =>
          row(row.refTuple("updated_at", "id"), "<", row.tuple(after.updatedAt, after.id)),
        );
      }
      // A union, so that each half has an index. With "or", all the tenant's threads would be read.
      const query = all.where("owner", "=", owner).union(all.where("id", "in", shared));
      const rows = await query.orderBy("updated_at", "desc").orderBy("id", "desc").limit(limit).execute();
      return withMembers(db, tenant, rows);
    },
  };
}

async function withMembers(db: Db, tenant: string, rows: readonly ThreadRow[]): Promise<StoredThread[]> {
  if (rows.length === 0) return [];
  const members = new Map(rows.map(({ id }): [string, string[]] => [id, []]));
  const found = await rowsOf(db, "thread_members", { tenant })
    .select(["thread", "member"])
    .where("thread", "in", [...members.keys()])
    .execute();
  for (const { thread, member } of found) members.get(thread)?.push(member);
  return rows.map((row) => ({
    id: row.id,
    owner: row.owner,
    title: JSON.parse(row.title),
    name: row.name ?? undefined,
    members: members.get(row.id)?.sort() ?? [],
    createdAt: row.created_at,
    updatedAt: row.updated_at,
  }));
}
