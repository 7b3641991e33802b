import { type Kysely, sql } from "kysely";
import { ConvokeError } from "../core/errors.js";
import { MIGRATIONS } from "./formats.js";
import type { Tables } from "./schema.js";

export const STORE_FORMAT = MIGRATIONS.length;

/** Brings a store up to date in one transaction, so that processes starting together agree. */
export async function migrate(db: Kysely<Tables>, name: string): Promise<void> {
  await sql`create table if not exists store_format (version integer not null)`.execute(db);
  if ((await formatOf(db, name)) === STORE_FORMAT) return;
  await db.transaction().execute(async (tx) => {
    const statements = MIGRATIONS.slice(await formatOf(tx, name)).flat();
    for (const statement of statements) await sql.raw(statement).execute(tx);
    await tx.deleteFrom("store_format").execute();
    await tx.insertInto("store_format").values({ version: STORE_FORMAT }).execute();
  });
}

async function formatOf(db: Kysely<Tables>, name: string): Promise<number> {
  const { version = 0 } = (await db.selectFrom("store_format").select("version").executeTakeFirst()) ?? {};
  if (version <= STORE_FORMAT) return version;
  throw new ConvokeError(
    "store",
    `The store ${name} has format ${version}, and this Convoke reads up to ${STORE_FORMAT}. Upgrade Convoke. The store was not changed.`,
  );
}
