import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import Sqlite from "better-sqlite3";
import {
  type CompiledQuery,
  type DatabaseConnection,
  type Driver,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from "kysely";
import { ConvokeError, messageOf } from "../../core/errors.js";
import { kyselyOn, kyselyOver, type Language } from "./connection.js";
import type { Database, Grouped } from "./database.js";

const SQLITE: Language = {
  dialect: {
    createAdapter: () => new SqliteAdapter(),
    createQueryCompiler: () => new SqliteQueryCompiler(),
    createIntrospector: (db) => new SqliteIntrospector(db),
  },
};

export function sqliteDatabase(file: string): Database {
  const driver = new SqliteDriver(file);
  const tx = kyselyOver(SQLITE, driver);
  const batch = { tx, own: tx, shared: () => tx };
  async function commit(group: readonly Grouped[]): Promise<void> {
    await driver.acquireConnection();
    try {
      await driver.beginTransaction();
      for (const { write } of group) await write(batch);
      await driver.commitTransaction();
    } catch (error) {
      await driver.rollbackTransaction();
      throw error;
    } finally {
      await driver.releaseConnection();
    }
  }
  return { db: kyselyOn(SQLITE, driver), name: file, commit, isBadValue: () => false };
}

/** One writer at a time in the process. SQLite waits for locks synchronously, which would block the lock's holder too. */
let turn: Promise<void> = Promise.resolve();

const BUSY_TIMEOUT_MS = 5000;
const IS_FOREIGN = "select max(name = 'store_format') = 0 from sqlite_master where type = 'table'";

/** Kysely's own driver prepares every statement anew and begins transactions without the write lock. */
class SqliteDriver implements Driver, DatabaseConnection {
  readonly #statements = new Map<string, Sqlite.Statement>();
  #database?: Sqlite.Database;
  #endTurn = (): void => {};

  constructor(private readonly file: string) {}

  async init(): Promise<void> {}

  async acquireConnection(): Promise<DatabaseConnection> {
    const previous = turn;
    let endTurn = this.#endTurn;
    turn = new Promise((resolve) => {
      endTurn = resolve;
    });
    await previous;
    this.#endTurn = endTurn;
    return this;
  }

  async releaseConnection(): Promise<void> {
    this.#endTurn();
  }

  async beginTransaction(): Promise<void> {
    this.#run("begin immediate");
  }

  async commitTransaction(): Promise<void> {
    this.#run("commit");
  }

  async rollbackTransaction(): Promise<void> {
    // After some errors, a full disk among them, SQLite has already rolled back.
    if (this.#database?.inTransaction) this.#run("rollback");
  }

  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    return this.#run(sql, parameters);
  }

  async *streamQuery<Row>(query: CompiledQuery): AsyncIterableIterator<QueryResult<Row>> {
    yield await this.executeQuery(query);
  }

  async destroy(): Promise<void> {
    await this.acquireConnection();
    this.#database?.close();
    await this.releaseConnection();
  }

  #run<Row>(sql: string, parameters: readonly unknown[] = []): QueryResult<Row> {
    try {
      this.#database ??= connect(this.file);
      const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
      this.#statements.set(sql, statement);
      // The rows are as the caller's query, which Kysely typed, says they are.
      if (statement.reader) return { rows: statement.all(parameters) as Row[] };
      return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
    } catch (error) {
      throw storeError(this.file, error);
    }
  }
}

function connect(file: string): Sqlite.Database {
  if (file !== ":memory:") mkdirSync(dirname(file), { recursive: true });
  const database = new Sqlite(file, { timeout: BUSY_TIMEOUT_MS });
  try {
    // Someone else's database is about to be refused, and must be left as it was.
    if (!database.prepare(IS_FOREIGN).pluck().get()) enterWal(database);
    database.pragma("synchronous = FULL");
    // Syncing a log that is being overwritten takes a third less than one that grows, so it is kept short.
    database.pragma("wal_autocheckpoint = 200");
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

/** When two processes switch a new file at once, SQLite fails one without waiting. */
function enterWal(database: Sqlite.Database): void {
  const deadline = Date.now() + BUSY_TIMEOUT_MS;
  for (;;) {
    try {
      database.pragma("journal_mode = WAL");
      return;
    } catch (error) {
      if (!codeOf(error).startsWith("SQLITE_BUSY") || Date.now() > deadline) throw error;
    }
  }
}

const ADVICE: Readonly<Record<string, string>> = {
  SQLITE_BUSY: "Another process has held its lock for over 5 s. Nothing was lost; try again.",
  SQLITE_FULL: "Free some space. Nothing that was acknowledged is lost.",
  SQLITE_IOERR: "Check the disk, which may be full. Nothing that was acknowledged is lost.",
  SQLITE_NOTADB: "Name a Convoke store, or a file that does not exist yet.",
  SQLITE_CANTOPEN: "Check that the path names a file, in a folder that you can write to.",
  SQLITE_READONLY: "Check the permissions of the file and its folder.",
};

function codeOf(error: unknown): string {
  return error instanceof Sqlite.SqliteError ? error.code : "";
}

function storeError(file: string, error: unknown): ConvokeError {
  const advice = ADVICE[codeOf(error).split("_").slice(0, 2).join("_")] ?? "";
  const message = `The store ${file} cannot be used: ${messageOf(error)}. ${advice}`.trim();
  return new ConvokeError("store", message, { cause: error });
}
