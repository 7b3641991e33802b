import { lock } from "../sql/lock.js";
import type { Db } from "../sql/prepared.js";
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

/** Changes one tenant's registry, with nobody else changing it, and lets every process know. */
export function revising<Result>(
  db: Db,
  tenant: string,
  change: (tx: Db) => Promise<Result>,
): Promise<Result> {
  return db.transaction().execute(async (tx) => {
    await lock(tx, `registry ${tenant}`);
    await tx
      .insertInto("remote_tenants")
      .values({ tenant, revision: 1 })
      .onConflict((on) =>
        on.column("tenant").doUpdateSet((eb) => ({ revision: eb("remote_tenants.revision", "+", 1) })),
      )
      .execute();
    return change(tx);
  });
}

export async function revisionOf(db: Db, tenant: string): Promise<number> {
  const query = db.selectFrom("remote_tenants").select("revision").where("tenant", "=", tenant);
  return (await query.executeTakeFirst())?.revision ?? 0;
}

function agents(db: Db, tenant: string) {
  return db.selectFrom("remote_agents").where("tenant", "=", tenant);
}

export function agentHeads(db: Db, tenant: string): Promise<Omit<AgentRow, "tenant" | "body">[]> {
  return agents(db, tenant).select(["name", "owner", "digest"]).orderBy("name").execute();
}

/** Without `names`, all of them. */
export async function agentRows(db: Db, tenant: string, names?: readonly string[]): Promise<AgentRow[]> {
  if (names?.length === 0) return [];
  const all = agents(db, tenant).selectAll().orderBy("name");
  return (names ? all.where("name", "in", names) : all).execute();
}

export async function ownerOf(db: Db, tenant: string, name: string): Promise<string | undefined> {
  return (await agents(db, tenant).select("owner").where("name", "=", name).executeTakeFirst())?.owner;
}

export async function countAgents(db: Db, tenant: string): Promise<number> {
  const query = agents(db, tenant).select((eb) => eb.fn.countAll().as("count"));
  return Number((await query.executeTakeFirstOrThrow()).count);
}

export async function putAgent(db: Db, row: AgentRow): Promise<void> {
  const { body, digest } = row;
  await db
    .insertInto("remote_agents")
    .values(row)
    .onConflict((on) => on.columns(["tenant", "name"]).doUpdateSet({ body, digest }))
    .execute();
}

export async function deleteAgent(db: Db, tenant: string, name: string): Promise<void> {
  await db.deleteFrom("remote_agents").where("tenant", "=", tenant).where("name", "=", name).execute();
}

export function replicaRows(db: Db, which: Replicas): Promise<ReplicaRow[]> {
  return db
    .selectFrom("remote_replicas")
    .selectAll()
    .where((eb) => eb.and(which))
    .orderBy("id")
    .execute();
}

export function replicaStates(db: Db, tenant: string): Promise<ReplicaState[]> {
  return db
    .selectFrom("remote_replicas")
    .select(["agent", "id", "expires_at", "draining", "rests_until"])
    .where("tenant", "=", tenant)
    .orderBy("id")
    .execute();
}

/** A replica that registers again is still draining if it was. */
export async function putReplica(db: Db, row: Omit<ReplicaRow, "draining">): Promise<void> {
  await db
    .insertInto("remote_replicas")
    .values({ ...row, draining: 0 })
    .onConflict((on) => on.columns(["tenant", "agent", "id"]).doUpdateSet(row))
    .execute();
}

export async function changeReplicas(db: Db, which: Replicas, change: Partial<ReplicaRow>): Promise<void> {
  await db
    .updateTable("remote_replicas")
    .set(change)
    .where((eb) => eb.and(which))
    .execute();
}

export async function deleteReplicas(db: Db, which: Replicas): Promise<void> {
  await db
    .deleteFrom("remote_replicas")
    .where((eb) => eb.and(which))
    .execute();
}

/** Deletes the replicas whose leases have run out, though someone has been `listeningMs` for a heartbeat. */
export async function deleteSilent(db: Db, now: number, listeningMs: number): Promise<void> {
  const silent = await db
    .selectFrom("remote_replicas")
    .select(["tenant", "agent", "id", "expires_at", "lease_ms"])
    .where("expires_at", "<=", now)
    .execute();
  for (const { lease_ms, ...unchanged } of silent) {
    if (lease_ms <= listeningMs) await deleteReplicas(db, unchanged);
  }
}
