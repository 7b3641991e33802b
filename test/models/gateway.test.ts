import { createDeepSeek } from "@ai-sdk/deepseek";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { textOfParts, userMessage } from "../../src/core/model.js";
import { chunk } from "../support/model-server.js";
import { lookup, refusal, serve } from "./harness.js";

describe("text", () => {
  test("streams in pieces, without the <think> block", async () => {
    const { call, shown } = await serve("<think>secret</think>\n\nHello there, 世界");
    const { reply } = await call();
    expect(shown.length).toBeGreaterThan(1);
    expect(shown.join("")).toBe("Hello there, 世界");
    expect(reply.finish).toBe("stop");
  });

  test("waits for </think> where the config says that the template opens it", async () => {
    const { call, shown } = await serve("secret</think>Hello", { startsThinking: true });
    await call();
    expect(shown.join("")).toBe("Hello");
  });

  test("waits for </think> once a reply has shown that the template opens it", async () => {
    const { call, shown } = await serve("secret\n</think>\n\nHello");
    await call({}, { onText: undefined });
    await call();
    expect(shown.join("")).toBe("Hello");
  });

  test("is read from one plain JSON body, with one request", async () => {
    const { call, shown, requests } = await serve({
      text: "Hello",
      calls: [{ name: "lookup" }],
      plain: true,
      finish: null,
    });
    const { reply } = await call();
    expect(reply).toMatchObject({
      parts: [{ text: "Hello" }, { name: "lookup" }],
      usage: { inputTokens: 10 },
    });
    expect([shown, requests.length]).toEqual([["Hello"], 1]);
  });

  test.each([
    ["length", "length"],
    ["model_length", "length"],
    ["content_filter", "filtered"],
    ["eos", "stop"],
  ])("that finishes with %s is reported as %s", async (raw, finish) => {
    const { call } = await serve({ text: "Hello", finish: raw });
    expect((await call()).reply.finish).toBe(finish);
  });
});

describe("tool calls", () => {
  test("names that providers refuse are mapped there and back", async () => {
    const names = ["查订单", "查物流", "a".repeat(80), `${"a".repeat(80)}b`, "shop.refund", "1st", "lookup"];
    const tools = names.map((name) => ({ ...lookup, name }));
    const offered = ({ body }) => body.tools.map((tool) => tool.function.name);
    const { call, requests } = await serve((seen) => ({ calls: offered(seen).map((name) => ({ name })) }));
    const { parts } = (await call({ tools })).reply;
    expect(parts.map(({ name }) => name)).toEqual(names);
    for (const name of offered(requests[0])) expect(name).toMatch(/^[a-zA-Z_][\w-]{0,63}$/);

    await call({ tools, messages: [{ role: "assistant", parts }] });
    expect(requests[1].body.messages[1].tool_calls.map((past) => past.function.name)).toEqual(
      offered(requests[0]),
    );
  });

  test("ids are never empty, and unique in the conversation", async () => {
    const calls = ["", "same", "same", "old"].map((id) => ({ name: "lookup", id }));
    const { call } = await serve({ calls, plain: true });
    const messages = [
      { role: "assistant", parts: [{ type: "call", id: "old", name: "lookup", arguments: "{}" }] },
    ];
    const ids = (await call({ messages })).reply.parts.map(({ id }) => id);
    expect(new Set([...ids, "old", ""]).size).toBe(6);
  });

  test("arguments that are not JSON are kept, and the next request is still valid", async () => {
    const { call, requests } = await serve({
      calls: [
        { name: "lookup", input: '{"id": oops' },
        { name: "lookup", input: "" },
      ],
    });
    const { parts } = (await call({ tools: [lookup] })).reply;
    expect(parts.map((part) => part.arguments)).toEqual(['{"id": oops', "{}"]);
    await call({ messages: [{ role: "assistant", parts }] });
    const [past] = requests[1].body.messages[1].tool_calls;
    expect(JSON.parse(past.function.arguments)).toEqual({ invalid_arguments: '{"id": oops' });
  });
});

