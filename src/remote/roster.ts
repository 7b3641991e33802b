import type { Entry } from "./contract.js";
import { statusOf } from "./registry.js";
import type { RemoteServices } from "./remotes.js";
import type { Registered } from "./types.js";

interface Known {
  readonly revision: number;
  /** When a lease or a rest next runs out. */
  readonly until: number;
  /** By digest. */
  readonly entries: ReadonlyMap<string, Entry>;
  readonly list: readonly Registered[];
}

/** Gives a function that lists a tenant's agents. While nothing changes, a call costs one look-up by key. */
export function roster(services: RemoteServices): (tenant: string) => Promise<readonly Registered[]> {
  const tenants = new Map<string, Known>();
  return async (tenant) => {
    const revision = await services.store.registry.revisionOf(tenant);
    let known = tenants.get(tenant);
    if (known?.revision !== revision || known.until <= services.clock.now()) {
      known = await read(services, tenant, revision, known);
      tenants.set(tenant, known);
    }
    return known.list;
  };
}

async function read(
  { store, catalog, clock }: RemoteServices,
  tenant: string,
  revision: number,
  before: Known | undefined,
): Promise<Known> {
  const now = clock.now();
  const replicas = await store.registry.replicaStates(tenant);
  // A name that a later config has taken is the config's.
  const heads = (await store.registry.agentHeads(tenant)).filter(({ name }) => !catalog.find(name));
  const changed = heads.filter(({ digest }) => !before?.entries.has(digest)).map(({ name }) => name);
  const fresh = new Map((await store.registry.agentRows(tenant, changed)).map((row) => [row.name, row]));
  const entries = new Map<string, Entry>();
  for (const { name, digest } of heads) {
    const row = fresh.get(name);
    const entry: Entry | undefined = row ? JSON.parse(row.body) : before?.entries.get(digest);
    if (entry) entries.set(row?.digest ?? digest, entry);
  }
  const healthy = new Set(
    replicas.filter((one) => statusOf(one, now) === "healthy").map(({ agent }) => agent),
  );
  const list = [...entries.values()].map(({ spec, examples }) => ({
    spec,
    examples,
    healthy: healthy.has(spec.name),
  }));
  const until = replicas
    .flatMap(({ expires_at, rests_until }) => [expires_at, rests_until])
    .reduce((soonest, at) => (at > now ? Math.min(soonest, at) : soonest), Number.POSITIVE_INFINITY);
  return { revision, until, entries, list: before && isSame(before.list, list) ? before.list : list };
}

function isSame(old: readonly Registered[], list: readonly Registered[]): boolean {
  return (
    old.length === list.length &&
    old.every(({ spec, healthy }, index) => spec === list[index]?.spec && healthy === list[index].healthy)
  );
}
