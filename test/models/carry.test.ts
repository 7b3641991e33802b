import { describe, expect, test } from "vitest";
import { userMessage } from "../../src/core/model.js";
import { chunk } from "../support/model-server.js";
import { lookup, serve } from "./harness.js";

/** The request that follows a reply, made by a new gateway from the reply's JSON, as after a restart. */
async function nextRequest(model, reply) {
  const first = await serve(reply, { model });
  const result = await first.call({ tools: [lookup] });
  expect(result.failure).toBeUndefined();
  const parts = JSON.parse(JSON.stringify(result.reply.parts));
  const results = parts
    .filter(({ type }) => type === "call")
    .map(({ id, name }) => ({
      role: "tool",
      callId: id,
      name,
      parts: [{ type: "text", text: "found" }],
      failed: false,
    }));
  const second = await serve(reply, { model });
  await second.call({
    tools: [lookup],
    messages: [userMessage("Hi"), { role: "assistant", parts }, ...results],
  });
  return second.requests[0].body;
}

const block = (index, content_block, ...deltas) => [
  { type: "content_block_start", index, content_block },
  ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
  { type: "content_block_stop", index },
];
const anthropic = [
  { type: "message_start", message: { id: "m", model: "claude", usage: { input_tokens: 5 } } },
  ...block(
    0,
    { type: "thinking", thinking: "" },
    { type: "thinking_delta", thinking: "Hm." },
    { type: "signature_delta", signature: "SIGNED" },
  ),
  ...block(1, { type: "redacted_thinking", data: "HIDDEN" }),
  ...block(
    2,
    { type: "tool_use", id: "t", name: "lookup" },
    { type: "input_json_delta", partial_json: "{}" },
  ),
  { type: "message_delta", delta: { stop_reason: "tool_use" }, usage: { output_tokens: 5 } },
  { type: "message_stop" },
];

const item = (output_index, done, added = done) => [
  { type: "response.output_item.added", output_index, item: added },
  { type: "response.output_item.done", output_index, item: done },
];
const openai = [
  { type: "response.created", response: { id: "r", created_at: 1, model: "gpt-5" } },
  ...item(
    0,
    { type: "reasoning", id: "rs_1", encrypted_content: "SEALED" },
    { type: "reasoning", id: "rs_1" },
  ),
  ...item(1, {
    type: "function_call",
    id: "fc_1",
    call_id: "c",
    name: "lookup",
    arguments: "{}",
    status: "completed",
  }),
  { type: "response.completed", response: { usage: { input_tokens: 5, output_tokens: 5 } } },
];

const functionCall = { name: "lookup", args: { id: 1 } };
const google = [
  { candidates: [{ content: { parts: [{ functionCall, thoughtSignature: "SIGNED" }, { functionCall }] } }] },
  { candidates: [{ content: { parts: [{ text: "" }] }, finishReason: "STOP" }] },
];

describe("a provider's reasoning field is sent back, also after a restart", () => {
  test.each(["deepseek/deepseek-reasoner", "qwen/qwen3-max", "local"])(
    "reasoning_content, for %s",
    async (model) => {
      const { messages } = await nextRequest(model, { reasoning: "Hm.", calls: [{ name: "lookup" }] });
      expect(messages[2]).toMatchObject({ role: "assistant", reasoning_content: "Hm." });
    },
  );

  test("Anthropic's signed and redacted thinking", async () => {
    const { messages } = await nextRequest("anthropic/claude-haiku-4-5", { events: anthropic });
    expect(messages[1].content).toMatchObject([
      { type: "thinking", thinking: "Hm.", signature: "SIGNED" },
      { type: "redacted_thinking", data: "HIDDEN" },
      { type: "tool_use", id: "t" },
    ]);
  });

  test("OpenAI's encrypted reasoning, with nothing stored at OpenAI", async () => {
    const body = await nextRequest("openai/gpt-5", { events: openai });
    expect(body).toMatchObject({
      store: false,
      include: ["reasoning.encrypted_content"],
      tools: [{ strict: false }],
    });
    expect(body.input).toContainEqual(
      expect.objectContaining({ type: "reasoning", encrypted_content: "SEALED" }),
    );
  });

  test("Gemini's thought signature, with both results in one turn", async () => {
    const { contents } = await nextRequest("google/gemini-3-pro-preview", { events: google });
    expect(contents[1].parts[0].thoughtSignature).toBe("SIGNED");
    expect(contents.map(({ parts }) => parts.length)).toEqual([1, 2, 2]);
  });

  test("Gemini's thought signature through an OpenAI-compatible server", async () => {
    const extra_content = { google: { thought_signature: "SIGNED" } };
    const tool_calls = [{ index: 0, id: "c", function: { name: "lookup", arguments: "{}" }, extra_content }];
    const { messages } = await nextRequest("gemini-3", { events: [chunk({ tool_calls }, "tool_calls")] });
    expect(messages[2].tool_calls[0].extra_content).toEqual(extra_content);
  });
});

describe.each([
  ["anthropic/x", anthropic, { type: "error", error: { type: "overloaded_error", message: "Overloaded" } }],
  [
    "openai/x",
    openai,
    {
      type: "error",
      sequence_number: 9,
      error: { type: "server_error", code: "server_error", message: "Overloaded" },
    },
  ],
  ["google/x", google, { error: { code: 503, message: "Overloaded", status: "UNAVAILABLE" } }],
])("a stream from %s is a failed attempt", (model, events, error) => {
  test.each([
    ["without its last event", [], "without a finish reason"],
    ["with an error for its last event", [error], "Overloaded"],
  ])("%s", async (_, ending, text) => {
    const { call } = await serve({ events: [...events.slice(0, -1), ...ending] }, { model });
    expect((await call()).failure).toEqual({
      code: "model-unavailable",
      retryable: true,
      message: expect.stringContaining(text),
    });
  });
});

describe("Anthropic's cache", () => {
  async function marked(changes, settings = {}) {
    const { call, requests } = await serve(
      { events: anthropic },
      { model: "anthropic/claude-haiku-4-5", ...settings },
    );
    await call(changes);
    const { system, messages } = requests[0].body;
    return [system, messages.at(-1).content].map((blocks) => blocks.at(-1).cache_control?.type);
  }

  test("is marked after the system prompt, and after a conversation that is likely to go on", async () => {
    expect(await marked({ tools: [lookup] })).toEqual(["ephemeral", "ephemeral"]);
    expect(await marked({})).toEqual(["ephemeral", undefined]);
    expect(await marked({ tools: [lookup] }, { promptCache: false })).toEqual([undefined, undefined]);
  });

  test("costs a quarter more to write, also at a price that the user gave", async () => {
    const [{ message }, ...rest] = anthropic;
    const usage = { input_tokens: 5, cache_creation_input_tokens: 1000 };
    const events = [{ type: "message_start", message: { ...message, usage } }, ...rest];
    const { call } = await serve({ events }, { model: "anthropic/x", price: { input: 1e6, output: 0 } });
    expect((await call({ tools: [lookup] })).reply.usage.usd).toBe(1255);
  });
});
