import { sql } from "kysely";
import { ConvokeError } from "../../core/errors.js";
import { isSqlite, lock } from "../sql/lock.js";
import type { Db } from "../sql/prepared.js";
import { MIGRATIONS } from "./formats.js";
import { CLUSTER_TABLES } from "./postgres-tables.js";

export const STORE_FORMAT = MIGRATIONS.length;

/** Brings a store up to date in one transaction, so that processes starting together agree. */
export async function migrate(db: Db, name: string): Promise<void> {
  if ((await formatOf(db, name)) === STORE_FORMAT) return;
  await db.transaction().execute(async (tx) => {
    await lock(tx, "format");
    const pending = MIGRATIONS.slice(await formatOf(tx, name)).flat();
    if (pending.length === 0) return;
    const changes = ["create table if not exists store_format (version integer not null)", ...pending];
    if (!isSqlite(tx)) await prepareSchema(tx, name);
    for (const change of isSqlite(tx) ? changes : [...changes, ...CLUSTER_TABLES]) {
      if (typeof change !== "string") await change(tx);
      else await sql.raw(isSqlite(tx) ? change : inByteOrder(change)).execute(tx);
    }
    await tx.deleteFrom("store_format").execute();
    await tx.insertInto("store_format").values({ version: STORE_FORMAT }).execute();
  });
}

/** The tables in a SQLite file, or in the store's schema. */
export async function tablesOf(db: Db): Promise<string[]> {
  const query = isSqlite(db)
    ? sql<{ name: string }>`select name from sqlite_master where type = 'table' and name not like 'sqlite_%'`
    : sql<{
        name: string;
      }>`select relname as name from pg_class join pg_namespace on pg_namespace.oid = relnamespace
        where relkind = 'r' and nspname = current_setting('search_path')`;
  return (await query.execute(db)).rows.map(({ name }) => name).sort();
}

async function formatOf(db: Db, name: string): Promise<number> {
  const tables = await tablesOf(db);
  if (tables.length === 0) return 0;
  if (!tables.includes("store_format")) {
    const elsewhere = isSqlite(db) ? "a file that does not exist yet" : "another schema, with ?schema=NAME";
    throw new ConvokeError(
      "store",
      `${name} is not a Convoke store: it has other tables, such as "${tables[0]}". Name a Convoke store, or ${elsewhere}. It was not changed.`,
    );
  }
  const { version = 0 } = (await db.selectFrom("store_format").select("version").executeTakeFirst()) ?? {};
  if (version <= STORE_FORMAT) return version;
  throw new ConvokeError(
    "store",
    `The store ${name} has format ${version}, and this Convoke reads up to ${STORE_FORMAT}. Upgrade Convoke. The store was not changed.`,
  );
}

async function prepareSchema(tx: Db, name: string): Promise<void> {
  const server = await tx
    .selectNoFrom([
      sql<number>`current_setting('server_version_num')::integer`.as("version"),
      sql<string>`current_setting('server_encoding')`.as("encoding"),
      sql<string>`current_setting('search_path')`.as("schema"),
      sql<string | null>`current_setting('convoke.schema', true)`.as("wanted"),
      sql<boolean>`current_schema() is not null`.as("hasSchema"),
    ])
    .executeTakeFirstOrThrow();
  if (server.version < 150_000 || server.encoding !== "UTF8") {
    const found = `version ${Math.floor(server.version / 10_000)} and ${server.encoding}`;
    throw new ConvokeError(
      "store",
      `The store ${name} needs PostgreSQL 15 or later and UTF8, and has ${found}.`,
    );
  }
  if (server.schema !== server.wanted) {
    const fix = "Connect directly, or through a pooler in session mode. The database was not changed.";
    throw new ConvokeError("store", `A connection to the store ${name} has lost its settings. ${fix}`);
  }
  if (!server.hasSchema) await tx.schema.createSchema(server.schema).execute();
}

/** Keys sort as SQLite sorts them, whatever the database's locale. */
function inByteOrder(statement: string): string {
  return statement.replace(/(?<=\w )text\b/g, 'text collate "C"');
}
