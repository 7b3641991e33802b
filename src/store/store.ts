import { resolve } from "node:path";
import type { Kysely } from "kysely";
import { ConvokeError } from "../core/errors.js";
import { type Cache, cache } from "./cache.js";
import type { Database } from "./database.js";
import { type JournalStore, SqlJournal } from "./journal.js";
import { type Examples, forget, taughtExamples } from "./learning.js";
import { type Leases, leases } from "./leases.js";
import { type Ledger, ledger } from "./ledger.js";
import { type Lists, lists } from "./lists.js";
import { migrate } from "./migrations.js";
import { isPostgres, postgresAddress } from "./postgres-address.js";
import { prune } from "./prune.js";
import { memberRecords, type Records } from "./records.js";
import type { Tables } from "./schema.js";
import { templates } from "./templates.js";
import { type Unchecked, unchecked } from "./unchecked.js";
import { type WriteKeys, writeKeys } from "./write-keys.js";

export interface Store {
  readonly journal: JournalStore;
  readonly leases: Leases;
  readonly lists: Lists;
  readonly writeKeys: WriteKeys;
  readonly ledger: Ledger;
  readonly cache: Cache;
  readonly unchecked: Unchecked;
  readonly records: Records;
  readonly examples: Examples;
  templates(tenant: string): ReturnType<typeof templates>;
  forget(tenant: string, kinds: Parameters<typeof forget>[2]): Promise<void>;
  /** For the tables that the engine itself does not use. */
  readonly db: Kysely<Tables>;
  prune(before: number): Promise<number>;
  close(): Promise<void>;
}

export async function openStore(location: string): Promise<Store> {
  const database = await connect(location);
  const { db } = database;
  try {
    await migrate(db, database.name);
  } catch (error) {
    await db.destroy();
    throw error;
  }
  return {
    journal: new SqlJournal(database),
    leases: leases(db),
    lists: lists(db),
    writeKeys: writeKeys(db),
    ledger: ledger(db),
    cache: cache(db),
    unchecked: unchecked(db),
    records: memberRecords(db),
    examples: taughtExamples(db),
    templates: (tenant) => templates(db, tenant),
    forget: (tenant, kinds) => forget(db, tenant, kinds),
    db,
    prune: (before) => prune(db, before),
    close: () => db.destroy(),
  };
}

/** Loads the one driver that it needs. */
async function connect(location: string): Promise<Database> {
  if (isPostgres(location))
    return (await import("./postgres.js")).postgresDatabase(postgresAddress(location));
  if (/^[a-z][a-z0-9+]+:\/\//i.test(location)) {
    throw new ConvokeError(
      "bad-config",
      'The store must be a SQLite file\'s path, ":memory:", or a URL that begins with postgres://.',
    );
  }
  return (await import("./sqlite.js")).sqliteDatabase(location === ":memory:" ? location : resolve(location));
}
