import { createOpenAI } from "@ai-sdk/openai";
import { agent, flow, httpTool, mcpTools, remote, router, team, tool } from "convoke";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { servicesOf } from "../../src/runtime/app/app.js";
import { versionOf } from "../../src/runtime/drive/cache-version.js";
import { a2aCard, a2aReply, bodyOf, mcpReply } from "../http/entrances.js";
import { registration, SECRET, startHub } from "../remote/support.js";
import { runOnce, tempStore } from "../support/apps.js";
import { chunk } from "../support/model-server.js";
import { startPeer } from "../support/server.js";

const cache = "1h";
const read = { name: "far", effect: "read", cache } as const;

/** One peer for every protocol. Each answer is the number of calls so far. */
function startCounter() {
  let calls = 0;
  return startPeer(async (request, response) => {
    const body = await bodyOf(request);
    const next = () => `call ${++calls}`;
    if (body.messages) {
      const event = JSON.stringify(chunk({ content: next() }, "stop"));
      return response.writeHead(200, { "content-type": "text/event-stream" }).end(`data: ${event}\n\n`);
    }
    const reply = () => {
      if (body.task_id) return { task_id: body.task_id, status: "done", output: next() };
      if (body.method === "SendMessage") return a2aReply(body, { text: next() });
      if (request.url.endsWith(".json")) return a2aCard(`http://${request.headers.host}`);
      if (request.url.includes("rates")) return next();
      return mcpReply(body, () => ({ result: { content: [{ type: "text", text: next() }] } }));
    };
    const text = JSON.stringify(reply());
    response.writeHead(text ? 200 : 202, { "content-type": "application/json" }).end(text);
  });
}

const mcp = async (server) => (await mcpTools({ far: { ...server, tools: { hi: read } } })).far;
const asker = (models, more = {}) => [agent({ name: "far", model: "m", cache }), { models, ...more }];
const spare = (url) => ({ model: "one", baseURL: url });

/** Each gives a runnable, and perhaps a config, as they are in version `v` of a project. */
const CHANGES = {
  "an HTTP tool's URL": (url, v) => [httpTool({ ...read, url: `${url}/v${v}/rates` })],
  "an HTTP tool's method": (url, v) => [
    httpTool({ ...read, url: `${url}/rates`, method: v === 1 ? "GET" : "POST" }),
  ],
  "an HTTP tool's headers": (url, v) => [
    httpTool({ ...read, url: `${url}/rates`, headers: { "x-shop": `s${v}` } }),
  ],
  "the URL of a tool beneath a flow": (url, v) => {
    const rates = httpTool({ name: "rates", url: `${url}/v${v}/rates` });
    return [flow({ name: "far", cache }).step("only", rates).returns("only")];
  },
  "an MCP server's URL": async (url, v) => [await mcp({ url: `${url}/v${v}` })],
  "an MCP server's headers": async (url, v) => [await mcp({ url, headers: { "x-shop": `s${v}` } })],
  "a remote agent's URL": (url, v) => [remote({ ...read, url: `${url}/v${v}`, secret: SECRET })],
  "an A2A agent's address": (url, v) => [remote({ ...read, a2a: `${url}/v${v}` })],
  "an A2A agent's token": (url, v) => [remote({ ...read, a2a: url, token: `t${v}` })],
  "the model behind an alias": (url, v) => asker({ m: { model: `m${v}`, baseURL: url } }),
  "a model's server": (url, v) => asker({ m: spare(`${url}/v${v}`) }),
  "a model's options": (url, v) => asker({ m: { ...spare(url), options: { seed: v } } }),
  "a model's fallback": (url, v) =>
    asker({ m: { ...spare(url), fallbacks: ["f"] }, f: spare(`${url}/v${v}`) }),
  "the cheap model": (url, v) => asker({ m: spare(url), c: spare(`${url}/v${v}`) }, { cheapModel: "c" }),
  "a model object": (url, v) => asker({ m: createOpenAI({ baseURL: url, apiKey: "k" }).chat(`m${v}`) }),
};

async function outputsOf(make, versions) {
  const [url, store] = [await startCounter(), tempStore()];
  const outputs = [];
  for (const version of versions) {
    const [runnable, config] = await make(url, version);
    const { app, outcome } = await runOnce(runnable, {}, { ...config, store });
    outputs.push(outcome.output);
    await app.close();
  }
  return outputs;
}

describe("a cached result", () => {
  it.each(Object.entries(CHANGES))("outlives a restart, and not a change of %s", async (_, make) => {
    expect(await outputsOf(make, [1, 1, 2])).toEqual(["call 1", "call 1", "call 2"]);
  });

  it("outlives a change of a model's key, price or limits", async () => {
    const make = (url, v) =>
      asker({ m: { ...spare(url), apiKey: `k${v}`, concurrency: v, price: { input: v, output: v } } });
    expect(await outputsOf(make, [1, 2])).toEqual(["call 1", "call 1"]);
  });
});

describe("the version of a cached result changes with", () => {
  const versionIn = (config, runnable) => versionOf({ config }, runnable, "acme");
  const member = (examples) =>
    tool({ name: "member", description: "Helps.", effect: "read", examples, run: () => 1 });

  it("an MCP child's environment", async () => {
    const [one, same, other] = await Promise.all(
      ["a", "a", "b"].map(async (SHOP) => {
        const server = { command: process.execPath, args: ["test/connect/raw-server.mjs"], env: { SHOP } };
        return versionIn({}, (await mcpTools({ raw: server })).raw_order);
      }),
    );
    expect([one === same, one === other]).toEqual([true, false]);
  });

  it("the variable that moves a provider", async () => {
    const [runnable, config] = asker({ m: "openai/small" });
    const before = await versionIn({ ...config }, runnable);
    vi.stubEnv("OPENAI_BASE_URL", "https://gateway.test/v1");
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(await versionIn({ ...config }, runnable)).not.toBe(before);
  });

  it("a router's examples and its embedding model", async () => {
    const version = (example, e) =>
      versionIn(
        { embeddings: { e } },
        router({ name: "front", embeddings: "e", members: [member([example])] }),
      );
    const versions = [
      await version("a", "ollama/one"),
      await version("b", "ollama/one"),
      await version("a", "ollama/two"),
    ];
    expect(new Set([...versions, await version("a", "ollama/one")]).size).toBe(3);
  });

  it("the registered agents that a team admits", async () => {
    const { app, builder } = await startHub();
    const desk = team({
      name: "desk",
      lead: { model: "m" },
      members: [member([])],
      admit: { tags: ["helper"] },
    });
    const version = () => versionOf(servicesOf(app), desk, "acme");
    const before = await version();
    await builder.post("/v1/agents", registration("newcomer", { effect: "read" }));
    await vi.waitUntil(async () => (await version()) !== before, 30_000);
  });
});
