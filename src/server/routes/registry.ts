import { z } from "@hono/zod-openapi";
import { Registration, ReplicaId } from "../../remote/contract.js";
import { drain, heartbeat, leave, register } from "../../remote/registry.js";
import type { Replicas } from "../../store/remote/agents.js";
import type { Role } from "../api.js";
import { has } from "../auth/auth.js";
import { notFound } from "../http/errors.js";
import { type Call, type Route, route } from "../http/route.js";

const roles: readonly Role[] = ["agent", "admin"];
const Standing = z.object({ name: z.string(), status: z.enum(["healthy", "unhealthy", "draining", "gone"]) });
const OneOrAll = z.strictObject({ replica: ReplicaId.optional().describe("By default, all of them.") });

export const registryRoutes: readonly Route[] = [
  route.post("/v1/agents", {
    name: "registerAgent",
    summary: "Register a replica of a remote agent. The name belongs to the key's user from then on.",
    roles,
    body: Registration,
    reply: Standing,
    statuses: [201],
    async handle({ hub, caller, body }) {
      const status = await register(hub.services, caller, body);
      return { name: body.contract.name, status };
    },
  }),
  route.post("/v1/agents/{id}/heartbeat", {
    name: "sendHeartbeat",
    summary: "Say that a replica is alive. After a 404, register it again.",
    roles,
    // A tenant that hits its rate limit must not lose its workers' heartbeats.
    unmetered: true,
    body: z.strictObject({ replica: ReplicaId }),
    reply: Standing,
    async handle(call) {
      const status = await heartbeat(call.hub.services, { ...(await owned(call)), id: call.body.replica });
      return { name: call.id, status };
    },
  }),
  route.post("/v1/agents/{id}/drain", {
    name: "drainAgent",
    summary: "Send a replica no new work, and let it finish what it has.",
    roles,
    body: OneOrAll,
    reply: Standing,
    async handle(call) {
      await drain(call.hub.services, await owned(call, call.body.replica));
      return { name: call.id, status: "draining" } as const;
    },
  }),
  route.delete("/v1/agents/{id}", {
    name: "removeAgent",
    summary: "Remove a replica, or the whole agent, which frees its name. Tasks that it still holds fail.",
    roles,
    query: OneOrAll,
    reply: Standing,
    async handle(call) {
      await leave(call.hub.services, await owned(call, call.query.replica));
      return { name: call.id, status: "gone" } as const;
    },
  }),
];

async function owned({ hub, caller, id: agent }: Call, replica?: string): Promise<Replicas> {
  const { tenant, user } = caller;
  const owner = await hub.services.store.registry.ownerOf(tenant, agent);
  if (owner === undefined || (owner !== user && !has(caller, "admin"))) throw notFound("agent", agent);
  return replica === undefined ? { tenant, agent } : { tenant, agent, id: replica };
}
