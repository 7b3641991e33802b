import { randomUUID } from "node:crypto";
import { digest } from "../core/digest.js";
import type { Report } from "../define/faults.js";
import type { SharedLimits } from "../models/limits/limits.js";
import type { Leases } from "../store/leases.js";
import { postgresAddress } from "../store/sql/postgres-address.js";
import { postgresError } from "../store/sql/postgres-pool.js";
import type { Store } from "../store/store.js";
import { type Broker, briefly, postgresBroker, redisBroker } from "./broker.js";
import { Presence } from "./presence.js";
import { type Keyed, type Sleeper, Wakeups } from "./wakeups.js";

/** One process's membership of a cluster. */
export interface Cluster {
  readonly owner: string;
  readonly limits: SharedLimits;
  /** Renews this process's heartbeat, and frees the runs and model slots of dead processes. */
  reap(leases: Leases, now: () => number): Promise<void>;
  /** Renews this process's heartbeat, and returns the owners that are dead. */
  absent(owners: () => Promise<string[]>): Promise<string[]>;
  /** A queue that is shared by all who give the same topic. */
  wakeups<Subject extends Keyed>(topic: string, sleeper: Sleeper<Subject>): Wakeups<Subject>;
  close(): Promise<void>;
}

/** Heartbeats stay in PostgreSQL, so no process is taken for dead because Redis is down or only some use it. */
export async function joinCluster(
  store: Store,
  location: string,
  report: Report,
  redis?: string,
): Promise<Cluster> {
  const address = postgresAddress(location);
  const id = await store.clusterId();
  const owner = randomUUID();
  let closed = false;
  // Closing cuts off whatever is under way, which is no fault.
  const failed = (error: unknown): undefined =>
    closed ? undefined : report("The cluster's queue failed")(error);
  const limits = store.clusterLimits(owner, report("The shared model limits could not be updated"));
  const home = await postgresBroker(address, id, failed);
  const presence = new Presence(home, owner);
  let broker: Broker = home;
  const close = async (): Promise<void> => {
    closed = true;
    await Promise.all([briefly(limits.close()), presence.close()]);
    await Promise.all(Array.from(new Set([home, broker]), (one) => one.close()));
  };
  try {
    if (redis !== undefined) broker = await redisBroker(redis, id, failed);
    await presence.take().catch((error) => Promise.reject(postgresError(address, error)));
  } catch (error) {
    await close();
    throw error;
  }
  return {
    owner,
    limits,
    async reap(leases, now) {
      const owners = async (): Promise<string[]> =>
        (await Promise.all([leases.owners(), limits.owners()])).flat();
      for (const gone of await presence.absent(owners))
        await Promise.all([leases.expire(gone, now()), limits.expire(gone)]);
    },
    absent: (owners) => presence.absent(owners),
    wakeups: (topic, sleeper) => new Wakeups(broker, digest(topic).slice(0, 12), sleeper, failed),
    close,
  };
}
