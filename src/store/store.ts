import { resolve } from "node:path";
import { ConvokeError } from "../core/errors.js";
import type { Rejection } from "../core/policy/rejections.js";
import type { Overview } from "../views/types.js";
import { type Cache, cache } from "./cache.js";
import { ClusterLimits } from "./cluster-limits.js";
import { migrate } from "./formats/migrations.js";
import { clusterTables } from "./formats/postgres-tables.js";
import { type JournalStore, SqlJournal } from "./journal.js";
import { type Examples, forget, taughtExamples } from "./learning.js";
import { type Leases, leases } from "./leases.js";
import { type Ledger, ledger } from "./ledger.js";
import { type Lists, lists } from "./lists.js";
import { overview } from "./overview.js";
import { prune } from "./prune.js";
import { memberRecords, type Records } from "./records.js";
import { rejectionsOf } from "./rejections.js";
import * as relays from "./relays.js";
import * as registry from "./remote/agents.js";
import * as attempts from "./remote/attempts.js";
import { type QueueTasks, queueTasks } from "./remote/queue-tasks.js";
import * as schedules from "./schedules.js";
import * as feedback from "./server/feedback.js";
import * as apiKeys from "./server/keys.js";
import * as notices from "./server/notices.js";
import * as changedRuns from "./server/runs.js";
import * as threads from "./server/threads.js";
import type { Database } from "./sql/database.js";
import { isSqlite } from "./sql/lock.js";
import { isPostgres, postgresAddress } from "./sql/postgres-address.js";
import type { Db } from "./sql/prepared.js";
import { templates } from "./templates.js";
import { type Unchecked, unchecked } from "./unchecked.js";
import { type WriteKeys, writeKeys } from "./write-keys.js";

/** A module's queries, without their first argument, which is the database. */
type Bound<Queries> = {
  readonly [Name in keyof Queries]: Queries[Name] extends (db: Db, ...args: infer Args) => infer Result
    ? (...args: Args) => Result
    : never;
};

type Registry = Omit<Bound<typeof registry>, "revising">;

/** All that the rest of Convoke may ask of the database. */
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
  readonly threads: Bound<typeof threads>;
  readonly apiKeys: Bound<typeof apiKeys>;
  readonly feedback: Bound<typeof feedback>;
  readonly notices: Bound<typeof notices>;
  readonly changedRuns: Bound<typeof changedRuns>;
  readonly attempts: Bound<typeof attempts>;
  readonly registry: Registry;
  readonly schedules: Bound<typeof schedules>;
  readonly relays: Omit<Bound<typeof relays>, "putRelay">;
  templates(tenant: string): ReturnType<typeof templates>;
  forget(tenant: string, kinds: Parameters<typeof forget>[2]): Promise<void>;
  rejectionsOf(tenant: string, matter: string, run: string): Promise<Rejection[]>;
  overview(tenant: string, since: string): Promise<Overview>;
  /** Changes one tenant's registry in a transaction, and lets every process know. */
  reviseRegistry<Result>(tenant: string, change: (tx: Registry) => Promise<Result>): Promise<Result>;
  /** The three that follow need PostgreSQL. */
  readonly isSqlite: boolean;
  queueTasks(queue: string): QueueTasks;
  clusterId(): Promise<string>;
  clusterLimits(owner: string, failed: (error: unknown) => undefined): ClusterLimits;
  /** Rejects unless the database answers. */
  ping(): Promise<unknown>;
  prune(before: number): Promise<number>;
  close(): Promise<void>;
}

/** `db` is for tests. It is no part of `Store`, so that no SQL is written outside this folder. */
export async function openStore(location: string): Promise<Store & { readonly db: Db }> {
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
    threads: bound(db, threads),
    apiKeys: bound(db, apiKeys),
    feedback: bound(db, feedback),
    notices: bound(db, notices),
    changedRuns: bound(db, changedRuns),
    attempts: bound(db, attempts),
    registry: bound(db, registry),
    schedules: bound(db, schedules),
    relays: bound(db, relays),
    templates: (tenant) => templates(db, tenant),
    forget: (tenant, kinds) => forget(db, tenant, kinds),
    ...bound(db, { rejectionsOf, overview, queueTasks, prune }),
    reviseRegistry: (tenant, change) => registry.revising(db, tenant, (tx) => change(bound(tx, registry))),
    isSqlite: isSqlite(db),
    clusterId: async () =>
      (await clusterTables(db).selectFrom("cluster").select("id").executeTakeFirstOrThrow()).id,
    clusterLimits: (owner, failed) => new ClusterLimits(db, owner, failed),
    ping: () => db.selectFrom("store_format").select("version").execute(),
    db,
    close: () => db.destroy(),
  };
}

function bound<Queries extends Record<keyof Queries, (db: Db, ...args: never[]) => unknown>>(
  db: Db,
  queries: Queries,
): Bound<Queries> {
  const all = Object.entries<(db: Db, ...args: never[]) => unknown>(queries);
  return Object.fromEntries(all.map(([name, query]) => [name, query.bind(undefined, db)])) as Bound<Queries>;
}

/** Loads the one driver that it needs. */
async function connect(location: string): Promise<Database> {
  if (isPostgres(location))
    return (await import("./sql/postgres.js")).postgresDatabase(postgresAddress(location));
  if (/^[a-z][a-z0-9+]+:\/\//i.test(location)) {
    throw new ConvokeError(
      "bad-config",
      'The store must be a SQLite file\'s path, ":memory:", or a URL that begins with postgres://.',
    );
  }
  return (await import("./sql/sqlite.js")).sqliteDatabase(
    location === ":memory:" ? location : resolve(location),
  );
}
