import { resolve } from "node:path";
import { ConvokeError } from "../core/errors.js";
import { cache } from "./cache.js";
import { ClusterLimits } from "./cluster-limits.js";
import { migrate } from "./formats/migrations.js";
import { clusterTables } from "./formats/postgres-tables.js";
import { type JournalStore, SqlJournal } from "./journal.js";
import { forget, taughtExamples } from "./learning.js";
import { leases } from "./leases.js";
import { ledger } from "./ledger.js";
import { lists } from "./lists.js";
import { overview } from "./overview.js";
import { prune } from "./prune.js";
import { memberRecords } from "./records.js";
import { rejectionsOf } from "./rejections.js";
import { relays } from "./relays.js";
import { type Registry, registry, reviseRegistry } from "./remote/agents.js";
import { attempts } from "./remote/attempts.js";
import { queueTasks } from "./remote/queue-tasks.js";
import { schedules } from "./schedules.js";
import { knowledgeFiles } from "./search/knowledge-files.js";
import { search } from "./search/search.js";
import { feedback } from "./server/feedback.js";
import { apiKeys } from "./server/keys.js";
import { notices } from "./server/notices.js";
import { changedRuns } from "./server/runs.js";
import { threads } from "./server/threads.js";
import type { Database } from "./sql/database.js";
import { isSqlite } from "./sql/lock.js";
import { isPostgres, postgresAddress } from "./sql/postgres-address.js";
import type { Db } from "./sql/prepared.js";
import { templates } from "./templates.js";
import { facts } from "./threads/facts.js";
import { messages } from "./threads/messages.js";
import { unchecked } from "./unchecked.js";
import { writeKeys } from "./write-keys.js";

/** All that the rest of Convoke may ask of the database. */
export type Store = Readonly<ReturnType<typeof storeOn>>;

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
  return { ...storeOn(database), db };
}

function storeOn(database: Database) {
  const { db } = database;
  const journal: JournalStore = new SqlJournal(database);
  return {
    journal,
    leases: leases(db),
    lists: lists(db),
    writeKeys: writeKeys(db),
    ledger: ledger(db),
    cache: cache(db),
    unchecked: unchecked(db),
    records: memberRecords(db),
    examples: taughtExamples(db),
    threads: threads(db),
    messages: messages(db),
    facts: facts(db),
    apiKeys: apiKeys(db),
    feedback: feedback(db),
    notices: notices(db),
    changedRuns: changedRuns(db),
    attempts: attempts(db),
    registry: registry(db),
    schedules: schedules(db),
    relays: relays(db),
    search: search(db),
    knowledgeFiles: knowledgeFiles(db),
    templates: templates.bind(undefined, db),
    forget: forget.bind(undefined, db),
    rejectionsOf: rejectionsOf.bind(undefined, db),
    overview: overview.bind(undefined, db),
    prune: prune.bind(undefined, db),
    reviseRegistry: <Result>(tenant: string, change: (tx: Registry) => Promise<Result>) =>
      reviseRegistry(db, tenant, change),
    /** The three that follow need PostgreSQL. */
    isSqlite: isSqlite(db),
    queueTasks: queueTasks.bind(undefined, db),
    clusterId: async (): Promise<string> =>
      (await clusterTables(db).selectFrom("cluster").select("id").executeTakeFirstOrThrow()).id,
    clusterLimits: (owner: string, failed: (error: unknown) => undefined) =>
      new ClusterLimits(db, owner, failed),
    /** Rejects unless the database answers. */
    ping: (): Promise<unknown> => db.selectFrom("store_format").select("version").execute(),
    close: (): Promise<void> => db.destroy(),
  };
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
