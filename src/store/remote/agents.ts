import { sql } from "kysely";
import { underLock } from "../sql/lock.js";
import type { Db } from "../sql/prepared.js";
import { countOf, remove, rowsOf, update, upsert } from "../sql/rows.js";
import type { RemoteTables } from "./tables.js";

export type AgentRow = RemoteTables["remote_agents"];
export type ReplicaRow = RemoteTables["remote_replicas"];
export type ReplicaState = Pick<ReplicaRow, "agent" | "id" | "expires_at" | "draining" | "rests_until">;

/** One replica, or without `id` all of an agent's. */
export interface Replicas {
  readonly tenant: string;
  readonly agent: string;
  readonly id?: string;
}

export type Registry = ReturnType<typeof registry>;

/** Changes one tenant's registry, with nobody else changing it, and lets every process know. */
export function reviseRegistry<Result>(
  db: Db,
  tenant: string,
  change: (tx: Registry) => Promise<Result>,
): Promise<Result> {
  return underLock(db, `registry ${tenant}`, async (tx) => {
    const revision = sql<number>`remote_tenants.revision + 1`;
    await upsert(tx, "remote_tenants", ["tenant"], { tenant, revision: 1 }, { revision });
    return change(registry(tx));
  });
}

export function registry(db: Db) {
  const agents = (tenant: string) => rowsOf(db, "remote_agents", { tenant });
  return {
    async revisionOf(tenant: string): Promise<number> {
      const row = await rowsOf(db, "remote_tenants", { tenant }).select("revision").executeTakeFirst();
      return row?.revision ?? 0;
    },

    agentHeads: (tenant: string): Promise<Omit<AgentRow, "tenant" | "body">[]> =>
      agents(tenant).select(["name", "owner", "digest"]).orderBy("name").execute(),

    /** Without `names`, all of them. */
    async agentRows(tenant: string, names?: readonly string[]): Promise<AgentRow[]> {
      if (names?.length === 0) return [];
      const all = agents(tenant).selectAll().orderBy("name");
      return (names ? all.where("name", "in", names) : all).execute();
    },

    ownerOf: async (tenant: string, name: string): Promise<string | undefined> =>
      (await agents(tenant).select("owner").where("name", "=", name).executeTakeFirst())?.owner,

    countAgents: (tenant: string) => countOf(agents(tenant)),

    putAgent: (row: AgentRow) =>
      upsert(db, "remote_agents", ["tenant", "name"], row, { body: row.body, digest: row.digest }),

    deleteAgent: (tenant: string, name: string) => remove(db, "remote_agents", { tenant, name }),

    replicaRows: (which: Replicas): Promise<ReplicaRow[]> =>
      rowsOf(db, "remote_replicas", which).selectAll().orderBy("id").execute(),

    replicaStates: (tenant: string): Promise<ReplicaState[]> =>
      rowsOf(db, "remote_replicas", { tenant })
        .select(["agent", "id", "expires_at", "draining", "rests_until"])
        .orderBy("id")
        .execute(),

    /** A replica that registers again is still draining if it was. */
    putReplica: (row: Omit<ReplicaRow, "draining">) =>
      upsert(db, "remote_replicas", ["tenant", "agent", "id"], { ...row, draining: 0 }, row),

    changeReplicas: (which: Replicas, change: Partial<ReplicaRow>) =>
      update(db, "remote_replicas", which, change),

    deleteReplicas: (which: Replicas) => remove(db, "remote_replicas", which),

    /** Deletes the replicas whose leases have run out, though someone has been `listeningMs` for a heartbeat. */
    async deleteSilent(now: number, listeningMs: number): Promise<void> {
      const silent = await db
        .selectFrom("remote_replicas")
        .select(["tenant", "agent", "id", "expires_at", "lease_ms"])
        .where("expires_at", "<=", now)
        .execute();
      for (const { lease_ms, ...unchanged } of silent) {
        if (lease_ms <= listeningMs) await remove(db, "remote_replicas", unchanged);
      }
    },
  };
}
