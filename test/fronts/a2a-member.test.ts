import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { AgentCard, Message, Task, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import {
  AgentEvent,
  DefaultRequestHandler,
  InMemoryTaskStore,
  JsonRpcTransportHandler,
  ServerCallContext,
} from "@a2a-js/sdk/server";
import { loadProject, remote, team } from "convoke";
import { scriptedModel } from "convoke/testing";
import { expect, it, vi } from "vitest";
import { z } from "zod";
import { startDesk } from "../server/desk.js";
import { gate, openApp, runOnce, tempDir } from "../support/apps.js";
import { startPeer } from "../support/server.js";

/** An agent built on the SDK. `work` gives the state and words that its task ends with. */
async function startAgent(work, { failPolls = 0, cardUrl = undefined } = {}) {
  const heard = [];
  const cancelled = [];
  const tokens = new Set();
  const contexts = new Map();
  const report = (bus, taskId, state, text) => {
    const message = text && { messageId: crypto.randomUUID(), role: "ROLE_AGENT", parts: [{ text }] };
    const event = {
      taskId,
      contextId: contexts.get(taskId),
      status: { state: `TASK_STATE_${state}`, message },
    };
    bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON(event)));
  };
  const executor = {
    async execute({ taskId, contextId, userMessage }, bus) {
      heard.push(Message.toJSON(userMessage));
      contexts.set(taskId, contextId);
      const task = { id: taskId, contextId, status: { state: "TASK_STATE_WORKING" } };
      bus.publish(AgentEvent.task(Task.fromJSON(task)));
      report(bus, taskId, ...(await work()));
    },
    async cancelTask(taskId, bus) {
      cancelled.push(taskId);
      report(bus, taskId, "CANCELED");
    },
  };
  const url = await startPeer(async (request, response) => {
    tokens.add(request.headers.authorization);
    response.setHeader("content-type", "application/json");
    if (request.method === "GET") return response.end(JSON.stringify(card));
    const body = await json(request);
    if (body.method === "GetTask" && failPolls-- > 0) return response.writeHead(429).end();
    response.end(JSON.stringify(await rpc.handle(body, new ServerCallContext({ requestedVersion: "1.0" }))));
  });
  const supportedInterfaces = [{ url: cardUrl ?? url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }];
  const card = { name: "courier", supportedInterfaces, capabilities: {} };
  const rpc = new JsonRpcTransportHandler(
    new DefaultRequestHandler(AgentCard.fromJSON(card), new InMemoryTaskStore(), executor),
  );
  return { url, heard, cancelled, tokens };
}

const reader = (a2a, more = {}) => remote({ name: "courier", a2a, effect: "read", retries: 0, ...more });

it("is a member that writes: approved first, told the goal, and its JSON checked", async () => {
  const { url, heard, tokens } = await startAgent(() => ["COMPLETED", '{"day": "Monday"}'], { failPolls: 1 });
  const courier = remote({
    name: "courier",
    a2a: url,
    token: "t0ken",
    output: z.object({ day: z.string() }),
  });
  const shop = team({ name: "shop", lead: { model: "lead" }, members: [courier] });
  const tasks = [{ task_id: "t1", assignee: "courier", input: { parcel: 7 } }];
  const lead = scriptedModel([{ json: { goal: "Collect the return", tasks, returns: "t1" } }]);
  const { app, run, outcome } = await runOnce(shop, "Collect it.", { models: { lead } });
  expect([outcome.asks[0].kind, heard]).toEqual(["approval", []]);
  await app.approve(outcome.asks[0].id, { by: "bo" });
  expect(await run.outcome()).toMatchObject({ status: "done", output: { day: "Monday" } });
  expect(heard).toMatchObject([
    { parts: [{ text: expect.stringContaining("Collect the return") }, { data: { parcel: 7 } }] },
  ]);
  expect([...tokens]).toEqual(["Bearer t0ken"]);
});

it.each([
  ["REJECTED", "declined"],
  ["INPUT_REQUIRED", "needs-input"],
  ["FAILED", "tool-error"],
])("reports a task that ends %s as %s, in the agent's words less its token", async (state, code) => {
  const { url } = await startAgent(() => [state, "Not with t0ken."]);
  const { outcome } = await runOnce(reader(url, { token: "t0ken" }), "Go.");
  expect(outcome.error).toMatchObject({ code, message: expect.stringContaining("Not with [redacted].") });
});

it("cancels a write that outlasts its timeout, and asks a person instead of sending it again", async () => {
  const { url, heard, cancelled } = await startAgent(() => gate().passed);
  const { outcome } = await runOnce(remote({ name: "courier", a2a: url, timeout: "3s" }), "Go.");
  expect(outcome.asks).toMatchObject([{ kind: "outcome-unknown" }]);
  await vi.waitFor(() => expect(cancelled).toHaveLength(1), 10_000);
  expect(heard).toHaveLength(1);
});

it("sends nothing to another origin that the card names", async () => {
  const other = await startAgent(() => ["COMPLETED", "Hi"]);
  const { url } = await startAgent(() => ["COMPLETED", "Hi"], { cardUrl: other.url });
  const { outcome } = await runOnce(reader(url), "Go.");
  expect(outcome.error).toMatchObject({
    code: "unavailable",
    message: expect.stringContaining("another origin"),
  });
  expect(other.tokens.size).toBe(0);
});

it("can be another Convoke's team, named in YAML", async () => {
  const desk = await startDesk();
  const { key } = await desk.as("hub", "requester");
  const file = join(tempDir(), "convoke.yaml");
  writeFileSync(
    file,
    `remotes:\n  far:\n    a2a: ${desk.url}/a2a/desk\n    token: ${key}\n    effect: read\n`,
  );
  const app = await openApp({ runs: (await loadProject(file)).config.runs });
  expect((await (await app.start("far", "Where is A-17?")).outcome()).output).toContain("It has shipped.");
});

it("leaves no write waiting at a Convoke that asks for approval, and names a wrong token or input", async () => {
  const desk = await startDesk();
  const { key: token } = await desk.as("hub", "requester");
  const a2a = `${desk.url}/a2a/pay`;
  const errorOf = async (more, input) => (await runOnce(reader(a2a, more), input)).outcome.error.message;
  expect(await errorOf({ token }, { cents: 5 })).toContain("approval");
  expect([desk.paid, await desk.app.runs({ tenant: "acme" })]).toMatchObject([[], [{ status: "cancelled" }]]);
  expect(await errorOf({ token }, { cents: "five" })).toContain("cents");
  expect(await errorOf({ token: "wrong" }, {})).toContain('Check the "token"');
});

it.each([
  [{ a2a: "ftp://127.0.0.1" }, 'needs "a2a" to be an http'],
  [{ a2a: "http://127.0.0.1", queue: "q" }, '"queue", which would be ignored beside "a2a"'],
  [{ a2a: "http://127.0.0.1", token: "Bearer t" }, 'needs "token" to be the token alone'],
  [{ token: "t" }, 'does nothing without "a2a"'],
])("refuses the options %j", (options, message) => {
  expect(() => remote({ name: "far", ...options })).toThrow(message);
});
