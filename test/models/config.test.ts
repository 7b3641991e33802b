import { scriptedModel } from "convoke/testing";
import { expect, test } from "vitest";
import { createModelGateway } from "../../src/models/gateway.js";
import { resolveTarget } from "../../src/models/target.js";
import { refusal, request, serve } from "./harness.js";

const baseURL = "http://127.0.0.1:8080/v1";
const check = (config, env = {}, name = "smart") => createModelGateway({ smart: config }, env).check(name);
const badConfig = (text) =>
  expect.objectContaining({ code: "bad-config", message: expect.stringContaining(text) });

test.each([
  ["opnai/gpt-5", 'Did you mean "openai"?'],
  ["gpt-5", 'Write "provider/gpt-5"'],
  ["openai/", "no model's name"],
  ["openai-compatible/x", 'needs a "baseURL"'],
  [5, "must be a name"],
  [{ baseURL }, 'needs "model"'],
  [{ model: "x", base_url: baseURL }, 'Did you mean "baseURL"?'],
  [{ model: "x", baseURL: "localhost:8080" }, "an http(s) URL"],
  [{ model: "x", baseURL: `${baseURL}/chat/completions` }, "an http(s) URL"],
  [{ model: "x", baseURL, price: { input: 1 } }, 'needs "price.output"'],
  [{ model: "x", baseURL, price: { input: 1, output: 1, cache: 1 } }, 'Did you mean "cached"?'],
  [{ model: "x", baseURL, headers: { a: "b\r\nc: d" } }, 'needs "headers"'],
  [{ model: "x", baseURL, apiKey: "密钥" }, "not one line of ASCII"],
  [{ model: "x", baseURL, apiKeyEnv: "MY_KEY" }, "Set the environment variable MY_KEY"],
  [{ model: "x", baseURL, concurrency: 0 }, 'needs "concurrency" to be a whole number above 0'],
  [{ model: "x", baseURL, requestsPerMinute: "60" }, 'needs "requestsPerMinute"'],
  [{ model: "x", baseURL, tokensPerMinute: 1.5 }, 'needs "tokensPerMinute"'],
  [{ model: "x", baseURL, fallbacks: "other" }, 'needs "fallbacks" to be a list'],
  [{ model: "x", baseURL, fallbacks: ["smart"] }, "in a circle: smart -> smart"],
  [{ model: "x", baseURL, fallbacks: ["openai/x"] }, "OPENAI_API_KEY"],
  [{ ...scriptedModel([]), specificationVersion: "v5" }, "AI SDK 6 or 7"],
  [{ model: { ...scriptedModel([]), specificationVersion: "v2" } }, "AI SDK 6"],
  [{ model: scriptedModel([]), baseURL }, 'ignores "baseURL"'],
])("a bad config is refused with its cause (%#)", (config, text) => {
  expect(() => check(config)).toThrow(badConfig(text));
});

test("fallbacks may meet again, but not go in a circle or name nothing", () => {
  const to = (...fallbacks) => ({ model: "x", baseURL, fallbacks });
  const checkAll = (models) => () => createModelGateway(models, {}).check("a");
  expect(checkAll({ a: to("b", "c"), b: to("c"), c: to() })).not.toThrow();
  expect(checkAll({ a: to("b"), b: to("c"), c: to("b") })).toThrow(badConfig("circle: b -> c -> b"));
  expect(checkAll({ a: to("bakup"), backup: to() })).toThrow(
    /"a" falls back to "bakup".*Did you mean "backup"/,
  );
});

test("a key put in the wrong place is not repeated", () => {
  expect(() => check({ model: "x", baseURL, apiKeyEnv: "sk-secret" })).toThrow(
    /^(?!.*secret).*not the key itself/,
  );
  expect(() => check({ model: "x", baseURL: "http://me:secret@127.0.0.1" })).toThrow(
    /^(?!.*secret).*no password/,
  );
});

