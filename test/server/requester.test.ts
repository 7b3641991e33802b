import { randomBytes, randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { agent, flow, refuse, team, tool, unavailable } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { runOnce } from "../support/apps.js";
import { startPeer, startServer } from "../support/server.js";
import { codeOf, startDesk } from "./desk.js";
import { models, SECRETS, scenarios } from "./secrets.js";

const RPC = {
  "content-type": "application/json",
  accept: "application/json, text/event-stream",
  "a2a-version": "1.0",
};
const rpc = (method, params) => ({ jsonrpc: "2.0", id: 1, method, params });
const message = () => ({ message: { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text: "Go." }] } });
const useTool = (name, given) => rpc("tools/call", { name, arguments: given, _meta: { progressToken: 1 } });
const chat = (model, stream, earlier = []) => ({
  model,
  stream,
  messages: [...earlier, { role: "user", content: "Go." }],
});

const ofRun = ({ id }) => [{ id }];
const ofAsks =
  (body = undefined) =>
  ({ asks }) =>
    asks.map(({ id }) => ({ id, body }));
const ofName = ({ name }) => [{ id: name }];
const plain = () => [{}];

/** Every way to put each operation to a run: `{ id?, query?, body? }`. Those that change the run come last. */
const REQUESTS = {
  ...Object.fromEntries(
    [
      ...["/healthz", "/readyz", "/openapi.json", "/v1/me", "/v1/threads", "/v1/agents", "/v1/models"],
      ...["/mcp", "/.well-known/agent-card.json", "/v1/asks"],
    ].map((path) => [`get ${path}`, plain]),
  ),
  "get /v1/models/{id}": ofName,
  "get /a2a/{id}/.well-known/agent-card.json": ofName,
  "get /v1/runs": ({ thread }) => [{}, { query: `?thread=${thread}` }],
  "get /v1/runs/{id}": ofRun,
  "get /v1/runs/{id}/events": ({ id }) => [{ id }, { id, query: "?after=2" }],
  "get /v1/runs/{id}/trace": ({ id, commits }) => commits.map(({ seq }) => ({ id, query: `?at=${seq}` })),
  "get /v1/runs/{id}/history": ofRun,
  "get /v1/runs/{id}/feedback": ofRun,
  "get /v1/asks/{id}": ({ asks }) => asks.map(({ id }) => ({ id, query: "?edit=true" })),
  "get /v1/threads/{id}": ({ thread }) => [{ id: thread }],
  "get /v1/threads/{id}/messages": ({ thread }) => [{ id: thread }],
  "patch /v1/threads/{id}": ({ thread }) => [{ id: thread }],
  "post /v1/threads": plain,
  "get /v1/memory": plain,
  "get /v1/memory/search": () => [{ query: "?query=Go" }],
  "patch /v1/memory/facts/{id}": () => [{ id: "none", body: { text: "New." } }],
  "delete /v1/memory/facts/{id}": () => [{ id: "none" }],
  "delete /v1/memory": plain,
  "delete /mcp": plain,
  "post /v1/runs": ({ name }) => [{ query: "?wait=30", body: { name, input: "Go." } }],
  "post /v1/chat/completions": ({ name, id }) =>
    [false, true].flatMap((stream) => [
      { body: chat(name, stream) },
      { body: chat(name, stream, [{ role: "assistant", content: `(run ${id})` }]) },
    ]),
  "post /mcp": ({ name, id }) =>
    [rpc("tools/list"), useTool(name, { request: "Go." }), useTool("convoke_get_run", { run: id })].map(
      (body) => ({ body }),
    ),
  "post /a2a/{id}": ({ name, id, thread }) =>
    [
      rpc("SendMessage", message()),
      rpc("SendStreamingMessage", message()),
      rpc("SendMessage", { message: { ...message().message, taskId: id } }),
      rpc("GetTask", { id }),
      rpc("ListTasks", { contextId: thread, includeArtifacts: true }),
    ].map((body) => ({ id: name, body })),
  "post /v1/runs/{id}/feedback": ({ id }) => [{ id, body: { rating: "good" } }],
  "post /v1/runs/{id}/signals": ({ id }) => [{ id, body: { name: "back" } }],
  "post /v1/asks/{id}/approve": ofAsks(),
  "post /v1/asks/{id}/answer": ofAsks({ value: "yes" }),
  "post /v1/asks/{id}/reject": ofAsks({ reason: "No." }),
  "post /v1/runs/{id}/retry": ofRun,
  "post /v1/runs/{id}/cancel": ofRun,
  "post /v1/threads/{id}/messages": ({ thread }) => [
    { id: thread, query: "?wait=30", body: { input: "Go." } },
  ],
};

