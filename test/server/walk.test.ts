import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, it } from "vitest";
import { registration } from "../remote/support.js";
import { client } from "../support/server.js";
import { startDesk } from "./desk.js";

/** Everything that a request names belongs to the tenant "acme" and to its requester "owner". */
const CALLERS = {
  nobody: () => undefined,
  viewer: (as) => as("viewer", "viewer"),
  owner: (as) => as("owner", "requester"),
  requester: (as) => as("requester", "requester"),
  approver: (as) => as("approver", "approver"),
  admin: (as) => as("admin", "admin"),
  monitor: (as) => as("monitor", "monitor"),
  foreign: (as) => as("owner", "admin", { tenant: "other", scopes: ["*"], groups: ["*"] }),
};

// Each operation: what to send, and the status for each of the callers, in their order above.
const ANY = [401, 200, 200, 200, 200, 200, 200, 200];
const LIST = [401, 200, 200, 200, 200, 200, 403, 200];
const READ = [401, 200, 200, 404, 404, 200, 403, 404];
const HEAR = [401, 200, 200, 404, 200, 200, 403, 404];
const STAFF = [401, 403, 403, 403, 200, 200, 403, 404];
const REPORT = [401, 200, 403, 403, 403, 200, 403, 200];
const STEER = [401, 403, 200, 404, 403, 200, 403, 404];
const DECIDE = [401, 403, 403, 404, 200, 200, 403, 404];
const OWN = [401, 403, 403, 403, 403, 200, 403, 404];
const START = [401, 403, 200, 200, 403, 200, 403, 200];
const NO_FACT = [401, 403, 404, 403, 403, 404, 403, 404];
const TOKEN = Array(8).fill(401);
const MCP = { "content-type": "application/json", accept: "application/json, text/event-stream" };
const WALK = {
  "get /healthz": [{}, [200, 200, 200, 200, 200, 200, 200, 200]],
  "get /readyz": [{}, ANY],
  "get /openapi.json": [{}, ANY],
  "get /metrics": [{}, [401, 200, 403, 403, 403, 200, 200, 200]],
  "get /v1/me": [{}, ANY],
  "post /v1/runs": [{ query: "?wait=30", body: { name: "echo" } }, [401, 403, 200, 200, 403, 200, 403, 200]],
  "get /v1/runs": [{}, LIST],
  "get /v1/runs/{id}": [{ on: "run" }, READ],
  "get /v1/runs/{id}/events": [{ on: "run" }, READ],
  "get /v1/runs/{id}/trace": [{ on: "run" }, READ],
  "get /v1/runs/{id}/history": [{ on: "run" }, READ],
  "get /v1/runs/{id}/prompt": [
    { on: "run", query: "?path=writer/turn-1" },
    [401, 200, 403, 403, 403, 200, 403, 404],
  ],
  "post /v1/runs/{id}/cancel": [{ on: "waiting" }, STEER],
  "post /v1/runs/{id}/retry": [{ on: "failed" }, STEER],
  "post /v1/runs/{id}/signals": [{ on: "waiting", body: { name: "arrived" } }, STEER],
  "post /v1/runs/{id}/feedback": [
    { on: "run", body: { rating: "good" } },
    [401, 201, 201, 404, 404, 201, 403, 404],
  ],
  "get /v1/runs/{id}/feedback": [{ on: "run" }, READ],
  "post /v1/runs/{id}/routing": [
    { on: "routed", body: { member: "writer" } },
    [401, 403, 403, 403, 404, 200, 403, 404],
  ],
  "get /v1/feedback": [{}, REPORT],
  "get /v1/asks": [{}, LIST],
  "get /v1/asks/{id}": [{ on: "approval" }, [401, 200, 200, 404, 200, 200, 403, 404]],
  "post /v1/asks/{id}/approve": [{ on: "approval" }, DECIDE],
  "post /v1/asks/{id}/reject": [{ on: "approval", body: { reason: "No." } }, DECIDE],
  "post /v1/asks/{id}/answer": [
    { on: "question", body: { value: "A" } },
    [401, 403, 200, 404, 404, 403, 403, 404],
  ],
  "post /v1/threads": [{}, [401, 403, 201, 201, 403, 201, 403, 201]],
  "get /v1/threads": [{}, LIST],
  "get /v1/threads/{id}": [{ on: "thread" }, HEAR],
  "get /v1/threads/{id}/messages": [{ on: "talk", query: "?latest=true" }, HEAR],
  // In another tenant the id is free, so the message begins a thread there.
  "post /v1/threads/{id}/messages": [
    { on: "thread", query: "?wait=30", body: { name: "echo" } },
    [401, 403, 200, 409, 403, 200, 403, 200],
  ],
  "post /v1/threads/{id}/post": [{ on: "talk", body: { text: "Hello." } }, STAFF],
  "post /v1/threads/{id}/take-over": [{ on: "talk" }, STAFF],
  "post /v1/threads/{id}/hand-back": [{ on: "talk" }, STAFF],
  "patch /v1/threads/{id}": [{ on: "thread", body: { title: "New" } }, STEER],
  "get /v1/memory": [{ query: "?requester=owner" }, [401, 200, 200, 403, 403, 200, 403, 200]],
  "get /v1/memory/search": [
    { query: "?requester=owner&query=acme" },
    [401, 200, 200, 403, 403, 200, 403, 200],
  ],
  "delete /v1/memory": [{ query: "?requester=owner" }, [401, 403, 200, 403, 403, 200, 403, 200]],
  "patch /v1/memory/facts/{id}": [{ on: "name", query: "?requester=owner", body: { text: "New" } }, NO_FACT],
  "delete /v1/memory/facts/{id}": [{ on: "name", query: "?requester=owner" }, NO_FACT],
  "get /v1/agents": [{}, LIST],
  "post /v1/agents": [{ body: registration("joiner") }, [401, 403, 403, 403, 403, 201, 403, 201]],
  "post /v1/agents/{id}/heartbeat": [{ on: "agent", body: { replica: "r1" } }, OWN],
  "post /v1/agents/{id}/drain": [{ on: "agent" }, OWN],
  "delete /v1/agents/{id}": [{ on: "agent" }, OWN],
  "post /v1/tasks/{id}/result": [{ on: "agent" }, TOKEN],
  "post /v1/tasks/{id}/runs": [{ on: "agent" }, TOKEN],
  "get /v1/models": [{}, LIST],
  "get /v1/models/{id}": [{ on: "name" }, LIST],
  "post /v1/chat/completions": [
    { body: { model: "echo", messages: [{ role: "user", content: "Hi" }] } },
    START,
  ],
  "post /mcp": [{ body: { jsonrpc: "2.0", id: 1, method: "tools/list" }, headers: MCP }, START],
  "get /mcp": [{}, START.map((status) => (status === 200 ? 405 : status))],
  "delete /mcp": [{}, START.map((status) => (status === 200 ? 405 : status))],
  "post /a2a/{id}": [{ on: "name" }, START],
  "get /a2a/{id}/.well-known/agent-card.json": [{ on: "name" }, LIST],
  "get /.well-known/agent-card.json": [{}, LIST],
  "get /v1/overview": [{}, REPORT],
  "get /v1/cost": [{ query: "?by=run" }, REPORT],
  "get /v1/templates": [{}, REPORT],
  "get /v1/templates/{id}/flow": [{ on: "template" }, [401, 200, 403, 403, 403, 200, 403, 404]],
  "post /v1/templates/{id}/accept": [{ on: "template" }, OWN],
  "post /v1/templates/{id}/drop": [{ on: "template" }, OWN],
  "get /v1/records": [{}, REPORT],
  "post /v1/learning/reset": [{ body: { what: "all" } }, [401, 403, 403, 403, 403, 200, 403, 200]],
  "post /v1/keys": [{ body: { user: "u", roles: ["viewer"] } }, [401, 403, 403, 403, 403, 201, 403, 201]],
  "get /v1/keys": [{}, [401, 403, 403, 403, 403, 200, 403, 200]],
  "delete /v1/keys/{id}": [{ on: "key" }, [401, 403, 403, 403, 403, 200, 403, 404]],
};

