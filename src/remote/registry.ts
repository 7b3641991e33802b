/** Joining and leaving. Every change goes through the store, so it holds for every process. */
import { digest } from "../core/digest.js";
import { ConvokeError } from "../core/errors.js";
import { allowsWorker } from "../define/hub-config.js";
import type { ReplicaRow, ReplicaState, Replicas } from "../store/remote/agents.js";
import { entryOf, type Registration, shapeOf, termsOf } from "./contract.js";
import type { RemoteServices } from "./remotes.js";

const MAX_AGENTS = 2000;
const MAX_REPLICAS = 200;
const MISSED_BEATS = 3;

export type ReplicaStatus = "healthy" | "unhealthy" | "draining";

export function statusOf(replica: ReplicaState, now: number): ReplicaStatus {
  if (replica.draining) return "draining";
  return replica.expires_at > now && replica.rests_until <= now ? "healthy" : "unhealthy";
}

/** Adds a replica, or renews one. The agent's contract becomes the one that it brings. */
export async function register(
  { store, config, catalog, clock }: RemoteServices,
  { tenant, user: owner }: { tenant: string; user: string },
  { replica: id, url, secret, heartbeat_ms, contract }: Registration,
): Promise<ReplicaStatus> {
  const { name } = contract;
  if (!allowsWorker(config.hub, url)) {
    const fix = 'Its origin must be listed in the config\'s "hub.workers", and it may hold no password.';
    throw new ConvokeError("forbidden", `The hub may not send requests to that url. ${fix}`);
  }
  const taken = new ConvokeError("conflict", `The name "${name}" is someone else's. Choose another.`);
  if (catalog.find(name)) throw taken;
  const entry = entryOf(contract);
  const body = JSON.stringify(entry);
  return store.reviseRegistry(tenant, async (tx) => {
    const holder = await tx.ownerOf(tenant, name);
    if (holder !== undefined && holder !== owner) throw taken;
    if (holder === undefined && (await tx.countAgents(tenant)) >= MAX_AGENTS) {
      throw new ConvokeError("conflict", `A tenant may register ${MAX_AGENTS} agents. Delete one first.`);
    }
    const replicas = await tx.replicaRows({ tenant, agent: name });
    const known = replicas.find((one) => one.id === id);
    if (!known && replicas.length >= MAX_REPLICAS) {
      throw new ConvokeError("conflict", `An agent may have ${MAX_REPLICAS} replicas. Stop one first.`);
    }
    const lease_ms = MISSED_BEATS * heartbeat_ms;
    await tx.putAgent({ tenant, name, owner, body, digest: digest(body) });
    await tx.putReplica({
      tenant,
      agent: name,
      id,
      url,
      secret,
      lease_ms,
      expires_at: clock.now() + lease_ms,
      terms: termsOf(entry.spec),
      shape: shapeOf(entry.spec),
      faults: 0,
      rests_until: 0,
    });
    return known?.draining ? "draining" : "healthy";
  });
}

export async function heartbeat(
  { store, clock }: RemoteServices,
  which: Required<Replicas>,
): Promise<ReplicaStatus> {
  const [replica] = await store.registry.replicaRows(which);
  if (!replica) throw new ConvokeError("not-found", `There is no replica "${which.id}". Register it again.`);
  const renewed = { expires_at: clock.now() + replica.lease_ms };
  await store.registry.changeReplicas(which, renewed);
  // An ordinary heartbeat changes nothing. A late one may bring back a replica that a list has dropped.
  if (replica.expires_at <= clock.now()) await store.reviseRegistry(which.tenant, async () => {});
  return statusOf({ ...replica, ...renewed }, clock.now());
}

/** It gets no new work, and may finish what it has. */
export function drain({ store }: RemoteServices, which: Replicas): Promise<void> {
  return store.reviseRegistry(which.tenant, (tx) => tx.changeReplicas(which, { draining: 1 }));
}

/** Without a replica's id, the agent itself goes, and its name is free. */
export function leave({ store }: RemoteServices, which: Replicas): Promise<void> {
  return store.reviseRegistry(which.tenant, async (tx) => {
    await tx.deleteReplicas(which);
    if (which.id === undefined) await tx.deleteAgent(which.tenant, which.agent);
  });
}

const LONGEST_REST_MS = 300_000;

/** Takes a replica out for one heartbeat, and for twice as long each time it fails again. */
export async function noteHealth(
  { store, clock }: RemoteServices,
  replica: ReplicaRow,
  isWell: boolean,
): Promise<void> {
  const { tenant, agent, id, faults, lease_ms, rests_until } = replica;
  if (isWell ? faults === 0 : rests_until > clock.now()) return;
  const rest = Math.min((lease_ms / MISSED_BEATS) * 2 ** faults, LONGEST_REST_MS);
  const change = isWell
    ? { faults: 0, rests_until: 0 }
    : { faults: faults + 1, rests_until: clock.now() + rest };
  await store.reviseRegistry(tenant, (tx) => tx.changeReplicas({ tenant, agent, id }, change));
}
