import * as is from "../define/options.js";
import type { Duration, Runnable } from "../define/runnable.js";
import { servicesOf } from "../runtime/app/app.js";
import { open } from "../runtime/app/open.js";
import { checkCall } from "../runtime/app/options.js";
import { isPostgres } from "../store/sql/postgres-address.js";
import type { WorkerOptions } from "./options.js";
import { openExecutor } from "./perform.js";
import { QueueConsumer } from "./queue-consumer.js";

export interface QueueOptions extends Pick<WorkerOptions, "config" | "onError"> {
  /** The name that `remote({ queue })` gives. */
  readonly queue: string;
  /** The cluster's `postgres://` URL. */
  readonly store: string;
  /** Shares tasks out through this Redis, and not through PostgreSQL. */
  readonly redis?: string;
  /** Tasks at once. The rest wait, for this worker or another. 64 by default. */
  readonly capacity?: number;
}

export interface QueueWorker {
  /** Takes no more tasks, and gives those in hand `grace` (30 s) to finish. */
  close(options?: { grace?: Duration }): Promise<void>;
}

const RULES: is.Rules = {
  queue: is.required(is.name),
  store: is.required({
    ...is.matching({ test: isPostgres }, "a URL that begins with postgres://"),
    secret: true,
  }),
  redis: is.text,
  capacity: is.whole(1),
  config: is.anything,
  onError: is.func,
};

/** Serves any runnable as a remote agent from a named queue. It opens no port. */
export async function serveQueue(runnable: Runnable, options: QueueOptions): Promise<QueueWorker> {
  is.checkOptions("The worker", { runnable }, { runnable: is.required(is.runnable) });
  const where = `worker "${runnable.name}"`;
  is.checkOptions(where, options, RULES);
  const { queue, store, redis, capacity = 64 } = options;
  const { joinCluster } = await import("../cluster/cluster.js");
  const opened: { close(): Promise<void> }[] = [];
  const closeAll = async (): Promise<void> => {
    for (const part of opened.toReversed()) await part.close();
  };
  try {
    const executor = await openExecutor(runnable, options);
    opened.push(executor);
    const hub = await open({ store, drive: "none", onError: options.onError ?? options.config?.onError });
    opened.push(hub);
    const services = servicesOf(hub);
    const cluster = await joinCluster(services.store, store, services.faults.report, redis);
    opened.push(cluster);
    const handler = new QueueConsumer(executor, services, cluster, { queue, capacity });
    let closing: Promise<void> | undefined;
    return {
      async close({ grace = "30s" } = {}) {
        checkCall("close", { grace });
        closing ??= handler.drain(is.millisecondsOf(grace)).then(closeAll);
        return closing;
      },
    };
  } catch (error) {
    await closeAll();
    throw error;
  }
}
