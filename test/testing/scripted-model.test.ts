import { scriptedModel } from "convoke/testing";
import { expect, test } from "vitest";
import { createModelGateway } from "../../src/models/gateway.js";
import { lookup, request } from "../models/harness.js";

function caller(model) {
  const gateway = createModelGateway({ m: model }, {});
  return (changes = {}, options = {}) =>
    gateway.call(request(changes), { signal: new AbortController().signal, ...options });
}

test("steps play in order, in each of their forms", async () => {
  const model = scriptedModel([
    "Hello",
    { json: { a: 1 }, reasoning: "Hm.", finish: "length", usage: { inputTokens: 7, outputTokens: 3 } },
    {
      text: "Looking.",
      calls: [
        { name: "lookup", input: { id: 1 } },
        { name: "lookup", input: "{oops" },
      ],
    },
    async (call) => `You said ${call.messages[0].text}`,
  ]);
  const call = caller(model);
  expect((await call()).reply).toMatchObject({ parts: [{ text: "Hello" }], usage: { estimated: true } });
  expect((await call()).reply).toEqual({
    parts: [
      { type: "reasoning", text: "Hm." },
      { type: "text", text: '{"a":1}' },
    ],
    finish: "length",
    usage: { model: "scripted", inputTokens: 7, outputTokens: 3, usd: null },
  });
  expect((await call()).reply.parts).toMatchObject([
    { text: "Looking." },
    { arguments: '{"id":1}' },
    { arguments: "{oops" },
  ]);
  expect((await call()).reply.parts[0].text).toBe("You said Hi");
  model.assertDone();
});

test("each call is recorded as the engine made it, with tools under their own names", async () => {
  const model = scriptedModel(() => "ok");
  const schema = { type: "object", properties: { a: { type: "number" } }, required: ["a"] };
  const messages = [
    { role: "user", parts: [{ type: "text", text: "Hi" }] },
    { role: "assistant", parts: [{ type: "call", id: "1", name: "lookup", arguments: '{"id":1}' }] },
    { role: "tool", callId: "1", name: "lookup", parts: [{ type: "text", text: "found" }], failed: false },
  ];
  await caller(model)({ messages, tools: [{ ...lookup, name: "查订单" }] });
  await caller(model)({ schema, temperature: 0.2 });
  expect(model.calls[0]).toMatchObject({
    system: "Be brief.",
    messages: [{ role: "user" }, { role: "assistant" }, { role: "tool" }],
    prompt: 'Be brief.\n\nHi\n\nlookup({"id":1})\n\nfound',
    tools: ["查订单"],
    maxOutputTokens: 8192,
  });
  expect([model.calls[1].schema, model.calls[1].temperature]).toEqual([schema, 0.2]);
  model.assertDone();
});

test("text streams in several pieces that split no character", async () => {
  const pieces = [];
  await caller(scriptedModel(["😀😀😀😀😀"]))({}, { onText: (piece) => pieces.push(piece) });
  expect(pieces).toEqual(["😀😀😀", "😀😀"]);
});

test("a scripted error fails as that HTTP status would", async () => {
  const result = await caller(scriptedModel([{ error: { status: 429, retryAfter: 900 } }]))();
  expect(result).toMatchObject({ failure: { code: "rate-limited", retryable: true }, retryAfterMs: 900_000 });
});

test("a call past the end fails for good, and assertDone reports it", async () => {
  const model = scriptedModel([]);
  const { failure } = await caller(model)();
  expect(failure).toMatchObject({ retryable: false, message: expect.stringContaining("call 1 came") });
  expect(() => model.assertDone()).toThrow("The script has 0 step(s)");
});

test("a fault in the script is reported as it is, whatever words it holds", async () => {
  const model = scriptedModel(() => {
    throw new Error("expected the schema and the context length");
  });
  const { failure } = await caller(model)({ schema: { type: "object" } });
  expect(failure).toMatchObject({ code: "model-refused", retryable: false });
  expect(model.calls).toHaveLength(1);
  expect(() => model.assertDone()).toThrow("expected the schema");
});

test("assertDone reports unused steps", () => {
  expect(() => scriptedModel(["a"]).assertDone()).toThrow("Only 0 of the script's 1 steps ran.");
});

test.each([
  ["a delay", () => ({ text: "late", delayMs: 3_600_000 })],
  ["a step that ignores the signal", () => new Promise(() => {})],
])("an abort ends %s", async (_, step) => {
  const controller = new AbortController();
  const model = scriptedModel(() => {
    setImmediate(() => controller.abort());
    return step();
  });
  const result = await caller(model)({}, { signal: controller.signal });
  expect(result.failure.code).toBe("cancelled");
  expect(model.calls[0].signal.aborted).toBe(true);
});
