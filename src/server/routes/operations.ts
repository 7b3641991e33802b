import { z } from "@hono/zod-openapi";
import { Registry } from "prom-client";
import { has } from "../auth/auth.js";
import { content, type Route, route } from "../http/route.js";

const Ok = z.object({ ok: z.boolean() });

export const operationRoutes: readonly Route[] = [
  {
    doc: {
      method: "get",
      path: "/healthz",
      operationId: "getHealth",
      summary: "Say that the process is up. It needs no key, and reads nothing.",
      security: [],
      responses: { 200: { description: "It is up.", content: content(Ok) } },
    },
    handle: async (_, http) => http.json({ ok: true }),
  },
  route.get("/readyz", {
    name: "getReadiness",
    summary: "Say that the store answers, or give a 503.",
    roles: "any",
    reply: Ok,
    async handle({ hub }) {
      await hub.services.store.ping();
      return { ok: true };
    },
  }),
  route.get("/metrics", {
    name: "getMetrics",
    summary: "Give this process's Prometheus metrics: a monitor gets all, others their own tenant's.",
    roles: ["viewer", "monitor"],
    reply: "text/plain",
    async handle({ hub, caller, http }) {
      const text = await (has(caller, "monitor") ? hub.metrics.ofAll() : hub.metrics.ofTenant(caller.tenant));
      return http.body(text, 200, { "content-type": Registry.PROMETHEUS_CONTENT_TYPE });
    },
  }),
];
