/** Walks every entrance for outside JSON with an id that a number cannot hold. The models and services are scripted. */
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { type } from "arktype";
import { agent, httpTool, loadProject, mcpTools, remote, team, tool, wait } from "convoke";
import { scriptedModel } from "convoke/testing";
import { Webhook } from "standardwebhooks";
import * as v from "valibot";
import { describe, expect, it, onTestFinished } from "vitest";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { loadSuite } from "../../src/cli/suite-file.js";
import { planFrom, valueFrom } from "../../src/cli/values.js";
import { validate } from "../../src/schemas/schema.js";
import { ending, SECRET, scriptedWorker, serve, startHub, until } from "../remote/support.js";
import { runOnce } from "../support/apps.js";
import { launch, project, ROOT } from "../support/cli.js";
import { startModelServer } from "../support/model-server.js";
import { client, startPeer, startServer } from "../support/server.js";

const ID = "1234567890123456789";
const EXACT = { id: ID };
/** Stands for the bare number in a value that `written` turns into text. */
const ORDER = { id: "<ID>" };
const written = (value: unknown): string => JSON.stringify(value).replace(/\\*"<ID>\\*"/g, ID);

const echo = (options = {}) => tool({ name: "echo", effect: "read", run: (input) => input, ...options });
const outputOf = async (...start: Parameters<typeof runOnce>) => (await runOnce(...start)).outcome.output;

function spy(options = {}) {
  const seen = [];
  const input = { type: "object" };
  return {
    seen,
    remove: tool({ name: "remove", effect: "read", input, run: (one) => seen.push(one), ...options }),
  };
}

const answering = (body: string) =>
  startPeer((_, response) => response.setHeader("content-type", "application/json").end(body));

describe("every digit arrives, from a model's", () => {
  const call = { name: "remove", input: written(ORDER) };
  const clerk = (remove) => agent({ name: "clerk", model: "m", tools: [remove] });
  const desk = (remove) => team({ name: "desk", lead: { model: "m" }, members: [remove] });

  it.each([
    ["call", clerk, [{ calls: [call] }, "Done."], {}],
    [
      "constrained call",
      clerk,
      [
        written({ calls: [{ name: "remove", arguments: ORDER }] }),
        { json: { calls: [{ name: "reply", arguments: { text: "Done." } }] } },
      ],
      { calls: "constrained" },
    ],
    [
      "call that needs a repair",
      clerk,
      [{ calls: [{ ...call, input: JSON.stringify(call.input) }] }, "Done."],
      {},
    ],
    [
      "plan",
      desk,
      [written({ tasks: [{ task_id: "t1", assignee: "remove", input: ORDER, answers: true }] })],
      {},
    ],
  ])("%s", async (_, make, steps, settings) => {
    const { seen, remove } = spy();
    await runOnce(make(remove), "Remove it", { models: { m: { model: scriptedModel(steps), ...settings } } });
    expect(seen).toEqual([EXACT]);
  });

  it.each([
    ["answer", written(ORDER)],
    ["answer amid prose, in loose spelling", `Here it is: {id: ${ID},}`],
  ])("%s", async (_, reply) => {
    const finder = agent({ name: "finder", model: "m", output: z.object({ id: z.string() }) });
    expect(await outputOf(finder, "Find it", { models: { m: scriptedModel([reply]) } })).toEqual(EXACT);
  });

  it("call that the provider's client parses, as Gemini's does", async () => {
    const parts = [{ functionCall: { name: "remove", args: ORDER } }, { text: "Done." }];
    const { baseURL, close } = await startModelServer((_, index) => ({
      status: 200,
      headers: { "content-type": "text/event-stream" },
      body: `data: ${written({ candidates: [{ content: { role: "model", parts: [parts[index]] }, finishReason: "STOP" }] })}\n\n`,
    }));
    onTestFinished(close);
    const { seen, remove } = spy();
    await runOnce(clerk(remove), "Remove it", { models: { m: { model: "google/g", baseURL, apiKey: "k" } } });
    expect(seen).toEqual([EXACT]);
  });
});

