import { z } from "@hono/zod-openapi";
import type * as api from "../api.js";
import {
  authorityOf,
  findReadable,
  type Reached,
  readable,
  readableThread,
  readsRunsOf,
  steerable,
} from "../auth/access.js";
import { has, READERS } from "../auth/auth.js";
import { runView, thenWait, WaitQuery } from "../background/outcomes.js";
import { notFound, Refusal } from "../http/errors.js";
import { type Call, type Route, route } from "../http/route.js";
import {
  Label,
  Next,
  pageOf,
  Run,
  RunsQuery,
  SendSignal,
  StartRun,
  Status,
  Time,
  Usage,
} from "../schemas.js";
import { startFor } from "../start.js";

const Summary = z
  .object({
    id: z.string(),
    name: z.string(),
    status: Status,
    request: z.string().describe("The start of its input."),
    requester: z.string().optional(),
    thread: z.string().optional(),
    stopped: z.object({ why: z.enum(["withdrawn", "replaced", "staff"]) }).optional(),
    startedAt: Time,
    updatedAt: Time,
    usage: Usage,
  })
  .openapi("RunSummary");

export const runRoutes: readonly Route[] = [
  route.post("/v1/runs", {
    name: "startRun",
    summary: "Start a run. The same id or Idempotency-Key gives the same run.",
    roles: ["requester"],
    query: WaitQuery,
    headers: z.object({ "idempotency-key": Label.optional() }),
    body: StartRun,
    takesFiles: true,
    reply: Run,
    statuses: [202, 200],
    handle: (call) => started(call, call.body),
  }),
  route.get("/v1/runs", {
    name: "listRuns",
    summary: "List runs, newest first.",
    roles: READERS,
    query: RunsQuery,
    reply: z.object({ runs: z.array(Summary), next: Next }),
    async handle(call): Promise<api.RunList> {
      const { hub, caller, query } = call;
      const { thread, after, limit } = query;
      let { requester } = query;
      if (!has(caller, "viewer")) {
        if (thread !== undefined) {
          if (!readsRunsOf(caller, await readableThread(call, thread))) throw notFound("thread", thread);
        } else if ((requester ?? caller.user) !== caller.user) return { runs: [], next: null };
        else requester = caller.user;
      }
      // A cursor is a run's id, so someone else's must look like one that does not exist.
      if (after !== undefined && !(await findReadable(call, after))) {
        throw new Refusal(
          "bad-input",
          'The query\'s "after" is not the "next" of a page. Begin again without it.',
        );
      }
      const search = query.search || undefined;
      const found = await hub.services.store.lists.runs({
        ...query,
        tenant: caller.tenant,
        requester,
        delegated: has(caller, "viewer") ? undefined : 0,
        search,
        limit: limit + 1,
      });
      const { items, next } = pageOf(found, limit, ({ id }) => id);
      return { runs: items, next };
    },
  }),
  route.get("/v1/runs/{id}", {
    name: "getRun",
    summary: "Read a run's outcome, or how it stands.",
    roles: READERS,
    query: WaitQuery,
    reply: Run,
    handle: async (call) =>
      runView(call, await thenWait(call, async () => (await readable(call, call.id)).run)),
  }),
  route.post("/v1/runs/{id}/cancel", {
    name: "cancelRun",
    summary: "Cancel a run. Cancelling twice is harmless.",
    roles: ["requester"],
    reply: Run,
    handle: (call) => steer(call, (run) => run.cancel({ by: call.caller.user })),
  }),
  route.post("/v1/runs/{id}/retry", {
    name: "retryRun",
    summary:
      "Continue a failed run from the tasks that failed. One that was rejected, or is blocked, takes an admin.",
    roles: ["requester"],
    reply: Run,
    handle: (call) => steer(call, (run) => run.retry({ from: authorityOf(call.caller) })),
  }),
  route.post("/v1/runs/{id}/signals", {
    name: "signalRun",
    summary:
      "Deliver a signal. A requester may send only one whose wait allows it. One that comes early is kept.",
    roles: ["requester"],
    body: SendSignal,
    reply: Run,
    async handle(call) {
      const sender = { by: call.caller.user, from: authorityOf(call.caller) };
      return steer(call, (run) => run.signal(call.body.name, call.body.value, sender));
    },
  }),
];

/** The answer to a start: 202 while the run is moving, and otherwise 200. */
export async function started(
  call: Call<z.infer<typeof WaitQuery>>,
  request: api.StartRun,
): Promise<api.RunView> {
  const view = await runView(call, await thenWait(call, () => startFor(call, request)));
  if (view.status !== "running") call.http.status(200);
  return view;
}

async function steer(call: Call, act: (run: Reached["run"]) => Promise<unknown>): Promise<api.RunView> {
  const { run } = await steerable(call, call.id);
  await act(run);
  return runView(call, run);
}
