import { json } from "node:stream/consumers";
import { createGunzip } from "node:zlib";
import { createOpenAI } from "@ai-sdk/openai";
import { agent, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { afterEach, expect, it, onTestFinished, vi } from "vitest";
import { openApp, runOnce, tempStore } from "../support/apps.js";
import { startModelServer } from "../support/model-server.js";
import { startReceiver } from "../support/receiver.js";
import { startPeer } from "../support/server.js";

afterEach(() => vi.unstubAllEnvs());

async function traced() {
  const { origin, received } = await startReceiver();
  vi.stubEnv("OTEL_EXPORTER_OTLP_ENDPOINT", origin);
  const clerk = agent({
    name: "clerk",
    model: "m",
    tools: [tool({ name: "pay", effect: "once", run: () => "private-result" })],
  });
  const config = {
    runs: [clerk],
    store: tempStore(),
    models: { m: scriptedModel([{ calls: [{ name: "pay" }] }, "Done."]) },
  };
  const first = await runOnce(clerk, "private-request", config);
  await first.app.close();
  const second = await openApp(config);
  await (await second.approve(first.outcome.asks[0].id, { by: "p" })).outcome();
  await second.close();
  return received.flatMap(({ body }) => JSON.parse(body).resourceSpans[0].scopeSpans[0].spans);
}

it("exports one trace across a restart, with no prompt text", async () => {
  const spans = await traced();
  expect(spans.map(({ name }) => name)).toEqual([
    "chat scripted",
    "execute_tool pay",
    "chat scripted",
    "invoke_agent clerk",
  ]);
  const root = spans.at(-1);
  expect(spans.slice(0, -1).map(({ traceId, parentSpanId }) => [traceId, parentSpanId])).toEqual(
    Array(3).fill([root.traceId, root.spanId]),
  );
  expect(JSON.stringify(spans)).not.toContain("private-");
});

function attributesOf(span) {
  const plain = ({ arrayValue, ...value }) => arrayValue?.values.map(plain) ?? Object.values(value)[0];
  return Object.fromEntries(span.attributes.map(({ key, value }) => [key, plain(value)]));
}

it("gives content under the conventions' names and in their shapes, when it is asked to", async () => {
  vi.stubEnv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true");
  const [first, call, last] = (await traced()).map(attributesOf);
  const id = call["gen_ai.tool.call.id"];
  const asked = { type: "tool_call", id: expect.any(String), name: "pay", arguments: {} };
  expect(JSON.parse(first["gen_ai.output.messages"])).toEqual([
    { role: "assistant", parts: [{ ...asked, id }], finish_reason: "tool_call" },
  ]);
  expect(JSON.parse(last["gen_ai.input.messages"])).toEqual([
    { role: "user", parts: [{ type: "text", content: expect.stringContaining("private-request") }] },
    { role: "assistant", parts: [asked] },
    { role: "tool", parts: [{ type: "tool_call_response", id, response: "private-result" }] },
  ]);
  expect(JSON.parse(last["gen_ai.system_instructions"])).toEqual([
    { type: "text", content: expect.any(String) },
  ]);
  expect(JSON.parse(last["gen_ai.tool.definitions"])[0]).toMatchObject({ type: "function", name: "pay" });
  expect(call["gen_ai.tool.call.result"]).toBe("private-result");
});

/** The spans of an agent whose model is "smart". `modelsAt` gets the address of a stand-in, where "down" fails. */
async function spansWith(modelsAt) {
  const { origin, received } = await startReceiver();
  vi.stubEnv("OTEL_EXPORTER_OTLP_ENDPOINT", origin);
  const usage = { prompt_tokens: 10, completion_tokens: 5, prompt_tokens_details: { cached_tokens: 4 } };
  const server = await startModelServer(({ body }) =>
    body.model === "down" ? { status: 503, body: "Down." } : { text: "Hello.", usage },
  );
  onTestFinished(server.close);
  const greeter = agent({ name: "greeter", model: "smart", temperature: 0.5, retries: 0 });
  await (await runOnce(greeter, "Hi.", { models: modelsAt(server.baseURL) })).app.close();
  const [chat, root] = JSON.parse(received[0].body).resourceSpans[0].scopeSpans[0].spans;
  return { name: chat.name, chat: attributesOf(chat), root: attributesOf(root), server };
}

it("names the provider, the server and the model that an alias stands for", async () => {
  const { name, chat, root, server } = await spansWith((baseURL) => ({
    smart: { model: "ollama/qwen3", baseURL },
  }));
  expect(name).toBe("chat qwen3");
  expect(chat).toMatchObject({
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": "ollama",
    "gen_ai.request.model": "qwen3",
    "gen_ai.request.temperature": 0.5,
    "gen_ai.response.finish_reasons": ["stop"],
    "gen_ai.usage.input_tokens": 10,
    "gen_ai.usage.cache_read.input_tokens": 4,
    "server.address": "127.0.0.1",
    "server.port": Number(new URL(server.baseURL).port),
    "convoke.model": "smart",
  });
  expect(root).toMatchObject({ "gen_ai.provider.name": "ollama", "gen_ai.agent.name": "greeter" });
});

it.each([
  [
    "a fallback",
    (baseURL) => ({
      smart: { model: "ollama/down", baseURL, fallbacks: ["spare"] },
      spare: { model: "llama", baseURL },
    }),
    "openai",
    "llama",
  ],
  [
    "a model object",
    (baseURL) => ({ smart: createOpenAI({ baseURL, apiKey: "k" }).chat("mini") }),
    "openai",
    "mini",
  ],
  ["a call that failed", (baseURL) => ({ smart: { model: "google/down", baseURL } }), "gcp.gemini", "down"],
])("names the provider and model of %s", async (_, models, provider, model) => {
  const { chat } = await spansWith(models);
  expect([chat["gen_ai.provider.name"], chat["gen_ai.request.model"]]).toEqual([provider, model]);
});

it("takes the standard variables for headers and compression, and tries a busy collector again", async () => {
  const heard = [];
  const collector = await startPeer(async (request, response) => {
    const { resourceSpans } = await json(request.pipe(createGunzip()));
    const count = heard.push([
      request.url,
      request.headers["x-team"],
      resourceSpans[0].scopeSpans[0].spans[0].name,
    ]);
    response.writeHead(count === 1 ? 503 : 200).end();
  });
  vi.stubEnv("OTEL_EXPORTER_OTLP_ENDPOINT", collector);
  vi.stubEnv("OTEL_EXPORTER_OTLP_HEADERS", "x-team=shop");
  vi.stubEnv("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip");
  await (await runOnce(tool({ name: "ping", effect: "read", run: () => 1 }))).app.close();
  expect(heard).toEqual(Array(2).fill(["/v1/traces", "shop", "execute_tool ping"]));
});
