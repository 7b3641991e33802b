/** Finds the workers that may be sent an agent's work. A new transport is chosen here. */
import type { ToolSpec } from "../core/spec.js";
import { allowsWorker } from "../define/hub-config.js";
import type { ReplicaRow } from "../store/remote/agents.js";
import { failWith } from "../tools/failures.js";
import { shapeOf, termsOf } from "./contract.js";
import { httpTransport } from "./http.js";
import { QUEUED, queueTransport } from "./queue.js";
import { statusOf } from "./registry.js";
import type { RemoteServices } from "./remotes.js";
import type { Transport } from "./transport.js";

export interface Worker {
  /** Its name in the journal: a replica's id, "fixed" or "queue". */
  readonly at: string;
  readonly send: Transport;
  readonly replica?: ReplicaRow;
}

/** All that belong to the agent, whatever their health. */
export async function workersOf(services: RemoteServices, tenant: string, spec: ToolSpec): Promise<Worker[]> {
  const { store, config, catalog, clock } = services;
  if (!spec.remote?.registered) {
    const endpoint = catalog.find(spec.name)?.code.functions.endpoint?.();
    if (endpoint && "a2a" in endpoint)
      return [{ at: "fixed", send: (await import("./a2a.js")).a2aTransport(endpoint, spec, services) }];
    if (endpoint && "queue" in endpoint)
      return [{ at: QUEUED, send: queueTransport(services, endpoint.queue) }];
    return endpoint ? [{ at: "fixed", send: httpTransport(endpoint, clock) }] : [];
  }
  return (await store.registry.replicaRows({ tenant, agent: spec.name }))
    .filter(({ url }) => allowsWorker(config.hub, url))
    .map((replica) => ({ at: replica.id, send: httpTransport(replica, clock), replica }));
}

/**
 * Those that may take new work, best first: healthy, then with the schemas that the run pinned, then
 * least loaded. One that is resting comes last, since to try it is better than to fail. Equals take turns.
 */
export async function candidatesFor(
  services: RemoteServices,
  tenant: string,
  spec: ToolSpec,
  turn: number,
): Promise<Worker[]> {
  const all = await workersOf(services, tenant, spec);
  if (!spec.remote?.registered) return all;
  const now = services.clock.now();
  const terms = termsOf(spec);
  const alive = all.filter(({ replica }) => replica && !replica.draining && replica.expires_at > now);
  const allowed = alive.filter(({ replica }) => replica?.terms === terms);
  if (allowed.length === 0 && alive.length > 0) {
    failWith(
      "contract-changed",
      `"${spec.name}" has changed its effect, approval or scopes since the run met it.`,
    );
  }
  if (allowed.length < 2) return allowed;
  const load = await services.store.attempts.loads(tenant, spec.name);
  const shape = shapeOf(spec);
  const isOut = ({ replica }: Worker): number => Number(replica && statusOf(replica, now) !== "healthy");
  const differs = ({ replica }: Worker): number => Number(replica?.shape !== shape);
  const held = ({ at }: Worker): number => load.get(at) ?? 0;
  const first = turn % allowed.length;
  return [...allowed.slice(first), ...allowed.slice(0, first)].sort(
    (a, b) => isOut(a) - isOut(b) || differs(a) - differs(b) || held(a) - held(b),
  );
}