describe("every digit arrives, from a request", () => {
  const rpc = (method, params) => ({ jsonrpc: "2.0", id: 1, method, params });
  const a2a = (part) =>
    rpc("SendMessage", { message: { messageId: "m1", role: "ROLE_USER", parts: [part] } });
  const headers = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    "a2a-version": "1.0",
  };

  async function sender(runnable) {
    const server = await startServer({ runs: [runnable] });
    const admin = await server.as("ann", "admin", { scopes: ["*"] });
    const send = async (path, body) =>
      (await admin.raw(path, { method: "POST", headers, body: written(body) })).text();
    return { ...server, admin, send };
  }

  it.each([
    ["to start a run", "/v1/runs?wait=30", { name: "remove", input: ORDER }],
    [
      "to the chat front",
      "/v1/chat/completions",
      { model: "remove", messages: [{ role: "user", content: written(ORDER) }] },
    ],
    ["to the A2A front, as data", "/a2a/remove", a2a({ data: ORDER })],
    ["to the A2A front, as text", "/a2a/remove", a2a({ text: written(ORDER) })],
    ["to the MCP front", "/mcp", rpc("tools/call", { name: "remove", arguments: ORDER })],
  ])("%s", async (_, path, body) => {
    const { seen, remove } = spy();
    await (await sender(remove)).send(path, body);
    expect(seen).toEqual([EXACT]);
  });

  it("that edits a call", async () => {
    const { seen, remove } = spy({ approval: true });
    const { admin, send } = await sender(remove);
    await admin.run("remove", { id: 1 });
    const [ask] = (await admin.get("/v1/asks")).body.asks;
    await send(`/v1/asks/${ask.id}/approve`, { input: ORDER });
    expect(await until(() => seen[0])).toEqual(EXACT);
  });

  it("that signals", async () => {
    const { app, admin, send } = await sender(wait({ name: "parcel", signal: "back" }));
    const { id } = await admin.run("parcel");
    await send(`/v1/runs/${id}/signals`, { name: "back", value: ORDER });
    expect((await ending(await app.run(id, { tenant: "acme" }))).output).toEqual(EXACT);
  });
});

describe("every digit arrives, from", () => {
  const courier = (options) => remote({ name: "courier", effect: "read", retries: 0, ...options });

  it("an HTTP tool", async () => {
    const url = `${await answering(written(ORDER))}/`;
    expect(await outputOf(httpTool({ name: "get", url }))).toEqual(EXACT);
  });

  const MCP_RESULTS = {
    initialize: {
      protocolVersion: "2025-06-18",
      capabilities: { tools: {} },
      serverInfo: { name: "s", version: "1" },
    },
    "tools/list": {
      tools: [
        {
          name: "get",
          inputSchema: { type: "object", properties: { n: { type: "integer", maximum: "<ID>" } } },
          annotations: { readOnlyHint: true },
        },
      ],
    },
    "tools/call": { content: [], structuredContent: ORDER },
  };
  const MCP_REPLIES = {
    ...Object.fromEntries(
      Object.entries(MCP_RESULTS).map(([method, one]) => [method, `"result":${written(one)}`]),
    ),
    other: '"error":{"code":-32601,"message":"No such method"}',
  };
  const mcpReply = ({ id, method }, replies) =>
    id === undefined
      ? ""
      : `{"jsonrpc":"2.0","id":${JSON.stringify(id)},${replies[method] ?? replies.other}}\n`;

  it.each([
    [
      "HTTP",
      async () => ({
        url: await startPeer(async (request, response) => {
          if (request.method !== "POST") return void response.writeHead(405).end();
          const reply = mcpReply(await json(request), MCP_REPLIES);
          response.writeHead(reply ? 200 : 202, { "content-type": "application/json" }).end(reply);
        }),
      }),
    ],
    [
      "standard output",
      async () => ({
        command: process.execPath,
        args: [
          "--eval",
          `require("node:readline").createInterface(process.stdin).on("line", (line) =>
            process.stdout.write((${mcpReply})(JSON.parse(line), ${JSON.stringify(MCP_REPLIES)})))`,
        ],
      }),
    ],
  ])("an MCP server over %s", async (_, configOf) => {
    const { shop_get } = await mcpTools({ shop: await configOf() });
    expect(await outputOf(shop_get, {})).toEqual(EXACT);
  });

  it("a remote agent's reply", async () => {
    const { url } = await scriptedWorker(({ task_id }, response) => {
      response.end(written({ task_id, status: "done", output: ORDER }));
    });
    expect(await outputOf(courier({ url, secret: SECRET }))).toEqual(EXACT);
  });

  it("a remote agent's callback", async () => {
    const worker = await scriptedWorker(() => ({ status: "accepted" }));
    const runnable = courier({ url: worker.url, secret: SECRET });
    const run = await (await startHub({ runs: [runnable] })).app.start(runnable, null);
    await run.outcome();
    const { task_id, callback } = await worker.got("task");
    const body = written({ task_id, status: "done", output: ORDER });
    await client(callback.url, callback.token).raw("", { method: "POST", body });
    expect((await ending(run)).output).toEqual(EXACT);
  });

  it.each([
    ["data", { data: ORDER }],
    ["text", { text: written(ORDER) }],
  ])("an A2A agent's %s", async (_, part) => {
    const a2a = await startPeer(async (request, response) => {
      const supportedInterfaces = [{ url: a2a, protocolBinding: "JSONRPC", protocolVersion: "1.0" }];
      const result = { message: { messageId: "m1", role: "ROLE_AGENT", parts: [part] } };
      const reply =
        request.method === "GET"
          ? { name: "courier", supportedInterfaces, capabilities: {} }
          : { jsonrpc: "2.0", id: (await json(request)).id, result };
      response.setHeader("content-type", "application/json").end(written(reply));
    });
    expect(await outputOf(courier({ a2a, output: { type: "object" } }), "Where?")).toEqual(EXACT);
  });

  it("a task that the TypeScript worker is sent", async () => {
    const relay = await scriptedWorker(() => ({ status: "done", output: null }));
    await runOnce(remote({ name: "echo", effect: "read", url: relay.url, secret: SECRET }), ORDER);
    const { headers: _, ...task } = await relay.got("task");
    const [body, now] = [written(task), new Date()];
    const headers = {
      "webhook-id": "m1",
      "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
      "webhook-signature": new Webhook(SECRET).sign("m1", now, body),
    };
    const { url } = await serve(echo(), { answerWithin: "30s" });
    expect((await (await fetch(url, { method: "POST", headers, body })).json()).output).toEqual(EXACT);
  });

  it.skipIf(!process.env.CONVOKE_PYTHON)("the Python worker's integers", async () => {
    const script = `
import sys
from typing import Any
from convoke_worker import Agent, Worker
async def run(given, task): return {"id": int(given["id"]) + 1}
agent = Agent(name="next", description="Counts.", tags=["n"], input=Any, output=Any, effect="read", run=run)
Worker(agent, hub=sys.argv[1], key=sys.argv[2]).serve()`;
    const desk = team({ name: "desk", lead: { model: "m" }, admit: { tags: ["n"] } });
    const m = scriptedModel([
      written({ tasks: [{ task_id: "t1", assignee: "next", input: ORDER, answers: true }] }),
    ]);
    const hub = await startHub({ runs: [desk], models: { m } });
    launch(join(ROOT, "workers/python"), process.env.CONVOKE_PYTHON, [
      "-c",
      script,
      hub.url,
      hub.builder.key,
    ]);
    await until(() => hub.agent("next"));
    const run = await hub.app.start(desk, "Count", { tenant: "acme" });
    expect((await ending(run)).output).toEqual({ id: "1234567890123456790" });
  });

  it("an attached JSON file, which stays text", async () => {
    const reader = echo({ run: (_, { file }) => file("order.json").text });
    const files = [{ name: "order.json", data: Buffer.from(written(ORDER)) }];
    expect(await outputOf(reader, "Read", {}, { files })).toBe(`{"id":${ID}}`);
  });
});

