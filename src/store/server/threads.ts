import { type Selectable, sql } from "kysely";
import type { Db } from "../sql/prepared.js";
import { remove, rowsOf, update } from "../sql/rows.js";
import type { ServerTables } from "./tables.js";

type ThreadRow = Selectable<ServerTables["threads"]>;

export interface StoredThread {
  readonly id: string;
  readonly owner: string;
  readonly title: string;
  readonly name?: string;
  readonly members: readonly string[];
  /** A requester chose its id, which may be one that is meant for someone else. Only they may send to it. */
  readonly claimed?: true;
  /** Who has taken it over. Empty while staff have been asked for and nobody has come. */
  readonly staff?: string;
  readonly createdAt: number;
  readonly updatedAt: number;
}

export interface ThreadFilter {
  readonly tenant: string;
  /** Those of this owner, and those shared with any of the names. By default, all the tenant's. */
  readonly of?: { readonly owner: string; readonly names: readonly string[] };
  readonly after?: Pick<StoredThread, "id" | "updatedAt">;
  readonly limit: number;
}

export function threads(db: Db) {
  return {
    /** Makes an empty thread, unless the id is taken. Of several who try at once, one gets it. */
    async begin(tenant: string, id: string, owner: string, at: number, claimed = false): Promise<void> {
      const row = {
        tenant,
        id,
        owner,
        title: '""',
        claimed: Number(claimed),
        created_at: at,
        updated_at: at,
      };
      await db
        .insertInto("threads")
        .values(row)
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    },

    /** A thread that has members is no longer one requester's claim. */
    change(tenant: string, id: string, { title, members }: Partial<StoredThread>): Promise<void> {
      return db.transaction().execute(async (tx) => {
        // This also makes two changes to one thread wait for each other.
        await update(
          tx,
          "threads",
          { tenant, id },
          {
            title: title === undefined ? sql`title` : JSON.stringify(title),
            claimed: members?.length ? 0 : undefined,
          },
        );
        if (!members) return;
        await remove(tx, "thread_members", { tenant, thread: id });
        if (members.length === 0) return;
        const rows = [...new Set(members)].map((member) => ({ tenant, thread: id, member }));
        await tx.insertInto("thread_members").values(rows).execute();
      });
    },

    async find(tenant: string, id: string): Promise<StoredThread | undefined> {
      const query = rowsOf(db, "threads", { tenant, id }).selectAll();
      return (await withMembers(db, tenant, await query.execute()))[0];
    },

    /** The most recently used first. */
    async list(filter: ThreadFilter): Promise<StoredThread[]> {
      const { tenant, of, after, limit } = filter;
      let all = rowsOf(db, "threads", { tenant }).selectAll();
      if (after) {
        all = all.where((row) =>
          row(row.refTuple("updated_at", "id"), "<", row.tuple(after.updatedAt, after.id)),
        );
      }
      // A union, so that each half has an index. With "or", all the tenant's threads would be read.
      const shared = rowsOf(db, "thread_members", { tenant }).select("thread");
      const query = of
        ? all
            .where("owner", "=", of.owner)
            .union(all.where("id", "in", shared.where("member", "in", of.names)))
        : all;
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
    claimed: row.claimed ? true : undefined,
    staff: row.staff ?? undefined,
    createdAt: row.created_at,
    updatedAt: row.updated_at,
  }));
}
