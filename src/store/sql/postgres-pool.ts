import { setTimeout as sleep } from "node:timers/promises";
import type { CompiledQuery, DatabaseConnection, QueryResult } from "kysely";
import pg from "pg";
import { ConvokeError, messageOf } from "../../core/errors.js";
import type { PostgresAddress } from "./postgres-address.js";

const CONNECT_TIMEOUT_MS = 10_000;
/** For this long into an outage, calls wait for the database to come back. After it they fail at once. */
const RESTART_MS = 10_000;
const RECONNECT_MS = 100;
/** Lists of varying length make endless statements, and each prepared one takes the server's memory. */
const MOST_PREPARED = 300;

const STORE_SETTINGS = {
  // A process that is paused within a transaction must not keep its locks from whoever takes over.
  idle_in_transaction_session_timeout: "5s",
  default_transaction_isolation: "read committed",
  // Every query has its index, and a plan that was prepared while a table was small outlives that.
  enable_seqscan: "off",
  jit: "off",
};

export function clientConfigOf({ url }: PostgresAddress): pg.ClientConfig {
  return {
    connectionString: url,
    fallback_application_name: "convoke",
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: CONNECT_TIMEOUT_MS,
  };
}

/** Settings are made by a statement, since a pooler refuses or drops those that come with the connection. */
export function createPool(
  address: PostgresAddress,
  settings: Readonly<Record<string, string>>,
  config: pg.PoolConfig,
): pg.Pool {
  const all = JSON.stringify({ ...settings, ...address.settings });
  const pool = new pg.Pool({
    ...clientConfigOf(address),
    // The pool lends the connection only once this has succeeded.
    onConnect(client) {
      // Without a listener, a lost connection would end the process. Its queries fail, and the pool drops it.
      client.on("error", () => {});
      return client.query("select set_config(key, value, false) from json_each_text($1)", [all]);
    },
    ...config,
  });
  return pool.on("error", () => {});
}

/** Statements are sent without waiting for the answers to earlier ones, and are run in order. */
export interface Session extends DatabaseConnection {
  /** With `broken`, the connection is closed, which rolls back whatever it had begun. */
  release(broken?: boolean): void;
}

/** The store's connections. */
export class Sessions {
  readonly #pool: pg.Pool;
  readonly #names = new Map<string, string>();
  /** When the database was found to be away. One that has never answered is not waited for. */
  #awaySince: number | undefined = -Infinity;

  constructor(private readonly address: PostgresAddress) {
    const types = new pg.TypeOverrides();
    // Times, counts and sums, all far below 2^53.
    for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number);
    // A migration compares the last two, so that it never makes tables on a search path that is not ours.
    const settings = { ...STORE_SETTINGS, search_path: address.schema, "convoke.schema": address.schema };
    this.#pool = createPool(address, settings, { types, pipeline: true, allowExitOnIdle: true });
  }

  async open(): Promise<Session> {
    const client = await this.#connect();
    const executeQuery = async <Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> => {
      const name = parameters.length > 0 ? this.#nameOf(sql) : undefined;
      const { rows, rowCount } = await client
        .query({ name, text: sql, values: [...parameters] })
        .catch((error) => Promise.reject(postgresError(this.address, error)));
      return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
    };
    return {
      executeQuery,
      async *streamQuery(query) {
        yield await executeQuery(query);
      },
      release: (broken) => client.release(broken),
    };
  }

  close(): Promise<void> {
    return this.#pool.end();
  }

  async #connect(): Promise<pg.PoolClient> {
    for (;;) {
      try {
        const client = await this.#pool.connect();
        this.#awaySince = undefined;
        return client;
      } catch (error) {
        this.#awaySince ??= performance.now();
        if (this.#pool.ending || performance.now() - this.#awaySince > RESTART_MS)
          throw postgresError(this.address, error);
        await sleep(RECONNECT_MS);
      }
    }
  }

  #nameOf(sql: string): string | undefined {
    const names = this.#names;
    if (names.size < MOST_PREPARED && !names.has(sql)) names.set(sql, `convoke_${names.size}`);
    return names.get(sql);
  }
}

const UNREACHABLE =
  "Check that PostgreSQL is running at that address. Nothing that was acknowledged is lost.";

/** By SQLSTATE, or by its class. */
const ADVICE: Readonly<Record<string, string>> = {
  "08": UNREACHABLE,
  "28": "Check the user and the password, which may also be given in PGPASSWORD.",
  "57": "Nothing that was acknowledged is lost; try again.",
  "25006": "Name the primary server, not a replica.",
  "3D000": "Create the database first. Convoke creates its own tables.",
  "42501": "The user needs the CREATE privilege on the database.",
  "53100": "Free some space. Nothing that was acknowledged is lost.",
  "53300": "Raise max_connections, or run fewer processes.",
};

export function postgresError({ shown }: PostgresAddress, error: unknown): ConvokeError {
  const state = stateOf(error);
  const advice = state ? (ADVICE[state] ?? ADVICE[state.slice(0, 2)] ?? "") : UNREACHABLE;
  // A name with several addresses fails once for each, under an empty message.
  const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  return new ConvokeError("store", `The store ${shown} cannot be used: ${cause}. ${advice}`.trim(), {
    cause: error,
  });
}

/** Whether the database refused a value, which says nothing against the transaction's other writes. */
export function isBadValue(error: unknown): boolean {
  return error instanceof ConvokeError && /^(22|23|54)/.test(stateOf(error.cause) ?? "");
}

function stateOf(error: unknown): string | undefined {
  return error instanceof pg.DatabaseError ? error.code : undefined;
}
