import { agent, checkLive } from "convoke";
import { scriptedModel } from "convoke/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { refusal } from "../models/harness.js";
import { project } from "../support/cli.js";
import { startModelServer } from "../support/model-server.js";
import { PROVIDERS, type Script, standIn } from "./stand-ins/index.js";

const obliges: Script = ({ texts, tools }) => {
  if (texts[0].includes("JSON")) return { text: '{"city": "Paris"}' };
  return tools.length > 0 && texts.length === 1
    ? { calls: [{ name: tools[0].name, input: { id: "A-17" } }] }
    : { text: "Hello." };
};
const linesOf = (calls) => calls.map(({ model, shape, status }) => `${model} ${shape} ${status}`);
const failuresOf = ({ calls }) => calls.filter(({ status }) => status === "failed");

test.each(PROVIDERS)("%s passes each shape, in four requests", async (provider) => {
  const { settings, requests, refusals } = await standIn(provider, obliges);
  const { ok, calls } = await checkLive({ models: { m: settings } });
  expect(linesOf(calls)).toEqual(["m text passed", "m tools passed", "m structured passed"]);
  expect([ok, refusals, requests.length, calls.flatMap(({ usage }) => usage).length]).toEqual([
    true,
    [],
    4,
    4,
  ]);
});

test.each(PROVIDERS)("a retired name at %s fails once, with what to check", async (provider) => {
  const { settings, requests } = await standIn(provider, obliges);
  const { ok, calls } = await checkLive({ models: { m: { ...settings, model: `${settings.model}-old` } } });
  expect(linesOf(calls)).toEqual(["m text failed", "m tools skipped", "m structured skipped"]);
  expect([ok, requests.length]).toEqual([false, 1]);
  expect(calls[0].message).toMatch(/Check the name ".*-old"/);
});

test.each(PROVIDERS.filter((provider) => provider !== "ollama"))(
  "a wrong key at %s says where it is set, and is not shown",
  async (provider) => {
    const { settings } = await standIn(provider, obliges);
    const report = await checkLive({ models: { m: { ...settings, apiKey: "wrong-secret" } } });
    expect(failuresOf(report)).toMatchObject([
      { code: "bad-key", message: expect.stringContaining('"apiKey" of model "m"') },
    ]);
    expect(JSON.stringify(report)).not.toContain("wrong-secret");
  },
);

const hasResult = ({ messages }) => messages.at(-1).role === "tool";

test.each([
  [
    "takes no tools",
    (body) => body.tools && refusal("x does not support tools"),
    "tools",
    'calls: "constrained"',
  ],
  [
    "gives calls as text",
    (body) => body.tools && "<tool_call>find_order</tool_call>",
    "tools",
    'calls: "constrained"',
  ],
  ["refuses a tool's result", (body) => hasResult(body) && refusal("Unknown role"), "tools", "Unknown role"],
  [
    "refuses a schema without saying so",
    (body) => body.response_format && refusal("Bad request"),
    "structured",
    'structured: "json"',
  ],
  ["ignores a schema", (body) => body.response_format && "Paris.", "structured", 'wrote "Paris."'],
  [
    "opens <think> itself",
    (body) => !body.tools && !body.response_format && "hm </think> Hi",
    "text",
    "startsThinking: true",
  ],
  ["is rate-limited", () => refusal("Slow down", 429), "text", "requestsPerMinute"],
  ["is down", () => refusal("Bad gateway", 502), "text", "the server is up"],
])("a server that %s fails that shape alone, with the remedy", async (_, fault, shape, remedy) => {
  const usual = (body) => {
    if (body.response_format) return { json: { city: "Paris" } };
    return body.tools && !hasResult(body) ? { calls: [{ name: "find_order" }] } : "Hello.";
  };
  const server = await startModelServer(({ body }) => fault(body) || usual(body));
  onTestFinished(server.close);
  const report = await checkLive({ models: { m: { model: "x", baseURL: server.baseURL } } });
  expect(failuresOf(report)).toMatchObject([{ shape, message: expect.stringContaining(remedy) }]);
});

test("a fallback hides no fault, and a model with no key stops no other's check", async () => {
  vi.stubEnv("NO_SUCH_KEY", "");
  onTestFinished(() => void vi.unstubAllEnvs());
  const [down, up] = [await standIn("openai", () => "down"), await standIn("deepseek", obliges)];
  const keyless = { ...up.settings, apiKey: undefined, apiKeyEnv: "NO_SUCH_KEY" };
  const report = await checkLive({
    models: { m: { ...down.settings, fallbacks: ["up"] }, keyless, up: up.settings },
  });
  expect(failuresOf(report)).toMatchObject([
    { model: "m", code: "model-unavailable" },
    { model: "keyless", code: "bad-config", message: expect.stringContaining("NO_SUCH_KEY") },
  ]);
  expect(up.requests).toHaveLength(4);
});

test("a model that an agent names directly is called, and a scripted one is not", async () => {
  const { connection, requests } = await standIn("openai", obliges);
  vi.stubEnv("OPENAI_BASE_URL", connection.baseURL);
  onTestFinished(() => void vi.unstubAllEnvs());
  const script = scriptedModel(["Unused."]);
  const { calls } = await checkLive({
    models: { script },
    runs: [agent({ name: "a", model: "openai/gpt-5" })],
  });
  expect(linesOf(calls)).toEqual(expect.arrayContaining(["script text skipped", "openai/gpt-5 text failed"]));
  expect([script.calls.length, requests.length]).toEqual([0, 1]);
});

test.each(["openai/text-embedding-3-small", "google/gemini-embedding-001", "ollama/all-minilm"])(
  "%s is asked for an embedding",
  async (model) => {
    const { connection } = await standIn(model.split("/")[0].replace("google", "gemini"), obliges);
    const { calls } = await checkLive({ embeddings: { e: { ...connection, model } } });
    expect([linesOf(calls), calls[0].usage.length]).toEqual([["e embedding passed"], 1]);
  },
);

test("`convoke check` calls models only with --live, and then exits 1 if one fails", async () => {
  const { settings, connection, requests } = await standIn("openai", obliges);
  const embeddings = { e: { ...connection, model: "openai/gpt-5" } };
  const { cli, json, write } = project({ "convoke.yaml": JSON.stringify({ models: { smart: settings } }) });
  expect([(await cli("check")).code, requests.length]).toEqual([0, 0]);
  expect(await cli("check", "--live")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/smart +structured +passed/),
  });

  write("convoke.yaml", JSON.stringify({ models: { smart: settings }, embeddings }));
  expect(await cli("check", "--live")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/e +embedding +failed: .*Check the name "gpt-5"/),
  });
  const { code, value } = await json("check", "--live");
  expect([code, value.ok, linesOf(value.live).at(-1)]).toEqual([1, false, "e embedding failed"]);
});
