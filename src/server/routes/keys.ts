import { z } from "@hono/zod-openapi";
import type * as api from "../api.js";
import { createKey, listKeys, revokeKey } from "../auth/keys.js";
import { notFound, Refusal } from "../http/errors.js";
import { type Route, route } from "../http/route.js";
import { Key, Me, NewKey, Next, PageQuery, pageOf } from "../schemas.js";

export const keyRoutes: readonly Route[] = [
  route.get("/v1/me", {
    name: "getMe",
    summary: "Say whose this key is, and what it holds.",
    roles: "any",
    reply: Me,
    handle: async ({ caller }) => caller,
  }),
  route.post("/v1/keys", {
    name: "createKey",
    summary: "Make a key for this tenant. It is shown this once.",
    roles: ["admin"],
    body: NewKey,
    reply: Key.extend({ key: z.string() }),
    statuses: [201],
    async handle({ hub, caller, body }): Promise<api.CreatedKey> {
      const { tenant, user, scopes } = caller;
      const lacking = scopes.includes("*")
        ? []
        : (body.scopes ?? []).filter((scope) => !scopes.includes(scope));
      if (lacking.length > 0) {
        throw new Refusal("forbidden", `A key cannot pass on scopes that it lacks: ${lacking.join(", ")}.`);
      }
      const created = await createKey(hub.app, { ...body, tenant });
      hub.log.info({ tenant, by: user, id: created.id, ...body }, "key created");
      return created;
    },
  }),
  route.get("/v1/keys", {
    name: "listKeys",
    summary: "List this tenant's keys, without their secrets.",
    roles: ["admin"],
    query: PageQuery,
    reply: z.object({ keys: z.array(Key), next: Next }),
    async handle({ hub, caller, query: { after, limit } }): Promise<api.KeyList> {
      const found = await listKeys(hub.app, { tenant: caller.tenant, after, limit: limit + 1 });
      const { items, next } = pageOf(found, limit, ({ id }) => id);
      return { keys: items, next };
    },
  }),
  route.delete("/v1/keys/{id}", {
    name: "revokeKey",
    summary: "Revoke a key, at once and on every server.",
    roles: ["admin"],
    reply: Key,
    async handle({ hub, caller: { tenant, user }, id }) {
      const revoked = await revokeKey(
        hub.app,
        id,
        (key) => key.tenant === tenant && !key.roles.includes("monitor"),
      );
      if (!revoked) throw notFound("key", id);
      hub.log.info({ tenant, by: user, id }, "key revoked");
      return revoked;
    },
  }),
];
