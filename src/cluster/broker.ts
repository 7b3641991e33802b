import { setTimeout as sleep } from "node:timers/promises";
import {
  assertSchemaCompatibility,
  type BackendFactory,
  createPostgresBackend,
  createRedisBackend,
  DEFAULT_SCHEMA,
  type IQueueBackend,
  type JobProgress,
  LATEST_SCHEMA_VERSION,
  type Processor,
  Queue,
  runMigrations,
  Worker,
  type WorkerOptions,
} from "bullmq";
import { ConvokeError, messageOf } from "../core/errors.js";
import { type PostgresAddress, withoutPassword } from "../store/sql/postgres-address.js";
import { createPool, postgresError } from "../store/sql/postgres-pool.js";

/** A worker that has been silent this long is taken for dead, within one more `stalledInterval`. */
export const LOCK_MS = 4000;
const CLOSE_MS = 2000;

const WORKER_OPTIONS = {
  lockDuration: LOCK_MS,
  stalledInterval: 500,
  // BullMQ must never give up on a job: Convoke counts a run's crashes itself, and blocks it.
  maxStalledCount: 1e9,
  runRetryDelay: 250,
  drainDelay: 1,
};
const JOB_OPTIONS = { removeOnComplete: true, removeOnFail: true };

export type Producer<Data> = Queue<Data, void, string, Data, void, string, IQueueBackend, unknown>;
export type Consumer<Data> = Worker<Data, void, string, IQueueBackend, JobProgress, unknown>;
/** Only reports: BullMQ reconnects by itself, and the sweep makes good whatever was missed meanwhile. */
export type Failed = (error: unknown) => void;
type ConsumerOptions = Pick<WorkerOptions, "name" | "concurrency">;

/** BullMQ, on one server. Its queues and workers are closed with it. */
export interface Broker {
  queue<Data>(name: string): Producer<Data>;
  /** Without a processor, the caller fetches jobs itself. */
  worker<Data>(
    name: string,
    processor: Processor<Data, void> | null,
    options?: ConsumerOptions,
  ): Consumer<Data>;
  close(): Promise<void>;
}

/** `store` is the store's id, which keeps its queues apart from any others. */
export async function postgresBroker(
  address: PostgresAddress,
  store: string,
  failed: Failed,
): Promise<Broker> {
  // Losing the last moment's jobs to a crash loses nothing, so they are not worth a sync each.
  const settings = { search_path: DEFAULT_SCHEMA, synchronous_commit: "off" };
  // Each worker keeps one connection to listen on.
  const pool = createPool(address, settings, { max: 10 });
  try {
    const client = await pool.connect();
    try {
      // Migrating locks BullMQ's ledger, even when there is nothing to do.
      const version = await assertSchemaCompatibility(client).catch(() => 0);
      if (version < LATEST_SCHEMA_VERSION) await runMigrations(client);
    } finally {
      client.release();
    }
  } catch (error) {
    await pool.end();
    throw postgresError(address, error);
  }
  return brokerOn(store, failed, pool, createPostgresBackend, () => pool.end());
}

export async function redisBroker(url: string, store: string, failed: Failed): Promise<Broker> {
  if (!/^rediss?:\/\//i.test(url) || !URL.canParse(url))
    throw new ConvokeError("bad-config", '"redis" must be a URL such as redis://:PASSWORD@HOST:6379.');
  const { Redis } = await import("ioredis");
  // BullMQ requires that commands wait for as long as the server is away.
  const redis = new Redis(url, { maxRetriesPerRequest: null, lazyConnect: true });
  let cause: unknown;
  redis.on("error", (error) => {
    cause ??= error;
  });
  await redis.connect().catch((error) => {
    redis.disconnect();
    const message = `The queue ${withoutPassword(url)} cannot be used: ${messageOf(cause ?? error)}. Check that Redis is running at that address, and the password.`;
    throw new ConvokeError("store", message, { cause });
  });
  return brokerOn(store, failed, redis, createRedisBackend, async () => redis.disconnect());
}

function brokerOn<Backend extends IQueueBackend, Connection>(
  store: string,
  failed: Failed,
  connection: Connection,
  backend: BackendFactory<Backend, Connection>,
  disconnect: () => Promise<void>,
): Broker {
  const closers: (() => Promise<void>)[] = [];
  const factory: BackendFactory<IQueueBackend, unknown> = (name, options, role) =>
    backend(name, { ...options, connection }, role);
  return {
    queue<Data>(name: string) {
      const options = { connection, defaultJobOptions: JOB_OPTIONS, streams: { events: { maxLen: 100 } } };
      const queue: Producer<Data> = new Queue(`convoke-${store}-${name}`, options, factory);
      closers.push(() => queue.close());
      return queue.on("error", failed);
    },
    worker<Data>(name: string, processor: Processor<Data, void> | null, more: ConsumerOptions = {}) {
      const options = { ...WORKER_OPTIONS, ...more, connection };
      const worker: Consumer<Data> = new Worker(`convoke-${store}-${name}`, processor, options, factory);
      closers.push(() => worker.close(true));
      return worker.on("error", failed);
    },
    async close() {
      await briefly(Promise.allSettled(closers.map((close) => close())));
      await briefly(disconnect());
    },
  };
}

/** For tidying up, which a server that is away must not hold up. */
export async function briefly(work: Promise<unknown>): Promise<void> {
  await Promise.race([work.catch(() => {}), sleep(CLOSE_MS, undefined, { ref: false })]);
}
