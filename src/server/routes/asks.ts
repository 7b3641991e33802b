import { z } from "@hono/zod-openapi";
import { isTakeoverId } from "../../conversation/staff.js";
import { ConvokeError } from "../../core/errors.js";
import { boundOf } from "../../core/kinds/tool/spec.js";
import { runKeyOfAsk } from "../../core/policy/asks.js";
import { say } from "../../core/words/say.js";
import { findAsk } from "../../runtime/app/decisions.js";
import type { Decider } from "../../runtime/app/options.js";
import type { Run as RunHandle } from "../../runtime/app/run.js";
import { shownAsk } from "../../views/requester.js";
import type { Ask as AskView } from "../../views/types.js";
import type * as api from "../api.js";
import { barrier, findReadable, readerFor } from "../auth/access.js";
import { has, namesOf, READERS } from "../auth/auth.js";
import { runView, thenWait, WaitQuery } from "../background/outcomes.js";
import { notFound, Refusal } from "../http/errors.js";
import { languageOf } from "../http/language.js";
import { type Call, type Route, route } from "../http/route.js";
import { Answer, Approve, AsksQuery, Flag, InboxAsk, Next, pageOf, Reject, Run } from "../schemas.js";

const AskQuery = z.strictObject({
  edit: Flag.optional().describe("Adds what an approval's edited arguments must fit."),
});

const decision = {
  roles: ["approver", "requester"],
  query: WaitQuery,
  reply: z.union([Run, z.object({ id: Run.shape.id, status: Run.shape.status })]),
} as const;

export const askRoutes: readonly Route[] = [
  route.get("/v1/asks", {
    name: "listAsks",
    summary: "List open asks, oldest first.",
    roles: READERS,
    query: AsksQuery,
    reply: z.object({ asks: z.array(InboxAsk), next: Next }),
    handle: listAsks,
  }),
  route.get("/v1/asks/{id}", {
    name: "getAsk",
    summary: "Read an open ask.",
    roles: READERS,
    query: AskQuery,
    reply: InboxAsk,
    handle: getAsk,
  }),
  route.post("/v1/asks/{id}/approve", {
    ...decision,
    name: "approveAsk",
    summary: "Approve, as asked or with edited arguments.",
    body: Approve,
    handle: (call) => decide(call, (decider) => call.hub.app.approve(call.id, { ...call.body, ...decider })),
  }),
  route.post("/v1/asks/{id}/reject", {
    ...decision,
    name: "rejectAsk",
    summary: "Reject, with a reason that the agent is told.",
    body: Reject,
    handle: (call) =>
      decide(call, (decider, ask) =>
        call.hub.app.reject(call.id, { reason: reasonFor(call, ask), ...decider }),
      ),
  }),
  route.post("/v1/asks/{id}/answer", {
    ...decision,
    name: "answerAsk",
    summary: "Answer with a value that fits the ask's schema.",
    body: Answer,
    handle: (call) => decide(call, (decider) => call.hub.app.answer(call.id, { ...call.body, ...decider })),
  }),
];

async function listAsks(call: Call<z.infer<typeof AsksQuery>>): Promise<api.AskList> {
  const { hub, caller, query } = call;
  const { tenant, user } = caller;
  const seesAll = has(caller, "viewer") && query.mine !== "true";
  const whose =
    seesAll || caller.groups.includes("*")
      ? undefined
      : { to: [...namesOf(caller), ...(has(caller, "approver") ? [null] : [])], orRequester: user };
  const limit = query.limit + 1;
  const filter = { tenant, run: query.run, ...whose, limit, language: languageOf(call.http) };
  const shown: api.InboxAsk[] = [];
  // The store narrows by addressee. Who may decide is settled in one place, so some rows may yet be dropped.
  for (let { after } = query; shown.length < limit; ) {
    const found = await hub.services.store.lists.asks({ ...filter, after });
    for (const ask of found) {
      if (!barrier(caller, ask) || seesAll || (ask.requester === user && query.mine !== "true"))
        shown.push(inboxAsk(call, ask));
    }
    if (found.length < limit) break;
    after = found.at(-1)?.id;
  }
  const { items, next } = pageOf(shown, query.limit, ({ id }) => id);
  return { asks: items, next };
}

function inboxAsk({ caller, http }: Call, ask: AskView): api.InboxAsk {
  const reader = readerFor(caller);
  return {
    ...(reader ? shownAsk({ ...reader, language: languageOf(http) }, ask) : ask),
    barred: barrier(caller, ask),
  };
}

async function getAsk(call: Call<z.infer<typeof AskQuery>>): Promise<api.InboxAsk> {
  const ask = await visibleAsk(call);
  if (call.query.edit !== "true" || ask.kind !== "approval" || ask.barred) return ask;
  // The edit is checked against the spec that the run pinned, which today's contract may not match.
  const { task } = await findAsk(call.hub.services, call.caller.tenant, call.id);
  return { ...ask, edit: { schema: task.spec.input, bound: boundOf(task) } };
}

async function visibleAsk(call: Call): Promise<api.InboxAsk> {
  const { hub, caller, id } = call;
  const { tenant } = caller;
  if (isTakeoverId(id)) return visibleTakeover(call);
  const run = await hub.services.store.journal.find({ key: runKeyOfAsk(id) });
  if (run?.tenant !== tenant) throw notFound("ask", id);
  call.http.set("run", run.id);
  const ask = await hub.app
    .ask(id, { tenant, language: languageOf(call.http) })
    .catch(async (error: unknown) => {
      if (!(error instanceof ConvokeError) || error.code === "store") throw error;
      if (error.code !== "conflict") throw notFound("ask", id);
      // An approver whose page is stale is told who was quicker. A requester is not told who decided.
      if (has(caller, "approver") || has(caller, "viewer")) throw error;
      const closed = new Refusal("conflict", { code: "ask-closed", id });
      throw (await findReadable(call, run.id)) ? closed : notFound("ask", id);
    });
  if (barrier(caller, ask) && !(await findReadable(call, run.id))) throw notFound("ask", id);
  return inboxAsk(call, ask);
}

/** It belongs to no run, and is gone once its thread has been handed back. */
async function visibleTakeover(call: Call): Promise<api.InboxAsk> {
  const { hub, caller, id } = call;
  const language = languageOf(call.http);
  const [entry] = await hub.services.store.lists.asks({ tenant: caller.tenant, id, language, limit: 1 });
  if (entry && (has(caller, "viewer") || !barrier(caller, entry))) return inboxAsk(call, entry);
  throw notFound("ask", id);
}

function reasonFor({ body, http }: Call<unknown, api.Reject>, { kind }: AskView): string {
  if (body.reason !== undefined) return body.reason;
  if (kind === "confirm") return say({ code: "said-no" }, languageOf(http));
  throw new Refusal("bad-input", 'The body needs a "reason", which the agent is told.');
}

export async function decide(
  call: Call<z.infer<typeof WaitQuery>>,
  record: (decider: Decider, ask: AskView) => Promise<RunHandle>,
): Promise<api.Decided> {
  const ask = await visibleAsk(call);
  const { barred, to = "" } = ask;
  if (barred) {
    throw new Refusal(
      "forbidden",
      barred === "not-approver" ? { code: "needs-role", role: "approver" } : { code: barred, to },
    );
  }
  const run = await thenWait(call, () => record({ tenant: call.caller.tenant, by: call.caller.user }, ask));
  if (await findReadable(call, run.id)) return runView(call, run);
  return { id: run.id, status: (await run.summary()).status };
}
