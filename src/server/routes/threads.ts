import { z } from "@hono/zod-openapi";
import type { Thread as Handle } from "../../conversation/thread.js";
import type { StoredThread } from "../../store/server/threads.js";
import { threadView } from "../../views/threads.js";
import type * as api from "../api.js";
import { isStaff, readableThread, readsRunsOf } from "../auth/access.js";
import { has, namesOf, READERS } from "../auth/auth.js";
import { WaitQuery } from "../background/outcomes.js";
import { Refusal } from "../http/errors.js";
import { languageOf } from "../http/language.js";
import { type Call, type Route, route } from "../http/route.js";
import {
  Label,
  MessagesQuery,
  NewThread,
  Next,
  PageQuery,
  pageOf,
  Run,
  SendMessage,
  StaffMessage,
  Thread,
  ThreadMessage,
} from "../schemas.js";
import { idOf, newThread } from "../start.js";
import { started } from "./runs.js";

/** When a thread was last used, and its id. */
const CURSOR = /^(\d{1,15})\.(\P{Cc}+)$/u;

const asStaff = { roles: ["approver"], reply: Thread } as const;

export const threadRoutes: readonly Route[] = [
  route.post("/v1/threads", {
    name: "createThread",
    summary: "Begin a thread under an id that the server makes, which its owner can share.",
    roles: ["requester"],
    body: NewThread,
    reply: Thread,
    statuses: [201],
    handle: async (call) => change(call, await newThread(call)),
  }),
  route.get("/v1/threads", {
    name: "listThreads",
    summary: "List the caller's threads and those shared with them, the most recently used first.",
    roles: READERS,
    query: PageQuery.extend({
      after: z
        .string()
        .refine((text) => CURSOR.test(text), 'expected the "next" of a page')
        .optional(),
    }),
    reply: z.object({ threads: z.array(Thread), next: Next }),
    async handle({ hub, caller, query }): Promise<api.ThreadList> {
      const [, at, id] = CURSOR.exec(query.after ?? "") ?? [];
      const found = await hub.services.store.threads.list({
        tenant: caller.tenant,
        of: { owner: caller.user, names: namesOf(caller) },
        after: id === undefined ? undefined : { id, updatedAt: Number(at) },
        limit: query.limit + 1,
      });
      const { items, next } = pageOf(found, query.limit, (last) => `${last.updatedAt}.${last.id}`);
      return { threads: items.map(threadView), next };
    },
  }),
  route.get("/v1/threads/{id}", {
    name: "getThread",
    summary: "Read a thread. Its runs are at /v1/runs?thread=ID.",
    roles: READERS,
    reply: Thread,
    handle: async (call) => viewFor(call, await readableThread(call, call.id)),
  }),
  route.patch("/v1/threads/{id}", {
    name: "updateThread",
    summary: "Rename a thread, or replace its members.",
    roles: ["requester"],
    body: NewThread,
    reply: Thread,
    async handle(call) {
      const thread = await readableThread(call, call.id);
      if (has(call.caller, "admin")) return change(call, thread.id);
      if (thread.owner !== call.caller.user)
        throw new Refusal("forbidden", "Only a thread's owner, or an admin, may change it.");
      if (thread.claimed && call.body.members?.length) {
        const fix = "POST /v1/threads begins one that you can share.";
        throw new Refusal("forbidden", `Only an admin may share a thread whose id you chose. ${fix}`);
      }
      return change(call, thread.id);
    },
  }),
  route.get("/v1/threads/{id}/messages", {
    name: "listMessages",
    summary: "List a thread's messages, oldest first.",
    roles: READERS,
    query: MessagesQuery,
    reply: z.object({
      messages: z.array(ThreadMessage),
      next: Next,
      previous: z.string().nullable().describe("With `latest` or `before`: the `before` of the older page."),
    }),
    handle: listMessages,
  }),
  route.post("/v1/threads/{id}/messages", {
    name: "sendMessage",
    summary: "Send a message, and get the run that it begins or answers. An unused id begins a thread.",
    roles: ["requester"],
    query: WaitQuery,
    headers: z.object({ "idempotency-key": Label.optional() }),
    body: SendMessage,
    takesFiles: true,
    reply: Run,
    statuses: [202, 200],
    handle: async (call) =>
      started(call, { ...call.body, name: call.body.name ?? (await lastNameIn(call)), thread: call.id }),
  }),
  route.post("/v1/threads/{id}/post", {
    ...asStaff,
    name: "postAsStaff",
    summary: "Write in a thread as staff. No turn begins.",
    headers: z.object({ "idempotency-key": Label.optional() }),
    body: StaffMessage,
    handle: (call) => act(call, (thread, by) => thread.post(call.body.text, { by, id: idOf(call) })),
  }),
  route.post("/v1/threads/{id}/take-over", {
    ...asStaff,
    name: "takeOverThread",
    summary: "Take a thread over. No model answers until it is handed back.",
    handle: (call) => act(call, (thread, by) => thread.takeOver({ by })),
  }),
  route.post("/v1/threads/{id}/hand-back", {
    ...asStaff,
    name: "handBackThread",
    summary: "Hand a thread back, so that a model answers its next message.",
    handle: (call) => act(call, (thread, by) => thread.handBack({ by })),
  }),
];

async function change(call: Call<unknown, api.NewThread>, id: string): Promise<api.Thread> {
  await call.hub.services.store.threads.change(call.caller.tenant, id, call.body);
  return viewFor(call, await readableThread(call, id));
}

async function viewFor(call: Call, thread: StoredThread): Promise<api.Thread> {
  return { ...threadView(thread), isStaff: await isStaff(call, thread) };
}

async function listMessages(call: Call<z.infer<typeof MessagesQuery>>): Promise<api.MessageList> {
  const { id } = await readableThread(call, call.id);
  const { after, before, limit } = call.query;
  const latest = call.query.latest === "true" || before !== undefined;
  const found = await call.hub.app
    .thread(id, { tenant: call.caller.tenant })
    .messages({ after, before, latest, limit: limit + 1, language: languageOf(call.http) });
  const { items, next } = pageOf(latest ? found.toReversed() : found, limit, ({ seq }) => String(seq));
  return latest
    ? { messages: items.toReversed(), next: null, previous: next }
    : { messages: items, next, previous: null };
}

/** Someone else's thread looks like one that has had no request. */
async function lastNameIn({ hub, caller, id }: Call): Promise<string> {
  const thread = await hub.services.store.threads.find(caller.tenant, id);
  if (thread?.name && readsRunsOf(caller, thread)) return thread.name;
  throw new Refusal("bad-input", 'The first message in a thread needs the "name" of what is to answer it.');
}

async function act(call: Call, work: (thread: Handle, by: string) => Promise<void>): Promise<api.Thread> {
  const { hub, caller, id } = call;
  if (!(await isStaff(call, await readableThread(call, id))))
    throw new Refusal("forbidden", `The thread "${id}" is your own, or is for other staff.`);
  await work(hub.app.thread(id, { tenant: caller.tenant }), caller.user);
  return viewFor(call, await readableThread(call, id));
}
