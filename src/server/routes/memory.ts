import { z } from "@hono/zod-openapi";
import { type Memory, MOST_FOUND } from "../../conversation/memory/memory.js";
import { FACT_LENGTH } from "../../conversation/memory/quotes.js";
import { has } from "../auth/auth.js";
import { Refusal } from "../http/errors.js";
import { type Call, type Route, route } from "../http/route.js";
import { Label } from "../schemas.js";

const Fact = z
  .object({
    topic: z.string(),
    text: z.string(),
    at: z.string(),
    source: z.object({
      run: z.string().optional(),
      thread: z.string().optional(),
      seq: z.number().optional(),
      by: z.string().optional().describe("Who corrected it."),
    }),
  })
  .openapi("Fact");

const Whose = z.strictObject({
  requester: Label.optional().describe(
    "The caller by default. A viewer may read another's, and an admin change it.",
  ),
});

export const memoryRoutes: readonly Route[] = [
  route.get("/v1/memory", {
    name: "listFacts",
    summary: "List the facts that are kept about a requester, the newest first.",
    roles: ["requester", "viewer"],
    query: Whose,
    reply: z.object({ facts: z.array(Fact) }),
    handle: async (call) => ({ facts: await memoryOf(call, "viewer").facts() }),
  }),
  route.get("/v1/memory/search", {
    name: "searchMemory",
    summary: "Search what a requester has said in any thread.",
    roles: ["requester", "viewer"],
    query: Whose.extend({
      query: z.string().min(1),
      limit: z.coerce.number().int().min(1).max(MOST_FOUND).optional(),
    }),
    reply: z.object({ found: z.array(z.object({ text: z.string(), at: z.string(), thread: z.string() })) }),
    async handle(call) {
      const { query, limit } = call.query;
      return { found: await memoryOf(call, "viewer").search(query, { limit }) };
    },
  }),
  route.patch("/v1/memory/facts/{id}", {
    name: "correctFact",
    summary: "Replace the text of the fact that has this topic.",
    roles: ["requester"],
    query: Whose,
    body: z.strictObject({ text: z.string().trim().min(1).max(FACT_LENGTH) }),
    reply: Fact,
    handle: (call) => memoryOf(call, "admin").correct(call.id, call.body.text, { by: call.caller.user }),
  }),
  route.delete("/v1/memory/facts/{id}", {
    name: "deleteFact",
    summary: "Delete the fact that has this topic, and stop finding the message that it quotes.",
    roles: ["requester"],
    query: Whose,
    reply: z.object({ deleted: z.string() }),
    async handle(call) {
      await memoryOf(call, "admin").delete(call.id);
      return { deleted: call.id };
    },
  }),
  route.delete("/v1/memory", {
    name: "clearMemory",
    summary: "Delete all of a requester's facts, and stop finding what they have said so far.",
    roles: ["requester"],
    query: Whose,
    reply: z.object({ cleared: z.string() }),
    async handle(call) {
      await memoryOf(call, "admin").clear();
      return { cleared: call.query.requester ?? call.caller.user };
    },
  }),
];

/** `role` is what the caller needs for a memory that is not their own. */
function memoryOf({ hub, caller, query }: Call<{ requester?: string }>, role: "viewer" | "admin"): Memory {
  const { requester = caller.user } = query;
  if (requester !== caller.user && !has(caller, role))
    throw new Refusal("forbidden", { code: "needs-role", role });
  return hub.app.memory({ tenant: caller.tenant, requester });
}