async function setUp() {
  const shop = await startPeer((_, response) => response.writeHead(404).end("SECRET-body"));
  const hooks = [];
  const url = await startPeer(async (request, response) =>
    response.end(void hooks.push(await text(request))),
  );
  const events = ["ask.opened", "ask.withdrawn", "run.ended", "message.added"];
  const planted = scenarios(shop);
  const server = await startServer({
    runs: planted.map(([runnable]) => runnable),
    models: models(),
    server: { webhooks: [{ url, events, secret: `whsec_${randomBytes(32).toString("base64")}` }] },
  });
  const [ann, friend] = [await server.as("ann", "requester"), await server.as("friend", "requester")];
  const staff = await server.as("SECRET-staff", "admin", { groups: ["*"] });
  const start = async (name) => {
    const thread = (await ann.post("/v1/threads", { members: ["friend"] })).body.id;
    const run = await ann.run(name, "Go.", { thread });
    await staff.post(`/v1/runs/${run.id}/feedback`, { rating: "good", comment: "SECRET-comment" });
    return { ...run, ...(await staff.get(`/v1/runs/${run.id}/history`)).body };
  };
  return { ...server, planted, hooks, ann, friend, staff, start };
}

const secretsIn = (value) => [...new Set(JSON.stringify(value).match(SECRETS))];

async function expectNoSecret(caller, run) {
  for (const [operation, requestsFor] of Object.entries(REQUESTS)) {
    const [method, path] = operation.split(" ");
    for (const { id, query = "", body } of requestsFor(run)) {
      const reply = await caller.send(method.toUpperCase(), path.replace("{id}", id) + query, body, RPC);
      const where = `${run.name}: ${operation}${query} ${JSON.stringify(body)}`;
      expect.soft(secretsIn(reply.body), where).toEqual([]);
      // A request that this test got wrong would hide whatever its route gives.
      expect
        .soft(JSON.stringify(reply.body), where)
        .not.toMatch(/The (body|query) is not valid|no such route/);
    }
  }
}

