import { createRequire } from "node:module";
import { createOpenAI } from "@ai-sdk/openai";
import { expect, onTestFinished, test } from "vitest";
import { createEmbedder } from "../../src/models/embeddings.js";
import { startModelServer } from "../support/model-server.js";

const ok = (body) => ({ status: 200, body });
const openAI = ({ body }) => ok({ data: body.input.map((text) => ({ embedding: [text.length] })) });
const google = ({ body }) =>
  ok({ embeddings: body.requests.map(({ content }) => ({ values: [content.parts[0].text.length] })) });
const qwen = ({ body }) =>
  ok({
    output: {
      embeddings: body.input.texts.map((text, at) => ({ text_index: at, embedding: [text.length] })),
    },
  });

async function serve(handler) {
  const server = await startModelServer(handler);
  onTestFinished(server.close);
  return server;
}

const texts = Array.from({ length: 12 }, (_, at) => "x".repeat(at + 1));
const lengths = texts.map((text) => [text.length]);

test.each([
  ["openai/small", "OPENAI_API_KEY", openAI, ["/v1/embeddings"]],
  ["ollama/small", "OLLAMA_API_KEY", openAI, ["/v1/embeddings"]],
  ["google/small", "GEMINI_API_KEY", google, ["/v1/models/small:batchEmbedContents"]],
  [
    "qwen/small",
    "DASHSCOPE_API_KEY",
    qwen,
    Array(2).fill("/v1/services/embeddings/text-embedding/text-embedding"),
  ],
])("%s embeds in order, with its key, in batches that it accepts", async (model, variable, reply, paths) => {
  const { baseURL, requests } = await serve(reply);
  const settings = { model, baseURL, apiKeyEnv: variable };
  expect(await createEmbedder(settings, { env: { [variable]: "the-key" } })(texts)).toEqual(lengths);
  expect(requests.map(({ path }) => path)).toEqual(paths);
  expect(Object.values(requests[0].headers).join()).toContain("the-key");
});

test("a server of one's own gets its headers and options, and no provider's key", async () => {
  const { baseURL, requests } = await serve(openAI);
  const settings = { baseURL, model: "local/small", headers: { "x-token": "t" }, options: { dimensions: 8 } };
  await createEmbedder(settings, { env: { OPENAI_API_KEY: "the-key" } })(texts);
  const [{ body, headers }] = requests;
  expect([body.model, body.dimensions, headers["x-token"]]).toEqual(["local/small", 8, "t"]);
  expect(headers.authorization).toBeUndefined();
});

test("a model object is used as it is", async () => {
  const { baseURL } = await serve(openAI);
  const model = createOpenAI({ baseURL, apiKey: "k" }).embeddingModel("small");
  expect(await createEmbedder(model)(texts)).toEqual(lengths);
});

test("a rate limit is waited out, twice at most", async () => {
  const limited = {
    status: 429,
    body: { error: { message: "Slow down." } },
    headers: { "retry-after": "0" },
  };
  const { baseURL, requests } = await serve((request, at) => (at === 2 ? openAI(request) : limited));
  const embed = createEmbedder({ baseURL, model: "small" });
  expect(await embed(texts)).toEqual(lengths);
  await expect(embed(texts)).rejects.toThrow("is rate-limited");
  expect(requests).toHaveLength(6);
});

test("a refused key is not tried again, and is not shown", async () => {
  const { baseURL, requests } = await serve(() => ({
    status: 401,
    body: { error: { message: "Bad: secret-1" } },
  }));
  const embed = createEmbedder({ baseURL, model: "small", apiKey: "secret-1" }, { name: "mine" });
  await expect(embed(texts)).rejects.toThrow('Bad: [key]. Check "apiKey" of model "mine".');
  expect(requests).toHaveLength(1);
});

test("a call that hangs can be aborted", async () => {
  const stop = new AbortController();
  const { baseURL } = await serve(() => new Promise(() => stop.abort(new Error("Enough."))));
  await expect(createEmbedder({ baseURL, model: "small" })(texts, stop.signal)).rejects.toThrow("Enough.");
});

test.each([
  ["openai/small", "Set the environment variable OPENAI_API_KEY"],
  ["opnai/small", 'Did you mean "openai"?'],
  ["local/", "no Hugging Face id or folder"],
  [{ model: "deepseek/chat", apiKey: "k" }, "a provider with no embeddings"],
  [{ model: "ollama/small", fallbacks: [] }, 'has the unknown option "fallbacks"'],
  [createOpenAI({ apiKey: "k" }).chat("big"), "is not an embedding model"],
  [null, "must be a name"],
])("config %# is refused at once", (config, message) => {
  expect(() => createEmbedder(config, { env: {} })).toThrow(message);
});

test("a local model says how to get its package, which is not installed by default", () => {
  expect(() => createRequire(import.meta.url).resolve("@huggingface/transformers")).toThrow();
  expect(() => createEmbedder("local/Xenova/all-MiniLM-L6-v2")).toThrow(
    "npm install @huggingface/transformers",
  );
});