describe("a file that a person can mend is refused, with the place", () => {
  const read = {
    "input.json": (file) => valueFrom(undefined, file),
    "plan.json": planFrom,
    "cases.jsonl": loadSuite,
    "suite.yaml": loadSuite,
    "convoke.yaml": loadProject,
  };

  describe.each([ID, "1234567890123456800", "12345678901234567.89", "0.1234567890123456789", "1e400"])(
    "%s",
    (number) => {
      it.each(Object.keys(read))("in %s", async (name) => {
        const { dir } = project({ [name]: `{"id": ${number}}` });
        await expect(read[name](join(dir, name))).rejects.toThrow(
          `${name}:1:8  As a number, ${number} would lose digits. Put it in quotes.`,
        );
      });
    },
  );

  it.each([`+${ID}`, `${ID}.`, "0x112210F47DE98115", `!!int ${ID}`])("%s in YAML", async (number) => {
    const { dir } = project({ "suite.yaml": `id: ${number}` });
    await expect(loadSuite(join(dir, "suite.yaml"))).rejects.toThrow("would lose digits");
  });
});

describe("a schema that wants a number refuses one that would lose digits", () => {
  it.each([
    ["JSON Schema", { properties: { id: { type: "integer" } } }],
    [
      "JSON Schema that also takes null",
      { properties: { id: { anyOf: [{ type: "number" }, { type: "null" }] } } },
    ],
    ["Zod", z.object({ id: z.int() })],
    ["Zod 3", z3.object({ id: z3.number() })],
    ["Valibot", v.object({ id: v.number() })],
    ["ArkType", type({ id: "number" })],
    ["one that coerces", z.object({ id: z.coerce.number() })],
    ["one that transforms", z.object({ id: z.string().transform(Number) })],
  ])("%s", async (_, schema) => {
    const { faults } = await validate(schema, EXACT);
    expect(faults).toEqual([expect.stringContaining(`id: ${ID} has more digits than a number can hold`)]);
  });

  it("though one that coerces may round a fraction", async () => {
    expect(await validate(z.coerce.number(), "0.33333333333333333333")).toEqual({ ok: true, value: 1 / 3 });
  });

  it("so a model's DELETE is sent for no other order", async () => {
    const paths = [];
    const shop = await startPeer((request, response) => response.end(String(paths.push(request.url))));
    const run = async (id) => {
      const options = {
        url: `${shop}/orders/{id}`,
        method: "DELETE",
        approval: false,
        input: z.object({ id }),
      };
      const clerk = agent({ name: "clerk", model: "m", tools: [httpTool({ name: "remove", ...options })] });
      const m = scriptedModel([{ calls: [{ name: "remove", input: written(ORDER) }] }, "It is over."]);
      await runOnce(clerk, "Remove it", { models: { m } });
      return m.calls[1].prompt;
    };
    expect(await run(z.number())).toContain("has more digits than a number can hold");
    await run(z.string());
    expect(paths).toEqual([`/orders/${ID}`]);
  });
});