describe("usage", () => {
  const usage = {
    prompt_tokens: 1000,
    completion_tokens: 100,
    prompt_tokens_details: { cached_tokens: 400 },
    completion_tokens_details: { reasoning_tokens: 30 },
  };

  test("has cached and reasoning tokens, at the configured price", async () => {
    const { call } = await serve({ text: "ok", usage }, { price: { input: 2, output: 10, cached: 0.5 } });
    const counts = { inputTokens: 1000, outputTokens: 100, cachedTokens: 400, reasoningTokens: 30 };
    expect((await call()).reply.usage).toEqual({ model: "local", ...counts, usd: 0.0024 });
  });

  test("has a list price for a provider's model, and none for the same name on a local server", async () => {
    const local = await serve({ text: "ok", usage }, { model: "deepseek/deepseek-chat" });
    expect((await local.call()).reply.usage.usd).toBeNull();
    const model = createDeepSeek({ baseURL: local.baseURL, apiKey: "k" })("deepseek-chat");
    const listed = await serve("unused", { model, baseURL: undefined });
    expect((await listed.call()).reply.usage.usd).toBeGreaterThan(0);
  });

  test.each([null, { prompt_tokens: 0, completion_tokens: 0 }, { prompt_tokens: -5, completion_tokens: -5 }])(
    "that a stream reports as %j is estimated and marked so, never zero",
    async (reported) => {
      const { call } = await serve({ text: "这个订单已经发货了".repeat(10), usage: reported });
      const estimate = (await call()).reply.usage;
      expect(estimate.estimated).toBe(true);
      expect(estimate.inputTokens).toBeGreaterThan(0);
      expect(estimate.outputTokens).toBeGreaterThan(45);
    },
  );

  test("is estimated for a call aborted after it produced output", async () => {
    const controller = new AbortController();
    const { call } = await serve({ events: [chunk({ content: "Some words" })], after: "hang" });
    const result = await call({}, { signal: controller.signal, onText: () => controller.abort() });
    expect(result).toMatchObject({
      failure: { code: "cancelled" },
      usage: { estimated: true, outputTokens: 2 },
    });
  });

  test("is absent for a call aborted before it began, which sends nothing", async () => {
    const { call, requests } = await serve("ok");
    const result = await call({}, { signal: AbortSignal.abort() });
    expect([result.failure.code, result.usage, requests]).toEqual(["cancelled", undefined, []]);
  });
});

describe.each(["local", "deepseek/x", "qwen/x"])(
  "a broken reply from %s is a failed attempt, not an empty answer",
  (model) => {
    const start = chunk({ content: "Half an ans" });
    const error = { error: { message: "Upstream gave up", code: 400 } };

    test.each([
      ["an error inside a 200 stream", { events: [start, error, chunk({}, "stop")] }, /Upstream gave up/],
      ["a stream with no finish reason", { events: [start, "[DONE]"] }, /without a finish reason/],
      ["a stream that finishes with an error", { events: [start, chunk({}, "error")] }, /"error"/],
      ["a dropped connection", { events: [start], after: "drop" }, /127\.0\.0\.1/],
    ])("%s", async (_, reply, message) => {
      const { call, requests } = await serve(reply, { model });
      const { failure, usage } = await call();
      expect(failure).toEqual({
        code: "model-unavailable",
        retryable: true,
        message: expect.stringMatching(message),
      });
      expect(usage.estimated).toBe(true);
      expect(requests).toHaveLength(1);
    });

    test.each([
      ["an error as a plain 200 body", error, /Upstream gave up/],
      ["an empty body", "", /without a finish reason/],
      ["a web page", "<html></html>", /web page.*baseURL/],
    ])("%s", async (_, body, message) => {
      const { call } = await serve({ status: 200, body }, { model });
      expect((await call()).failure).toMatchObject({
        retryable: true,
        message: expect.stringMatching(message),
      });
    });
  },
);

