import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { onTestFinished, vi } from "vitest";
import { serveWorker } from "../../src/worker/index.js";
import { client, startPeer, startServer } from "../support/server.js";

export const SECRET = `whsec_${Buffer.alloc(32, 7).toString("base64")}`;
export const HEARTBEAT_MS = 60_000;

/** Where the url is left as it is, nothing is ever sent to it. */
export function registration(name: string, contract = {}, more = {}) {
  return {
    ...{ replica: "r1", url: "http://127.0.0.1:9/", secret: SECRET, heartbeat_ms: HEARTBEAT_MS, ...more },
    contract: { name, description: "Helps.", tags: ["helper"], ...contract },
  };
}

/** A server that workers on loopback may join and call back. */
export async function startHub(config = {}) {
  const hub = { workers: ["http://127.0.0.1:*"], url: undefined };
  const server = await startServer({ hub, ...config });
  // The port is known only now.
  hub.url = server.url;
  const admin = await server.as("admin", "admin", { scopes: ["*"] });
  const builder = await server.as("builder", "agent");
  return {
    ...server,
    admin,
    builder,
    agent: async (name) => (await admin.get("/v1/agents")).body.agents.find((one) => one.name === name),
    /** Serves a runnable with the real worker, registered here. */
    join: (runnable, options = {}) => serve(runnable, { hub: server.url, key: builder.key, ...options }),
  };
}

export async function serve(runnable, options = {}) {
  const worker = await serveWorker(runnable, { secret: SECRET, onError: () => {}, ...options });
  onTestFinished(() => worker.close({ grace: 1 }));
  return worker;
}

/**
 * A worker whose answers the test writes, so that it can break the protocol. Signatures are checked by
 * the Standard Webhooks library. `answer` gives the reply's fields, or nothing if it uses the response itself.
 */
export async function scriptedWorker(answer) {
  const messages = [];
  const url = await startPeer(async (request, response) => {
    const message = new Webhook(SECRET).verify(await text(request), request.headers);
    messages.push({ ...message, headers: request.headers });
    const reply = message.kind === "cancel" ? { status: "cancelled" } : await answer(message, response);
    if (reply) response.end(JSON.stringify({ task_id: message.task_id, ...reply }));
  });
  const of = (kind) => messages.filter((message) => message.kind === kind);
  return {
    url,
    of,
    /** Waits for its nth message of a kind. */
    got: (kind, nth = 1) => until(() => of(kind)[nth - 1]),
  };
}

export function until(check) {
  return vi.waitUntil(check, { timeout: 40_000, interval: 25 });
}

export function callBack({ task_id, callback }, result, token = callback.token) {
  return client(callback.url, token).post("", { task_id, ...result });
}

/** Waits through callbacks, for the run to end or to ask something. */
export async function ending(run) {
  for await (const { outcome } of run.watch({ follow: true })) {
    if (outcome && (outcome.status !== "waiting" || outcome.asks.length > 0)) return outcome;
  }
}
