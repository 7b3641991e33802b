import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { agent, tool } from "convoke";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { userMessage } from "../../src/core/model.js";
import { createModelGateway } from "../../src/models/gateway.js";
import { lookup, refusal, request, serve } from "../models/harness.js";
import { chunk, startModelServer } from "../support/model-server.js";
import { PROVIDERS, standIn } from "./stand-ins/index.js";
import { pageReader, readsPages, runInMemory } from "./work.js";

const CHAT_MODELS = ["local", "openai-compatible/x", "deepseek/x", "qwen/x", "alibaba/x", "ollama/x"];
const signal = new AbortController().signal;

async function server(handler) {
  const started = await startModelServer(handler);
  onTestFinished(started.close);
  return started;
}

describe("calls that are all streamed at index 0", () => {
  const head = (id, name = "lookup", text = "") => ({
    index: 0,
    id,
    type: "function",
    function: { name, arguments: text },
  });
  const more = (text, id?) => ({ index: 0, id, function: { arguments: text } });
  const streamOf = (pieces) => ({
    events: [...pieces.map((one) => chunk({ tool_calls: [one] })), chunk({}, "tool_calls")],
  });
  const [one, two] = ['{"id":1}', '{"id":"}{"}'];
  const inTurn = [head("a"), more('{"id"'), more(":1}"), head("b"), more(two)];
  const callsOf = ({ reply }) => reply.parts.map((part) => [part.id, part.arguments]);

  describe.each(CHAT_MODELS)("are told apart for %s", (model) => {
    test.each([
      [
        "each name is followed by its arguments",
        inTurn,
        [
          ["a", one],
          ["b", two],
        ],
      ],
      [
        "each comes whole",
        [head("a", "lookup", one), head("b", "lookup", two)],
        [
          ["a", one],
          ["b", two],
        ],
      ],
      [
        "the names come first",
        [head("a"), head("b"), more(one), more(two)],
        [
          ["a", one],
          ["b", two],
        ],
      ],
      [
        "the pieces carry ids",
        [head("a"), head("b"), more(two, "b"), more(one, "a")],
        [
          ["a", one],
          ["b", two],
        ],
      ],
      [
        "the first takes no arguments",
        [head("a"), head("b"), more(two, "")],
        [
          ["a", "{}"],
          ["b", two],
        ],
      ],
      [
        "one call repeats its name",
        [head("a"), head("a", "lookup", '{"id"'), head("a", "lookup", ":1}")],
        [["a", one]],
      ],
    ])("where %s", async (_, pieces, calls) => {
      const { call } = await serve(streamOf(pieces), { model });
      expect(callsOf(await call({ tools: [lookup] }))).toEqual(calls);
    });
  });

  test("are told apart for a model object", async () => {
    const { baseURL } = await server(() => streamOf(inTurn));
    const m = createOpenAICompatible({ baseURL, name: "mine" })("x");
    expect(callsOf(await createModelGateway({ m }).call(request(), { signal }))).toEqual([
      ["a", one],
      ["b", two],
    ]);
  });
});

describe("OpenRouter", () => {
  const detail = (fields) => ({ type: "reasoning.text", format: "anthropic-claude-v1", index: 0, ...fields });
  const sealed = { type: "reasoning.encrypted", data: "SEALED", id: "c", index: 0 };
  const whole = [detail({ text: "Let me see.", signature: "SIGNED" }), sealed];
  const tool_calls = [{ index: 0, id: "c", function: { name: "lookup", arguments: "{}" } }];
  const pieces = [
    detail({ text: "Let me" }),
    detail({ text: " see." }),
    detail({ signature: "SIGNED" }),
    sealed,
  ];

  test.each([
    [
      "a stream",
      {
        events: [
          ...pieces.map((one) => chunk({ reasoning_details: [one] })),
          chunk({ tool_calls }, "tool_calls"),
        ],
      },
    ],
    ["one body", { status: 200, body: { choices: [{ message: { tool_calls, reasoning_details: whole } }] } }],
  ])("is sent back the reasoning_details of %s, whole", async (_, reply) => {
    const { call, requests } = await serve(reply);
    const parts = JSON.parse(JSON.stringify((await call()).reply.parts));
    await call({ messages: [...request().messages, { role: "assistant", parts }] });
    expect(requests[1].body.messages[2].reasoning_details).toEqual(whole);
  });

  test("cannot send reasoning_details without end", async () => {
    const piece = chunk({ reasoning_details: [{ ...sealed, data: "x".repeat(4_000_000) }] });
    const { call } = await serve({ events: [piece, piece, piece], after: "hang" });
    expect((await call()).failure.message).toContain("over the limit of 10 MB");
  });

  test("is sent Gemini's own signatures, and never the word that waives them", async () => {
    const standing = await standIn("openrouter", readsPages);
    await runInMemory(pageReader().reader, "Read.", { models: { m: standing.settings } });
    const sent = standing.requests[2].body.messages.flatMap(
      ({ reasoning_details = [] }) => reasoning_details,
    );
    expect(sent.flatMap(({ data }) => data?.slice(0, 10) ?? [])).toEqual(["openrouter", "openrouter"]);
  });

  const raw = JSON.stringify({ error: { message: "Unable to submit request.", status: "INVALID_ARGUMENT" } });
  const error = { message: "Provider returned error", code: 400, metadata: { raw, provider_name: "Google" } };
  test.each([
    ["a 400", { status: 400, body: { error } }],
    ["a stream", { events: [{ error, ...chunk({ content: "" }, "error") }] }],
  ])("has the words of the provider behind it shown, from %s", async (_, reply) => {
    const { call } = await serve(reply);
    expect((await call()).failure).toMatchObject({
      code: "model-refused",
      message: expect.stringContaining("Provider returned error (Google: Unable to submit request.)"),
    });
  });
});

