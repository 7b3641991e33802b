import { z } from "@hono/zod-openapi";
import { readable, readOptionsFor } from "../auth/access.js";
import { READERS } from "../auth/auth.js";
import { checked, type Route, route } from "../http/route.js";
import { eventStream } from "../http/sse.js";
import { Flag, Seq } from "../schemas.js";

export const eventRoutes: readonly Route[] = [
  route({
    method: "get",
    path: "/v1/runs/{id}/events",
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
];