const SECRET = "acme-only";

async function setUp() {
  const desk = await startDesk({ hub: { workers: ["http://127.0.0.1:*"] } });
  const builder = await desk.as("builder", "agent");
  const owner = await desk.as("owner", "requester");
  const run = (name, input = SECRET) => owner.run(name, input, { id: `${SECRET}-${crypto.randomUUID()}` });
  const targets = {
    name: async () => "echo",
    run: async () => (await run("writer")).id,
    routed: async () => (await run("front")).id,
    waiting: async () => (await run("parcel", {})).id,
    failed: async () => (await run("broken")).id,
    approval: async () => (await run("pay", { cents: 5 })).asks[0].id,
    question: async () => (await run("curious")).asks[0].id,
    thread: async () => (await owner.post("/v1/threads", { title: SECRET })).body.id,
    talk: async () => (await owner.run("writer", SECRET, { thread: crypto.randomUUID() })).thread,
    agent: async () => (await builder.post("/v1/agents", registration(SECRET))).body.name,
    template: async () =>
      (await run("desk")) && (await desk.app.learning({ tenant: "acme" }).templates())[0].id,
    key: async () => (await desk.as(SECRET, "viewer")).id,
  };
  for (const make of Object.values(targets)) await make();
  await owner.post(`/v1/runs/${await targets.run()}/feedback`, { rating: "bad", comment: SECRET });
  const document = (await owner.get("/openapi.json")).body;
  const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ method, path, operation })),
  );
  const send = async (caller, method, path, change = {}) => {
    const { on, query = "", body, headers } = { ...WALK[`${method} ${path}`][0], ...change };
    const id = on && (await targets[on]());
    return caller.send(method.toUpperCase(), path.replace("{id}", id) + query, body, headers);
  };
  return { desk, document, operations, send };
}