describe("a content filter is final, and no fallback is asked", () => {
  const inspection = {
    error: { code: "data_inspection_failed", message: "Output data may contain inappropriate content." },
  };
  test.each([
    ...CHAT_MODELS.map((model) => [
      `Qwen's, in a stream, for ${model}`,
      model,
      { events: [chunk({ content: "So" }), inspection] },
    ]),
    ["Qwen's, before any text", "qwen/x", { events: [inspection] }],
    ["Qwen's, as a 400", "qwen/x", { status: 400, body: inspection }],
    ["DeepSeek's", "deepseek/x", refusal("Content Exists Risk")],
    ["Azure's", "openai/x", refusal("The response was filtered.", 400, { code: "content_filter" })],
    ["OpenRouter's", "local", refusal("Your input was flagged.", 403, { metadata: { flagged_input: "…" } })],
    ["Gemini's", "google/x", { events: [{ promptFeedback: { blockReason: "PROHIBITED_CONTENT" } }] }],
  ])("%s", async (_, model, reply) => {
    const [first, second] = [await server(() => reply), await server(() => "Gladly.")];
    const models = {
      m: { model, baseURL: first.baseURL, fallbacks: ["backup"] },
      backup: { model: "x", baseURL: second.baseURL },
    };
    const { outcome } = await runInMemory(agent({ name: "a", model: "m" }), "Go.", { models });
    expect([outcome.error?.code, first.requests.length, second.requests.length]).toEqual(["filtered", 1, 0]);
  });
});

describe("a call that its provider rejects as miswritten is corrected by the same model", () => {
  const groq = {
    error: {
      code: "tool_use_failed",
      type: "invalid_request_error",
      message: "Failed to call a function.",
      failed_generation: "<function=find rate limit",
    },
  };
  const find = tool({
    name: "find",
    effect: "read",
    input: z.object({ id: z.string() }),
    run: () => "Shipped.",
  });

  test.each([
    ["Groq's 400", { status: 400, body: groq }, "Failed to call a function."],
    [
      "Groq's error in a stream",
      { events: [chunk({ role: "assistant" }), groq] },
      "Failed to call a function.",
    ],
    ["Ollama's 500", refusal("error parsing tool call: invalid character", 500), "invalid character"],
    ["Gemini's finish reason", { finish: "MALFORMED_FUNCTION_CALL" }, "MALFORMED_FUNCTION_CALL"],
  ])("%s", async (_, rejected, reason) => {
    const replies = [rejected, { calls: [{ name: "find", input: { id: "A" } }] }, "It has shipped."];
    const [first, second] = [await server((_, at) => replies[at]), await server(() => "Gladly.")];
    const models = {
      m: { model: "x", baseURL: first.baseURL, fallbacks: ["backup"] },
      backup: { model: "x", baseURL: second.baseURL },
    };
    const { outcome } = await runInMemory(agent({ name: "a", model: "m", tools: [find] }), "Go.", { models });
    expect([outcome.output, second.requests.length]).toEqual(["It has shipped.", 0]);
    expect(first.requests[1].body.messages.at(-1).content).toContain(reason);
  });
});

