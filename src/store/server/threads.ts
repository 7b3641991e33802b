import type { Db } from "../sql/prepared.js";
import type { ServerTables } from "./tables.js";

type ThreadRow = ServerTables["threads"];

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

/** Creates the thread, or else replaces its title and members. */
export function save(db: Db, tenant: string, thread: StoredThread): Promise<void> {
  const { id, owner, members, createdAt, updatedAt } = thread;
  const title = JSON.stringify(thread.title);
  return db.transaction().execute(async (tx) => {
    await tx
      .insertInto("threads")
      .values({ tenant, id, owner, title, created_at: createdAt, updated_at: updatedAt })
      .onConflict((conflict) => conflict.columns(["tenant", "id"]).doUpdateSet({ title }))
      .execute();
    await tx.deleteFrom("thread_members").where("tenant", "=", tenant).where("thread", "=", id).execute();
    if (members.length === 0) return;
    const rows = members.map((member) => ({ tenant, thread: id, member }));
    await tx.insertInto("thread_members").values(rows).execute();
  });
}

/** Records a new request. `title` is used only if the thread has none. */
export async function touch(
  db: Db,
  { tenant, id }: { tenant: string; id: string },
  { name, title, at }: { name: string; title: string; at: number },
): Promise<void> {
  await db
    .updateTable("threads")
    .set((row) => ({
      name,
      updated_at: at,
      title: row.case().when("title", "=", '""').then(JSON.stringify(title)).else(row.ref("title")).end(),
    }))
    .where("tenant", "=", tenant)
    .where("id", "=", id)
    .execute();
}

export async function find(db: Db, tenant: string, id: string): Promise<StoredThread | undefined> {
  const query = db.selectFrom("threads").selectAll().where("tenant", "=", tenant).where("id", "=", id);
  return (await withMembers(db, tenant, await query.execute()))[0];
}

/** The most recently used first. */
export async function list(db: Db, filter: ThreadFilter): Promise<StoredThread[]> {
  const { tenant, owner, names, after, limit } = filter;
  const shared = db
    .selectFrom("thread_members")
    .select("thread")
    .where("tenant", "=", tenant)
    .where("member", "in", names);
  let all = db.selectFrom("threads").selectAll().where("tenant", "=", tenant);
  if (after) {
    all = all.where((row) =>
      row(row.refTuple("updated_at", "id"), "<", row.tuple(after.updatedAt, after.id)),
    );
  }
  // A union, so that each half has an index. With "or", all the tenant's threads would be read.
  const query = all.where("owner", "=", owner).union(all.where("id", "in", shared));
  const rows = await query.orderBy("updated_at", "desc").orderBy("id", "desc").limit(limit).execute();
  return withMembers(db, tenant, rows);
}

async function withMembers(db: Db, tenant: string, rows: readonly ThreadRow[]): Promise<StoredThread[]> {
  if (rows.length === 0) return [];
  const members = new Map(rows.map(({ id }): [string, string[]] => [id, []]));
  const found = await db
    .selectFrom("thread_members")
    .select(["thread", "member"])
    .where("tenant", "=", tenant)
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
