import { randomUUID } from "node:crypto";
import { z } from "@hono/zod-openapi";
import type { StoredThread } from "../../store/server/threads.js";
import { iso } from "../../views/asks.js";
import type * as api from "../api.js";
import { readableThread } from "../auth/access.js";
import { has, namesOf, READERS } from "../auth/auth.js";
import { Refusal } from "../http/errors.js";
import { type Call, type Route, route } from "../http/route.js";
import { NewThread, Next, PageQuery, pageOf, Thread } from "../schemas.js";

const CURSOR = /^\d{1,15}\.[\w-]+$/;

export const threadRoutes: readonly Route[] = [
  route.post("/v1/threads", {
    name: "createThread",
    summary: "Begin a thread. A run in it sees the thread's earlier requests and answers.",
    roles: ["requester"],
    body: NewThread,
    reply: Thread,
    statuses: [201],
    // The server makes the id, so that nobody can come to own a thread that already has runs.
    handle: (call) => save(call, newThread(call, randomUUID())),
  }),
  route.get("/v1/threads", {
    name: "listThreads",
    summary: "List the caller's threads and those shared with them, the most recently used first.",
    roles: READERS,
    query: PageQuery.extend({ after: z.string().regex(CURSOR, 'expected the "next" of a page').optional() }),
    reply: z.object({ threads: z.array(Thread), next: Next }),
    async handle({ hub, caller, query }): Promise<api.ThreadList> {
      const [at, id] = query.after?.split(".") ?? [];
      const found = await hub.services.store.threads.list({
        tenant: caller.tenant,
        owner: caller.user,
        names: namesOf(caller),
        after: id === undefined ? undefined : { id, updatedAt: Number(at) },
        limit: query.limit + 1,
      });
      const { items, next } = pageOf(found, query.limit, (last) => `${last.updatedAt}.${last.id}`);
      return { threads: items.map(viewOf), next };
    },
  }),
  route.get("/v1/threads/{id}", {
    name: "getThread",
    summary: "Read a thread. Its runs are at /v1/runs?thread=ID.",
    roles: READERS,
    reply: Thread,
    handle: async (call) => viewOf(await readableThread(call, call.id)),
  }),
  route.patch("/v1/threads/{id}", {
    name: "updateThread",
    summary: "Rename a thread, or replace its members.",
    roles: ["requester"],
    body: NewThread,
    reply: Thread,
    async handle(call) {
      const thread = await readableThread(call, call.id);
      if (thread.owner === call.caller.user || has(call.caller, "admin")) return save(call, thread);
      throw new Refusal("forbidden", "Only a thread's owner, or an admin, may change it.");
    },
  }),
];

export function newThread({ hub, caller }: Call, id: string): StoredThread {
  const now = hub.services.clock.now();
  return { id, owner: caller.user, title: "", members: [], createdAt: now, updatedAt: now };
}

async function save(
  { hub, caller, body }: Call<unknown, api.NewThread>,
  before: StoredThread,
): Promise<api.Thread> {
  const { title = before.title, members = before.members } = body;
  const thread = { ...before, title, members: [...new Set(members)].sort() };
  await hub.services.store.threads.save(caller.tenant, thread);
  return viewOf(thread);
}

function viewOf(thread: StoredThread): api.Thread {
  return { ...thread, createdAt: iso(thread.createdAt), updatedAt: iso(thread.updatedAt) };
}