describe("a prompt that Ollama cut in silence", () => {
  const long = "The parcel left the depot on Monday, and was seen again in Lyon. ".repeat(850);
  const asking = (text) => ({ messages: [userMessage(text)] });
  const counting = (prompt_tokens) => ({ text: "Fine.", usage: { prompt_tokens, completion_tokens: 2 } });

  test.each(["ollama/qwen3", "qwen3"])(
    "fails the run of %s, and names the server's setting",
    async (model) => {
      const { baseURL, requests } = await server(() => counting(4096));
      const { outcome } = await runInMemory(agent({ name: "a", model: "m" }), long, {
        models: { m: { model, baseURL } },
      });
      expect(outcome.error).toMatchObject({
        code: "context-too-long",
        message: expect.stringContaining("OLLAMA_CONTEXT_LENGTH"),
      });
      expect(requests).toHaveLength(1);
    },
  );

  test("is noticed where a tool loop's oldest messages were dropped, with or without the prefix", async () => {
    const standing = await standIn("ollama", readsPages, { contextTokens: 4096 });
    for (const model of ["ollama/qwen3", "qwen3"]) {
      const { reader } = pageReader({ pages: 24, words: 600 });
      const { outcome } = await runInMemory(reader, "Read.", {
        models: { m: { ...standing.settings, model } },
      });
      expect(outcome.error?.code).toBe("context-too-long");
    }
  });

  test.each([
    ["English", long, 12_750],
    ["Chinese, at two characters a token", "包裹周一离开仓库随后在里昂再次出现".repeat(600), 5100],
    ["rules and spaces, which make few tokens", `${"=".repeat(80)}${" ".repeat(80)}\n`.repeat(600), 1800],
    ["a count of only what was not cached", long, 9],
  ])("is not suspected for %s", async (_, text, counted) => {
    const { call } = await serve(counting(counted), { model: "ollama/qwen3" });
    expect((await call(asking(text))).ok).toBe(true);
  });

  test("at a fallback leaves the call to be tried again", async () => {
    const [down, small] = [await server(() => refusal("Down", 503)), await server(() => counting(4096))];
    const gateway = createModelGateway({
      m: { model: "x", baseURL: down.baseURL, fallbacks: ["small"] },
      small: { model: "ollama/x", baseURL: small.baseURL },
    });
    expect((await gateway.call(request(asking(long)), { signal })).failure).toMatchObject({
      retryable: true,
    });
  });
});

describe("a signature goes back only where it holds", () => {
  async function secondTurn(first, second, change = (asked) => asked) {
    const asked = request({ tools: [{ ...lookup, name: "page" }] });
    const { parts } = (await createModelGateway({ m: first }).call(asked, { signal })).reply;
    const calls = parts.filter(({ type }) => type === "call");
    const results = calls.map(({ id, name }) => ({
      role: "tool",
      callId: id,
      name,
      parts: [{ type: "text", text: "ok" }],
      failed: false,
    }));
    const messages = [...asked.messages, { role: "assistant", parts }, ...results];
    return createModelGateway({ m: second }).call(change({ ...asked, messages }), { signal });
  }

  test.each([
    ["the instructions", (asked) => ({ ...asked, system: "Be thorough." })],
    [
      "the thinking itself",
      (asked) => JSON.parse(JSON.stringify(asked).replace('"text":""', '"text":"[masked]"')),
    ],
    ["the tools", (asked) => ({ ...asked, tools: [...asked.tools, lookup] })],
    ["an earlier message", (asked) => ({ ...asked, messages: asked.messages.with(0, userMessage("Hello")) })],
  ])("not to Claude after a change to %s", async (_, change) => {
    const { settings, refusals } = await standIn("anthropic", readsPages);
    expect([(await secondTurn(settings, settings, change)).ok, refusals]).toEqual([true, []]);
  });

  test("not to another model that speaks the same protocol", async () => {
    const { settings, refusals } = await standIn("anthropic", readsPages);
    const options = { thinking: { type: "enabled", budgetTokens: 1024 } };
    const older = { ...settings, model: "anthropic/claude-haiku-4-5", options };
    expect([(await secondTurn(older, settings)).ok, refusals]).toEqual([true, []]);
  });

  test.each(PROVIDERS.filter((provider) => /open|anthropic|gemini/.test(provider)))(
    "and one that %s refuses all the same is left out, within the call",
    async (provider) => {
      const { settings, refusals } = await standIn(provider, readsPages);
      const spoil = (asked) =>
        JSON.parse(
          JSON.stringify(asked).replace(/"(openai-sealed|anthropic|gemini|openrouter)-(?=[\da-f]{6})/g, '"x'),
        );
      expect([(await secondTurn(settings, settings, spoil)).ok, refusals.length]).toEqual([true, 1]);
    },
  );
});

test.each([
  ["anthropic/x", /^[\w-]+$/],
  ["openai-compatible/anthropic/claude-sonnet-5-5", /^[\w-]+$/],
  ["mistral-small-latest", /^[a-zA-Z0-9]{9}$/],
  ["kimi-k2", /^functions\.t:0$/],
])("the call id functions.t:0 is sent to %s as %s, in the call and in its result", async (model, form) => {
  const { call, requests } = await serve(refusal("Enough.", 401), { model });
  const id = "functions.t:0";
  const parts = [{ type: "call", id, name: "t", arguments: "{}" }];
  await call({
    messages: [
      { role: "assistant", parts },
      { role: "tool", callId: id, name: "t", parts: [{ type: "text", text: "ok" }], failed: false },
    ],
  });
  const ids = Array.from(JSON.stringify(requests[0].body).matchAll(/id":"([^"]*)"/g), ([, one]) => one);
  expect(ids).toEqual([expect.stringMatching(form), ids[0]]);
});