test("an unknown alias gets the near miss, from check and from call", async () => {
  expect(() => check("ollama/qwen3", {}, "smrt")).toThrow(badConfig('Did you mean "smart"?'));
  expect(() => check("ollama/qwen3", {}, "constructor")).toThrow(badConfig("not among"));
  const result = await createModelGateway({}, {}).call(request(), { signal: new AbortController().signal });
  expect(result.failure).toEqual(badConfig('write "provider/model"'));
});

test.each([
  ["openai", "OPENAI_API_KEY", "authorization", "/v1/responses"],
  ["anthropic", "ANTHROPIC_API_KEY", "x-api-key", "/v1/messages"],
  ["google", "GOOGLE_GENERATIVE_AI_API_KEY", "x-goog-api-key", "/v1/models/x:streamGenerateContent?alt=sse"],
  ["deepseek", "DEEPSEEK_API_KEY", "authorization", "/v1/chat/completions"],
  ["qwen", "DASHSCOPE_API_KEY", "authorization", "/v1/chat/completions"],
  ["alibaba", "DASHSCOPE_API_KEY", "authorization", "/v1/chat/completions"],
])("%s needs %s, and sends it through its own client", async (provider, variable, header, path) => {
  const model = `${provider}/x`;
  expect(() => check(model)).toThrow(badConfig(variable));
  createModelGateway({}, { [variable]: "k" }).check(model);

  const { call, requests } = await serve(
    refusal("No.", 401),
    { model, apiKeyEnv: variable },
    { [variable]: "the-key\n" },
  );
  expect((await call()).failure).toMatchObject({
    code: "bad-key",
    message: expect.stringContaining(variable),
  });
  expect(requests[0].path).toBe(path);
  expect(requests[0].headers[header]).toMatch(/^(Bearer )?the-key$/);
});

test.each([
  ["Qwen/Qwen3-0.6B", "Qwen/Qwen3-0.6B"],
  ["openai-compatible/openai/gpt-oss-120b", "openai/gpt-oss-120b"],
  ["ollama/qwen3:8b", "qwen3:8b"],
])("%s at a baseURL is sent no other provider's key", async (model, sent) => {
  const { call, requests } = await serve("ok", { model }, { OPENAI_API_KEY: "a", DASHSCOPE_API_KEY: "b" });
  expect((await call()).ok).toBe(true);
  expect(requests[0].body.model).toBe(sent);
  expect(requests[0].headers.authorization).toBeUndefined();
});

test.each(["openai/gpt-oss-120b", "anthropic/x", "google/x", "deepseek/x", "qwen/x", "ollama/x"])(
  "%s at someone else's baseURL is not sent its provider's key",
  async (model) => {
    const variables = ["OPENAI", "ANTHROPIC", "GEMINI", "DEEPSEEK", "DASHSCOPE", "OLLAMA"];
    const env = Object.fromEntries(variables.map((name) => [`${name}_API_KEY`, "own-secret"]));
    const { call, requests } = await serve(refusal("No.", 401), { model }, env);
    expect((await call()).failure.message).toContain("apiKeyEnv");
    expect(JSON.stringify(requests[0])).not.toContain("own-secret");
  },
);

test.each([
  ["https://dashscope.aliyuncs.com/compatible-mode/v1", ["k"]],
  ["http://dashscope.aliyuncs.com/compatible-mode/v1", []],
  ["https://dashscope.aliyuncs.com.example.com/v1", []],
])("a provider's key for the address %s is %j", (baseURL, secrets) => {
  const target = resolveTarget("m", { m: { model: "qwen/x", baseURL } }, { DASHSCOPE_API_KEY: "k" });
  expect(target.secrets).toEqual(secrets);
});

test("a named variable, headers and provider options reach the server", async () => {
  const settings = { apiKeyEnv: "MY_KEY", headers: { "x-team": "a" }, options: { top_k: 3 } };
  const { call, requests } = await serve("ok", settings, { MY_KEY: "mine" });
  await call();
  expect(requests[0]).toMatchObject({
    headers: { authorization: "Bearer mine", "x-team": "a" },
    body: { top_k: 3 },
  });
});
