import { existsSync } from "node:fs";
import { sql } from "kysely";
import { ConvokeError } from "../core/errors.js";
import { tablesOf } from "./formats/migrations.js";
import { indexCopiedEntries } from "./search/entries.js";
import { SQLITE_INDEX } from "./search/tables.js";
import { isPostgres, withoutPassword } from "./sql/postgres-address.js";
import type { Db } from "./sql/prepared.js";
import { openStore } from "./store.js";

type Row = Record<string, unknown>;

/** A row may hold many megabytes, so pages start small and grow only while they stay light. */
const MOST_ROWS = 500;
const BYTES_AT_ONCE = 4_000_000;

/**
 * Copies every table of a SQLite store into an empty one on PostgreSQL, all or nothing, and gives each
 * table's number of rows. The source is locked meanwhile, and keeps its runs.
 */
export async function copyStore(from: string, to: string): Promise<Record<string, number>> {
  if (!existsSync(from))
    throw new ConvokeError("not-found", `There is no SQLite store at ${withoutPassword(from)}.`);
  if (!isPostgres(to))
    throw new ConvokeError("bad-usage", "A store is copied to a URL that begins with postgres://.");
  const source = await openStore(from);
  try {
    const target = await openStore(to);
    return await source.db
      .transaction()
      .execute((reader) => target.db.transaction().execute((writer) => copyAll(reader, writer)))
      .finally(() => target.close());
  } finally {
    await source.close();
  }
}

async function copyAll(reader: Db, writer: Db): Promise<Record<string, number>> {
  await assertUnused(reader);
  const tables = (await tablesOf(reader)).filter(
    (table) => table !== "store_format" && !table.startsWith(SQLITE_INDEX),
  );
  // Counting a large table in SQLite leaves this transaction idle.
  await sql`set local idle_in_transaction_session_timeout = 0`.execute(writer);
  await sql`lock table ${sql.join(tables.map(sql.table))} in exclusive mode`.execute(writer);
  for (const table of tables) {
    if ((await countOf(writer, table)) === 0) continue;
    throw new ConvokeError(
      "conflict",
      `The target is not empty: it has rows in "${table}". Name another database, or another schema with ?schema=NAME. Nothing was copied.`,
    );
  }
  const counts: Record<string, number> = {};
  for (const table of tables) {
    await copyTable(reader, writer, table);
    const [had, has] = [await countOf(reader, table), await countOf(writer, table)];
    if (had !== has)
      throw new ConvokeError(
        "store",
        `"${table}" has ${had} rows, and its copy had ${has}. Nothing was copied.`,
      );
    counts[table] = has;
  }
  await indexCopiedEntries(writer);
  return counts;
}

/** A run that went on in both stores would make its writes twice. */
async function assertUnused(reader: Db): Promise<void> {
  const owned = reader.selectFrom("runs").select("id").where("owner", "is not", null);
  const run = await owned.where("due_at", ">", Date.now()).executeTakeFirst();
  if (run) {
    const message = `A process is driving the run "${run.id}" in the source. Stop it, and copy again. Nothing was copied.`;
    throw new ConvokeError("conflict", message);
  }
}

async function copyTable(reader: Db, writer: Db, name: string): Promise<void> {
  const table = sql.table(name);
  let limit = 1;
  for (let after = 0; ; ) {
    const page = sql<Row & { _place: number }>`
      select rowid as _place, * from ${table} where rowid > ${after} order by rowid limit ${limit}`;
    const { rows } = await page.execute(reader);
    const last = rows.at(-1);
    if (!last) return;
    // Matched to the columns by name, which leaves `_place` out.
    const json = JSON.stringify(rows);
    await sql`insert into ${table} select * from json_populate_recordset(null::${table}, ${json})`.execute(
      writer,
    );
    after = last._place;
    limit = Math.max(1, Math.min(limit * 2, Math.floor((limit * BYTES_AT_ONCE) / json.length), MOST_ROWS));
  }
}

async function countOf(db: Db, table: string): Promise<number> {
  const { rows } = await sql<{ count: number }>`select count(*) as count from ${sql.table(table)}`.execute(
    db,
  );
  return rows[0]?.count ?? 0;
}
