import { z } from "@hono/zod-openapi";
import type * as api from "../api.js";
import { readable, readOptionsFor } from "../auth/access.js";
import { READERS } from "../auth/auth.js";
import { checked, type Route, route } from "../http/route.js";
import { eventStream } from "../http/sse.js";
import { Failure, Flag, Run, Seq, Time, Usage } from "../schemas.js";

const Task = z
  .object({
    path: z.string(),
    parent: z.string().optional(),
    id: z.string(),
    kind: z.string(),
    name: z.string(),
    status: z.enum(["queued", "running", "waiting", "done", "failed", "skipped", "cancelled"]),
    attempts: z.number(),
    startedAt: Time,
    ms: z.number().optional(),
    usage: Usage,
    input: z.unknown().optional(),
    output: z.unknown().optional(),
    summary: z.string().optional(),
    confidence: z.number().optional(),
    error: Failure.optional(),
  })
  .openapi("Task");

const Plan = z.object({
  path: z.string(),
  source: z.string(),
  plan: z.unknown(),
  repairs: z.array(z.string()),
});

const Commit = z.object({
  seq: z.number(),
  at: Time,
  events: z.array(z.object({ type: z.string(), path: z.string().optional() })),
});

export const traceRoutes: readonly Route[] = [
  route.get("/v1/runs/{id}/events", {
    name: "watchRun",
    summary: "Stream the run so far, then each change, and last its outcome.",
    roles: READERS,
    query: z.strictObject({
      after: Seq.optional().describe("Resume after this event id."),
      follow: Flag.optional().describe("Stay open while the run waits or is blocked."),
    }),
    headers: z.object({ "last-event-id": Seq.optional() }),
    reply: "text/event-stream",
    async handle(call) {
      const { run } = await readable(call, call.id);
      const lastSeen = call.http.req.header("last-event-id");
      const after = lastSeen ? checked("The Last-Event-ID", Seq, lastSeen) : call.query.after;
      const follow = call.query.follow === "true";
      return eventStream(call, {
        async *frames(signal) {
          for await (const update of run.watch({ after, follow, signal, ...readOptionsFor(call) })) {
            yield { event: update.type, id: update.seq, data: update };
          }
        },
        recheck: (now) => readable(now, call.id),
      });
    },
  }),
  route.get("/v1/runs/{id}/trace", {
    name: "getTrace",
    summary: "Read a run's plans and tasks, now or at an earlier point of its journal.",
    roles: READERS,
    query: z.strictObject({ at: Seq.min(1).optional().describe("A `seq` from the run's history.") }),
    reply: Run.extend({ seq: z.number(), plans: z.array(Plan), tasks: z.array(Task) }).openapi("Trace"),
    handle: async (call): Promise<api.Trace> =>
      (await readable(call, call.id)).run.trace({ at: call.query.at, ...readOptionsFor(call) }),
  }),
  route.get("/v1/runs/{id}/history", {
    name: "getHistory",
    summary: "List the commits of a run's journal.",
    roles: READERS,
    reply: z.object({ commits: z.array(Commit) }),
    handle: async (call): Promise<api.RunHistory> => ({
      commits: await (await readable(call, call.id)).run.history(),
    }),
  }),
  route.get("/v1/runs/{id}/prompt", {
    name: "getPrompt",
    summary: "Read what one model call was sent, or why that cannot be rebuilt, and its reply.",
    // A prompt holds an agent's instructions, which are not the requester's to read.
    roles: ["viewer"],
    query: z.strictObject({ path: z.string().min(1).describe("The path of a model task.") }),
    reply: z.union([
      z.object({
        system: z.string(),
        messages: z.array(z.unknown()),
        tools: z.array(z.unknown()),
        reply: z.unknown().optional(),
      }),
      z.object({
        unavailable: z.enum(["unsent", "changed", "kept"]),
        reason: z.string(),
        reply: z.unknown().optional(),
      }),
    ]),
    handle: async (call): Promise<api.Prompt> => (await readable(call, call.id)).run.prompt(call.query.path),
  }),
];