it("knows every operation of the OpenAPI document, and each has its own name", async () => {
  const { operations } = await setUp();
  expect(operations.map(({ method, path }) => `${method} ${path}`).sort()).toEqual(Object.keys(WALK).sort());
  expect(new Set(operations.map(({ operation }) => operation.operationId)).size).toBe(operations.length);
});

it.each(Object.keys(CALLERS))(
  "gives %s the right status and the documented shape on every route",
  async (name) => {
    const { desk, document, operations, send } = await setUp();
    const caller = (await CALLERS[name](desk.as)) ?? client(desk.url);
    const ajv = new Ajv2020({ strict: false, validateFormats: false });
    for (const { method, path, operation } of operations) {
      const where = `${method} ${path}`;
      const { status, headers, body } = await send(caller, method, path);
      expect.soft(status, where).toBe(WALK[where][1][Object.keys(CALLERS).indexOf(name)]);
      const { content } = operation.responses[status < 400 ? status : "default"];
      const { schema } = content[headers.get("content-type").split(";")[0]];
      ajv.validate({ ...schema, components: document.components }, body);
      expect.soft(ajv.errors, where).toBeNull();
      if (status < 400 && ["foreign", "requester"].includes(name)) {
        expect.soft(JSON.stringify(body), where).not.toContain(name === "foreign" ? "acme" : SECRET);
      }
    }
  },
);

it("refuses an unknown field in the body or the query, naming it", async () => {
  const { desk, operations, send } = await setUp();
  const admin = await desk.as("admin", "admin");
  // Other protocols have their own rules for what they do not know.
  const ours = operations.filter(({ path }) => !/^\/(v1\/tasks|v1\/chat|mcp|a2a)/.test(path));
  for (const { method, path, operation } of ours) {
    const changes = [
      operation.requestBody && { body: { tenant: "other" } },
      operation.parameters?.some((one) => one.in === "query") && { query: "?tenant=other" },
    ];
    for (const change of changes.filter(Boolean)) {
      const { status, body } = await send(admin, method, path, change);
      expect([status, body.error.message], `${method} ${path}`).toEqual([
        400,
        expect.stringContaining('"tenant"'),
      ]);
    }
  }
});