describe("failures", () => {
  test.each([
    [refusal("You exceeded your current quota", 429, { code: "insufficient_quota" }), "rate-limited", false],
    [refusal("Insufficient Balance", 402), "rate-limited", false],
    [
      refusal("Request too large: the input or output tokens must be reduced", 429),
      "context-too-long",
      false,
    ],
    [refusal("Oops", 500), "model-unavailable", true],
    [{ status: 502, body: "<h1>Bad gateway</h1>" }, "model-unavailable", true],
    [refusal("Forbidden", 403), "bad-key", false],
    [refusal("API key not valid. Please pass a valid API key."), "bad-key", false],
    [refusal("request (20000 tokens) exceeds the available context size"), "context-too-long", false],
    [refusal("No such model", 404), "model-refused", false],
  ])("%j is %s, retryable %s, after one request", async (reply, code, retryable) => {
    const { call, requests } = await serve(reply);
    expect(await call()).toEqual({
      ok: false,
      failure: { code, retryable, message: expect.stringContaining('"m"') },
    });
    expect(requests).toHaveLength(1);
  });

  test.each([
    refusal("Slow down", 429),
    refusal("Allocated quota exceeded", 429, { code: "insufficient_quota" }),
    { events: [{ error: { message: "Busy", code: 429 } }] },
    { ...refusal("Slow down", 429), headers: { "retry-after": "soon" } },
    { ...refusal("Slow down", 429), headers: { "retry-after": "Wed, 21 Oct 2015 07:28:00 GMT" } },
  ])("%j is waited out", async (reply) => {
    const { call, requests } = await serve((_, index) => (index === 0 ? reply : "ok"));
    expect([(await call()).ok, requests.length]).toEqual([true, 2]);
  });

  test.each([
    [{ "retry-after": "86400" }, {}, 3_600_000],
    [{ "retry-after": "1", "retry-after-ms": "400000" }, {}, 400_000],
    [{ "retry-after": new Date(Date.now() + 1e9).toUTCString() }, {}, 3_600_000],
    [{}, { details: [{ retryDelay: "600s" }] }, 600_000],
  ])(
    "a 429 that asks for a very long wait gives it to the caller, up to an hour (%#)",
    async (headers, fields, wait) => {
      const { call } = await serve({ ...refusal("Slow down", 429, fields), headers });
      expect(await call()).toMatchObject({
        failure: { code: "rate-limited", retryable: true },
        retryAfterMs: wait,
      });
    },
  );

  test("a reply that stalls is a timeout, with what it used", async () => {
    const { call } = await serve({ events: [chunk({ content: "Some words" })], after: "hang" });
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const result = await call(
      {},
      { timeoutMs: 50, onText: () => setImmediate(() => vi.advanceTimersByTime(50)) },
    );
    expect(result).toMatchObject({
      failure: { code: "timeout", retryable: true, message: expect.stringContaining("50 ms") },
      usage: { estimated: true, outputTokens: 2 },
    });
  });

  test("a server that is down is named", async () => {
    const { call, close, baseURL } = await serve("ok");
    await close();
    const message = expect.stringContaining(`${baseURL} could not be reached`);
    expect((await call()).failure).toEqual({ code: "model-unavailable", retryable: true, message });
  });

  test("a message holds no key that the server echoes, and no control character", async () => {
    const echo = ({ headers }) =>
      refusal(`\u001b[2JBad ${headers.authorization} and ${headers["x-token"]}`, 401);
    const { call } = await serve(echo, { apiKey: "hunter2", headers: { "x-token": "a.long+secret" } });
    expect((await call()).failure.message).toContain(": [2JBad Bearer [key] and [key]. Check");
  });

  test("options that the client rejects are not worth a retry", async () => {
    const { call, requests } = await serve("ok", { model: "deepseek/x", options: { thinking: 1 } });
    expect((await call()).failure).toMatchObject({ code: "model-refused", retryable: false });
    expect(requests).toEqual([]);
  });
});

test("an empty turn is left out of the prompt, and a lone surrogate is replaced", async () => {
  const { call, requests } = await serve("ok");
  const messages = [userMessage("a\ud800"), { role: "assistant", parts: [{ type: "text", text: "" }] }];
  expect(textOfParts((await call({ system: "", messages })).reply.parts)).toBe("ok");
  expect(requests[0].body.messages).toEqual([{ role: "user", content: "a\ufffd" }]);
});
