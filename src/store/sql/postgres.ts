import {
  CompiledQuery,
  HandleEmptyInListsPlugin,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  type QueryResult,
  replaceWithNoncontingentExpression,
} from "kysely";
import { remembered } from "../../core/collections/maps.js";
import { kyselyOn, kyselyOver, type Language } from "./connection.js";
import type { Database, Grouped } from "./database.js";
import { lockQuery, SPECS_LOCK, tenantLock } from "./lock.js";
import type { PostgresAddress } from "./postgres-address.js";
import { isBadValue, type Session, Sessions } from "./postgres-pool.js";
import { assertOwnSessions } from "./postgres-pooler.js";
import type { Db } from "./prepared.js";

const BEGIN = CompiledQuery.raw("begin");
const COMMIT = CompiledQuery.raw("commit");
const ROLLBACK = CompiledQuery.raw("rollback");

const POSTGRES: Language = {
  dialect: {
    createAdapter: () => new PostgresAdapter(),
    createQueryCompiler: () => new PostgresQueryCompiler(),
    createIntrospector: (db) => new PostgresIntrospector(db),
  },
  // SQLite takes `in ()`, and PostgreSQL does not.
  plugins: [new HandleEmptyInListsPlugin({ strategy: replaceWithNoncontingentExpression })],
};

export function postgresDatabase(address: PostgresAddress): Database {
  const sessions = new Sessions(address);
  const db = kyselyOn(POSTGRES, {
    init: () => assertOwnSessions(address),
    acquireConnection: () => sessions.open(),
    beginTransaction: async (connection) => void (await connection.executeQuery(BEGIN)),
    commitTransaction: async (connection) => void (await connection.executeQuery(COMMIT)),
    // It fails only where the connection is lost, which rolls back too. The first error says why.
    rollbackTransaction: async (connection) => void (await connection.executeQuery(ROLLBACK).catch(() => {})),
    releaseConnection: async (session: Session) => session.release(),
    destroy: () => sessions.close(),
  });
  return { db, name: address.shown, commit: (group) => commit(sessions, group), isBadValue };
}

/**
 * Commits any number of writes in two round trips, or three where one has to read. No cycle of waits
 * can form, since every group takes its locks in one order: the specs (shared), new runs by id, other
 * runs by key, and then tenants by name. A tenant's lock guards the rows that its runs share, such as
 * the day's totals. It is sent together with the commit, so it is never held while a process thinks.
 */
async function commit(sessions: Sessions, group: readonly Grouped[]): Promise<void> {
  const session = await sessions.open();
  const tx = kyselyOver(POSTGRES, session);
  const own = recorder();
  const tenants = new Map<string, ReturnType<typeof recorder>>();
  const shared = (tenant: string): Db => remembered(tenants, tenant, recorder).db;
  const send = (query: CompiledQuery): Promise<unknown> => session.executeQuery(query);
  try {
    await settled([
      send(BEGIN),
      send(lockQuery(tx, SPECS_LOCK, "shared")),
      ...group.toSorted(byRank).map(({ write }) => write({ tx, own: own.db, shared })),
    ]);
    const guarded = [...tenants.keys()].sort().flatMap((tenant) => {
      const queries = tenants.get(tenant)?.queries ?? [];
      return queries.length > 0 ? [lockQuery(tx, tenantLock(tenant)), ...queries] : [];
    });
    await settled([...own.queries, ...guarded, COMMIT].map(send));
    session.release();
  } catch (error) {
    session.release(true);
    throw error;
  }
}

function byRank(a: Grouped, b: Grouped): number {
  return a.rank < b.rank ? -1 : 1;
}

/** After one statement fails, all later ones do. The first to fail has the reason. */
async function settled(work: readonly Promise<unknown>[]): Promise<void> {
  await Promise.all(work).finally(() => Promise.allSettled(work));
}

/** Collects statements, to be sent later. */
function recorder(): { readonly db: Db; readonly queries: CompiledQuery[] } {
  const queries: CompiledQuery[] = [];
  const executeQuery = async <Row>(compiled: CompiledQuery): Promise<QueryResult<Row>> => {
    const { query, sql } = compiled;
    if (query.kind === "SelectQueryNode" || ("returning" in query && query.returning))
      throw new Error(`A statement that is sent with the commit can give no rows: ${sql}`);
    queries.push(compiled);
    return { rows: [] };
  };
  async function* streamQuery<Row>(query: CompiledQuery): AsyncIterableIterator<QueryResult<Row>> {
    yield await executeQuery(query);
  }
  return { db: kyselyOver(POSTGRES, { executeQuery, streamQuery }), queries };
}
