/** What Convoke makes of the replies of remote agents, hubs and webhooks. */
import { remote, tool } from "convoke";
import { describe, expect, it, vi } from "vitest";
import { signedHeaders } from "../../src/remote/signature.js";
import { servicesOf } from "../../src/runtime/app/app.js";
import { askHub, insist } from "../../src/worker/hub-client.js";
import { SECRET, scriptedWorker, serve } from "../remote/support.js";
import { runOnce } from "../support/apps.js";
import { startPeer, startServer } from "../support/server.js";
import { a2aCard, a2aReply, bodyOf } from "./entrances.js";

const LONG = "1234567890123456789";
const withBareId = (value) => JSON.stringify(value).replaceAll('"LONG"', LONG);

describe("a long id keeps every digit", () => {
  const order = { id: "LONG" };
  const peer = (reply) =>
    startPeer(async (request, response) => {
      const text = withBareId(reply(await bodyOf(request), `http://${request.headers.host}`));
      response.writeHead(200, { "content-type": "application/json" }).end(text);
    });
  const outputOf = async (place) =>
    (await runOnce(remote({ name: "far", effect: "read", ...place }))).outcome.output;

  it("from a remote agent", async () => {
    const url = await peer(({ task_id }) => ({ task_id, status: "done", output: order }));
    expect(await outputOf({ url, secret: SECRET })).toEqual({ id: LONG });
  });

  it("from an A2A agent", async () => {
    const a2a = await peer((body, url) => (body.method ? a2aReply(body, { data: order }) : a2aCard(url)));
    expect(await outputOf({ a2a })).toEqual({ id: LONG });
  });

  it("from a worker's hub", async () => {
    expect(await askHub({ url: await peer(() => order), token: "t" })).toEqual({ id: LONG });
  });

  it("in a task that a worker is sent", async () => {
    const recorder = await scriptedWorker(() => ({ status: "done", output: null }));
    await outputOf({ url: recorder.url, secret: SECRET });
    const { headers: _, ...task } = await recorder.got("task");
    const { url } = await serve(tool({ name: "far", effect: "read", run: ({ id }) => `Order ${id}` }));
    const body = withBareId({ ...task, input: order });
    const reply = await fetch(url, {
      method: "POST",
      body,
      headers: signedHeaders(SECRET, "m", body, Date.now()),
    });
    expect((await reply.json()).output).toBe(`Order ${LONG}`);
  });
});

describe("Retry-After", () => {
  const HOUR_MS = 3_600_000;

  it("puts off a webhook's next try", async () => {
    const url = await startPeer((_, response) => response.writeHead(429, { "retry-after": "3600" }).end());
    const ping = tool({ name: "ping", effect: "read", run: () => 1 });
    const { app } = await startServer({ runs: [ping], server: { webhooks: [{ url, secret: SECRET }] } });
    const due = servicesOf(app)
      .store.db.selectFrom("notices")
      .selectAll()
      .where("due_at", ">=", Date.now() + HOUR_MS);
    await app.start(ping, {});
    expect(await vi.waitUntil(() => due.executeTakeFirst(), 30_000)).toMatchObject({ tries: 1 });
  });

  it("ends a worker's tries where it reaches past the deadline", async () => {
    let tries = 0;
    const url = await startPeer((_, response) =>
      response.writeHead(++tries > 1 ? 200 : 503, { "retry-after": "3600" }).end(),
    );
    const asking = insist({ url, token: "t" }, Date.now() + HOUR_MS / 2, new AbortController().signal);
    await expect(asking).rejects.toMatchObject({ httpStatus: 503, retryAfterMs: HOUR_MS });
  });
});
