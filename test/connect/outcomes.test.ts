/** What becomes of a `once` write after each kind of answer, by every way of calling another service. */
import { httpTool, mcpTools, remote } from "convoke";
import { describe, expect, it, vi } from "vitest";
import { servicesOf } from "../../src/runtime/app/app.js";
import { a2aCard, bodyOf, mcpReply } from "../http/entrances.js";
import { SECRET } from "../remote/support.js";
import { openApp, runOnce } from "../support/apps.js";
import { startPeer } from "../support/server.js";

const JSON_TYPE = { "content-type": "application/json" };

/** A peer that goes through its protocol's greetings, and gives the call itself to `answer`. */
function peerOf(isCall, greet, answer) {
  return startPeer(async (request, response) => {
    const body = await bodyOf(request);
    if (isCall(body)) return answer(response, body);
    const reply = greet(body, `http://${request.headers.host}`);
    response.writeHead(reply ? 200 : 202, JSON_TYPE).end(JSON.stringify(reply));
  });
}

const SERVICES = {
  "an HTTP tool": async (answer, options) =>
    httpTool({ name: "pay", method: "POST", url: `${await peerOf(() => true, null, answer)}/`, ...options }),
  "an MCP tool": async (answer, options) => {
    const url = await peerOf(
      ({ method }) => method === "tools/call",
      (body) => mcpReply(body),
      answer,
    );
    return (await mcpTools({ far: { url, tools: { hi: options } } })).far_hi;
  },
  "a remote agent": async (answer, options) => {
    const url = await peerOf(
      ({ kind }) => kind === "task",
      () => ({}),
      answer,
    );
    return remote({ name: "pay", url, secret: SECRET, ...options });
  },
  "an A2A agent": async (answer, options) => {
    const a2a = await peerOf(
      ({ method }) => method,
      (_, url) => a2aCard(url),
      answer,
    );
    return remote({ name: "pay", a2a, ...options });
  },
};

async function fateOf(service, answer) {
  const { outcome } = await runOnce(await SERVICES[service](answer, { retries: 0 }), {});
  return outcome.asks[0]?.kind ?? outcome.status;
}

/** The wait before the next attempt, as the journal has it. */
async function waitAfter(service, status, headers, effect) {
  const pay = await SERVICES[service]((response) => response.writeHead(status, headers).end(), { effect });
  const app = await openApp({ runs: [pay] });
  const events = [];
  servicesOf(app).feed.observe((_, more) => events.push(...more));
  await app.start(pay, {});
  return (await vi.waitUntil(() => events.find(({ type }) => type === "attempt.failed"), 30_000))
    .retryAfterMs;
}

describe.each(Object.keys(SERVICES))("a write by %s", (service) => {
  it.each([400, 401, 403, 404, 413, 422])("fails, and asks nobody, on a %i", async (status) => {
    expect(await fateOf(service, (response) => response.writeHead(status).end("No."))).toBe("failed");
  });

  it("fails on a rejection whose body is cut off", async () => {
    const cut = (response) => response.writeHead(422).write("No", () => response.socket.end());
    expect(await fateOf(service, cut)).toBe("failed");
  });

  it.each([303, 408, 500, 504])("is in doubt after a %i", async (status) => {
    expect(await fateOf(service, (response) => response.writeHead(status).end())).toBe("outcome-unknown");
  });

  it.each([
    ["before the reply", (response) => response.socket.end()],
    [
      "within the reply",
      (response) => response.writeHead(200, JSON_TYPE).write("{", () => response.socket.end()),
    ],
  ])("is in doubt when the connection is lost %s", async (_, cut) => {
    expect(await fateOf(service, cut)).toBe("outcome-unknown");
  });

  it.each([
    [429, "Sun, 06 Nov 1994 08:50:07 GMT", "once", 30_000],
    [429, "99999999", "once", 3_600_000],
    [429, "soon", "once", 1000],
    [503, "20", "idempotent", 20_000],
  ])("after a %i, heeds the Retry-After %j", async (status, after, effect, ms) => {
    const headers = { "retry-after": after, date: "Sun, 06 Nov 1994 08:49:37 GMT" };
    expect(await waitAfter(service, status, headers, effect)).toBe(ms);
  });
});

const rpc =
  (fields) =>
  (response, { id }) =>
    response.writeHead(200, JSON_TYPE).end(JSON.stringify({ jsonrpc: "2.0", id, ...fields }));

describe.each(["an MCP tool", "an A2A agent"])("a JSON-RPC error from %s", (service) => {
  it.each([
    [-32700, "failed"],
    [-32600, "failed"],
    [-32601, "failed"],
    [-32602, "failed"],
    [-32603, "outcome-unknown"],
    [-32000, "outcome-unknown"],
  ])("with the code %i leaves a write %s", async (code, fate) => {
    expect(await fateOf(service, rpc({ error: { code, message: "No." } }))).toBe(fate);
  });
});

it("an MCP write whose stream ends with no reply is in doubt at once, and not at its timeout", async () => {
  const ended = (response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).end(": wait\n\n");
  const { outcome } = await runOnce(await SERVICES["an MCP tool"](ended, { timeout: "1h" }), {});
  expect(outcome.asks).toMatchObject([
    { kind: "outcome-unknown", message: expect.stringContaining("cut off") },
  ]);
});

it("an HTTP tool's 401 still renews its account's token", async () => {
  const answer = (response) =>
    response.writeHead(response.req.headers.authorization === "Bearer t2" ? 200 : 401).end();
  let issued = 0;
  const accounts = { shop: { credential: () => `t${++issued}`, grants: () => [] } };
  const pay = await SERVICES["an HTTP tool"](answer, { account: "shop", retries: 0 });
  expect((await runOnce(pay, {}, { accounts })).outcome.status).toBe("done");
});