describe("a secret in a run", () => {
  it("is looked for on every operation that a requester is not refused", async () => {
    const { ann } = await setUp();
    const others = Object.entries((await ann.get("/openapi.json")).body.paths)
      .flatMap(([path, methods]) => Object.keys(methods).map((method) => [method, path]))
      .filter(([method, path]) => !(`${method} ${path}` in REQUESTS));
    expect(others).toContainEqual(["get", "/v1/runs/{id}/prompt"]);
    for (const [method, path] of others) {
      const { status } = await ann.send(method.toUpperCase(), path.replace("{id}", "x"));
      expect.soft([401, 403], `Add "${method} ${path}" to REQUESTS.`).toContain(status);
    }
  });

  it.each(scenarios("http://127.0.0.1").map(([{ name }, secrets]) => [name, secrets]))(
    "of %s reaches a viewer, and neither its requester nor a member of its thread",
    async (name, secrets) => {
      const { ann, friend, staff, start } = await setUp();
      const run = await start(name);
      expect(secretsIn((await staff.get(`/v1/runs/${run.id}/trace`)).body)).toEqual(
        expect.arrayContaining(secrets.map((secret) => `SECRET-${secret}`)),
      );
      expect((await friend.get(`/v1/runs/${run.id}`)).body).toEqual(
        (await ann.get(`/v1/runs/${run.id}`)).body,
      );
      await expectNoSecret(friend, run);
      await expectNoSecret(ann, run);
    },
  );

  it("is not given away by a rejection, which names neither its author nor its reason", async () => {
    const { ann, friend, staff, start } = await setUp();
    for (const name of ["approves", "escalates"]) {
      const run = await start(name);
      const { body } = await staff.post(`/v1/asks/${run.asks[0].id}/reject?wait=30`, {
        reason: "SECRET-why",
      });
      expect(secretsIn(body.error)).toEqual(expect.arrayContaining(["SECRET-staff", "SECRET-why"]));
      const { commits } = (await staff.get(`/v1/runs/${run.id}/history`)).body;
      for (const caller of [friend, ann]) await expectNoSecret(caller, { ...run, commits });
    }
  });

  it("is not in an A2A subscription", async () => {
    const { ann, staff, start } = await setUp();
    const { id, asks } = await start("approves");
    const body = JSON.stringify(rpc("SubscribeToTask", { id }));
    const stream = await ann.raw("/a2a/approves", { method: "POST", headers: RPC, body });
    await staff.post(`/v1/asks/${asks[0].id}/reject`, { reason: "SECRET-why" });
    const events = await stream.text();
    expect([events, secretsIn(events)]).toEqual([expect.stringContaining("TASK_STATE_FAILED"), []]);
  });

  it("is in a webhook only where an approval or a question brings it to whoever decides", async () => {
    const { planted, hooks, start } = await setUp();
    for (const [{ name }] of planted) await start(name);
    // Each run ends or opens an ask, except the one that waits for a signal.
    const ofRuns = () => hooks.filter((body) => JSON.parse(body).type !== "message.added");
    await vi.waitFor(() => expect(ofRuns()).toHaveLength(planted.length - 1), 30_000);
    await vi.waitFor(() => expect(hooks.length).toBeGreaterThan(ofRuns().length));
    expect(secretsIn(hooks).sort()).toEqual(["SECRET-amount", "SECRET-question"]);
  });

  it("reaches an approver only in the ask that is theirs to decide", async () => {
    const { as, start } = await setUp();
    const bo = await as("bo", "approver");
    const { id } = await start("escalates");
    const { asks, ...rest } = (await bo.get(`/v1/runs/${id}/trace`)).body;
    expect([secretsIn(asks), secretsIn(rest)]).toEqual([["SECRET-password"], []]);
  });
});

