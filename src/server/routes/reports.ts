import { z } from "@hono/zod-openapi";
import type * as api from "../api.js";
import { type Route, route } from "../http/route.js";
import { CostQuery, Days, Usage } from "../schemas.js";

const Totals = z.object({
  runs: z.number(),
  done: z.number(),
  failed: z.number(),
  cancelled: z.number(),
  firstTry: z.number(),
  replanned: z.number(),
  intervened: z.number(),
  p50Ms: z.number(),
  p95Ms: z.number(),
});

const Cost = z.object({
  key: z.string(),
  ...Usage.shape,
  cachedTokens: z.number(),
  reasoningTokens: z.number(),
});

export const reportRoutes: readonly Route[] = [
  route.get("/v1/overview", {
    name: "getOverview",
    summary: "Count the tenant's runs by day: how they ended, and how long they took.",
    roles: ["viewer"],
    query: z.strictObject({ days: Days }),
    reply: z.object({ days: z.array(Totals.extend({ day: z.iso.date() })), total: Totals }),
    handle: ({ hub, caller, query }): Promise<api.Overview> =>
      hub.app.overview({ ...query, tenant: caller.tenant }),
  }),
  route.get("/v1/cost", {
    name: "getCost",
    summary: "Sum the tenant's tokens and cost.",
    roles: ["viewer"],
    query: CostQuery,
    reply: z.object({ rows: z.array(Cost) }),
    handle: async ({ hub, caller, query }): Promise<api.CostList> => ({
      rows: await hub.app.cost({ ...query, tenant: caller.tenant }),
    }),
  }),
];
