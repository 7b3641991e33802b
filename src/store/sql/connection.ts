import {
  type CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type Driver,
  Kysely,
  type KyselyPlugin,
  type QueryResult,
} from "kysely";
import type { Tables } from "../formats/schema.js";

/** How to speak to one kind of database. */
export interface Language {
  readonly dialect: Omit<Dialect, "createDriver">;
  readonly plugins?: KyselyPlugin[];
}

const connections = new WeakMap<object, DatabaseConnection>();

export function kyselyOn({ dialect, plugins }: Language, driver: Driver): Kysely<Tables> {
  return new Kysely({ dialect: { ...dialect, createDriver: () => driver }, plugins });
}

/** Wraps a connection that the caller holds in a transaction. Kysely's own transactions cannot pipeline statements. */
export function kyselyOver(language: Language, connection: DatabaseConnection): Kysely<Tables> {
  const nothing = async (): Promise<void> => {};
  const nested = (): Promise<never> => Promise.reject(new Error("A transaction is already open."));
  const db = kyselyOn(language, {
    init: nothing,
    acquireConnection: async () => connection,
    beginTransaction: nested,
    commitTransaction: nested,
    rollbackTransaction: nested,
    releaseConnection: nothing,
    destroy: nothing,
  });
  connections.set(db, connection);
  return db;
}

/** The shortest way to run a compiled query. Going through Kysely costs about as much as SQLite does. */
export function execute<Row>(db: Kysely<Tables>, query: CompiledQuery<Row>): Promise<QueryResult<Row>> {
  return connections.get(db)?.executeQuery(query) ?? db.executeQuery(query);
}