describe("a requester", () => {
  it("sees each task's progress, the plan's shape and the answer as it is written", async () => {
    const { ann, start } = await setUp();
    const events = await (await ann.watch(`/v1/runs/${(await start("desk")).id}/events`)).all();
    expect(events.filter(({ type }) => type === "text").map(({ text }) => text)).toEqual(["It has shipped."]);
    expect(events.find(({ type }) => type === "plan").plan).toEqual({
      tasks: [
        { task_id: "t1", assignee: "clerk", depends_on: [] },
        { task_id: "t2", assignee: "closer", depends_on: ["t1"] },
      ],
      returns: "t2",
    });
    expect(events.map(({ task }) => `${task?.name} ${task?.status}`)).toContain("account done");
    expect(events.at(-1)).toMatchObject({ id: expect.any(String), outcome: { output: "It has shipped." } });
  });

  it("is told what was written, what is missing and what is in doubt", async () => {
    const { start } = await setUp();
    expect(await start("partial")).toMatchObject({
      writes: [{ tool: "note" }],
      missing: [{ member: "crashes", code: "tool-error", message: "Something went wrong on our side." }],
      doubts: [{ member: "unsure", confidence: 0.2 }],
    });
  });

  it("reads a refusal that no output guard stands above", async () => {
    const find = tool({ name: "find", effect: "read", run: () => refuse("no-order", "No such order.") });
    const runs = [
      flow({ name: "needs" }).step("a", find).returns("a"),
      flow({ name: "wants" })
        .step("a", find, { optional: true })
        .returns(() => "Done."),
    ];
    const ann = await (await startDesk({ runs })).as("ann", "requester");
    const refusal = { code: "no-order", message: "No such order." };
    expect((await ann.run("needs")).error).toEqual({ ...refusal, path: "needs/a" });
    expect((await ann.run("wants")).missing).toMatchObject([refusal]);
  });

  it("is not streamed a draft that checks, a transform or a person have yet to pass", async () => {
    const output = z.string().transform((said) => said.slice(0, 2));
    const writer = agent({ name: "drafter", model: "writer" });
    const tasks = [{ task_id: "t1", assignee: "drafter", input: "$input" }];
    const { as } = await startDesk({
      runs: [
        agent({ name: "checked", model: "writer", checks: [() => true] }),
        agent({ name: "trimmed", model: "writer", output }),
        flow({ name: "trims", output }).step("draft", writer, { input: "$input" }).returns("draft"),
        team({ name: "careful", lead: { model: "m" }, members: [writer], onDoubt: "ask" }),
        flow({ name: "mails" })
          .step("draft", writer, { input: "$input" })
          .step("send", tool({ name: "send", effect: "once", approval: true, run: () => 1 }), {
            input: "$draft",
          })
          .returns("draft"),
      ],
      models: { m: scriptedModel(() => ({ json: { tasks, returns: "t1" } })) },
    });
    const [ann, viewer] = [await as("ann", "requester"), await as("vi", "viewer")];
    for (const name of ["checked", "trimmed", "trims", "careful", "mails"]) {
      const path = `/v1/runs/${(await ann.run(name, "Go.")).id}/events`;
      const hasText = async (caller) => (await (await caller.watch(path)).all()).some(({ text }) => text);
      expect([await hasText(viewer), await hasText(ann)]).toEqual([true, false]);
    }
  });

  it("is asked a question that has been through the output guard", async () => {
    const { start } = await setUp();
    expect((await start("wonders")).asks).toMatchObject([{ kind: "question", message: "Is it ****" }]);
  });

  it("shares a thread whose title has been through the input guard", async () => {
    const guards = { input: (said) => said.replace(SECRETS, "****") };
    const { as } = await startDesk({ runs: [tool({ name: "masks", effect: "read", guards, run: () => 1 })] });
    const ann = await as("ann", "requester");
    const thread = (await ann.post("/v1/threads")).body.id;
    await ann.run("masks", "My card is SECRET-card", { thread });
    expect((await ann.get(`/v1/threads/${thread}`)).body.title).toBe("My card is ****");
  });

  it("is not told why the server cannot start a run", async () => {
    const guards = { input: () => unavailable("SECRET-host is down") };
    const { as } = await startDesk({
      runs: [
        agent({ name: "keyless", model: "hosted" }),
        tool({ name: "screened", effect: "read", guards, run: () => 1 }),
      ],
      models: { hosted: { model: "openai/gpt-5", apiKeyEnv: "UNSET_SECRET_KEY" } },
    });
    const [ann, admin] = [await as("ann", "requester"), await as("root", "admin")];
    const start = (caller, name) => caller.post("/v1/runs", { name, input: "Go." });
    expect((await start(admin, "keyless")).body.error.message).toContain("UNSET_SECRET_KEY");
    const replies = [await start(ann, "keyless"), await start(ann, "screened")];
    expect(replies.map(codeOf)).toEqual(["503 bad-config", "503 unavailable"]);
    replies.push(await ann.post("/mcp", useTool("keyless", { request: "Go." }), RPC));
    expect(JSON.stringify(replies)).not.toContain("SECRET");
  });
});

it("gives a program of its own the requester's outcome, trace and updates", async () => {
  const [[partial]] = scenarios("http://127.0.0.1").filter(([{ name }]) => name === "partial");
  const { run, outcome } = await runOnce(partial);
  const as = "requester";
  const seen = [await run.outcome({ as }), await run.trace({ as })];
  for await (const update of run.watch({ as })) seen.push(update);
  expect([secretsIn(outcome).length > 0, secretsIn(seen), seen[0].output]).toEqual([true, [], "Done."]);
  await expect(run.trace({ as: "customer" })).rejects.toThrow('"as"');
});
