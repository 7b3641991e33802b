import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { textOfParts } from "../src/core/model.js";
import { serve } from "../test/models/harness.js";
import { dataPath, readData, readJsonLines } from "./data.js";

const CLIENTS = {
  openai: "openai",
  anthropic: "anthropic",
  deepseek: "deepseek",
  alibaba: "qwen",
  ollama: "ollama",
};
const STREAM = { "content-type": "text/event-stream" };

function filesIn(folder) {
  const names = readdirSync(dataPath("provider-replies", folder)).filter((name) => name !== "LICENSE");
  return names.map((name) => ({ name, text: readData("provider-replies", folder, name) }));
}

const recordings = [
  ...readJsonLines("provider-replies", "ruby_llm.jsonl").map((recording) => ({
    ...recording,
    name: recording.source.split("/").at(-1),
  })),
  ...filesIn("vercel-ai").map(({ name, text }) => {
    const streamed = name.endsWith(".chunks.txt");
    const body = streamed
      ? [...text.trim().split("\n"), "[DONE]"].map((line) => `data: ${line}\n\n`).join("")
      : text;
    return { name, provider: name.split("-")[0], status: 200, headers: streamed ? STREAM : {}, body };
  }),
  ...filesIn("llama-stack-vllm").map(({ name, text }) => {
    return {
      name,
      provider: "vllm",
      status: 200,
      headers: {},
      body: JSON.stringify(JSON.parse(text).response.body.__data__),
    };
  }),
];

// What each recording should give is read from its bytes here, with none of the clients' code.

const join = (items, pick) => items.map((item) => pick(item) ?? "").join("");
const typed = (items, type) => items.filter((item) => item?.type === type);

function expectedOf({ provider, body, headers }) {
  const lines = headers["content-type"]?.includes("event-stream") ? body.match(/(?<=^data: )\{.*/gm) : [body];
  const events = lines.map((line) => JSON.parse(line));
  if (provider === "anthropic") return fromMessages(events);
  return provider === "openai" ? fromResponses(events.at(-1).response ?? events[0]) : fromChat(events);
}

function fromChat(events) {
  const choices = events.flatMap((event) => event.choices);
  const deltas = choices.map((choice) => choice.delta ?? choice.message);
  const blocks = deltas.flatMap(({ content }) =>
    typeof content === "string" ? { type: "text", text: content } : (content ?? []),
  );
  const calls = [];
  for (const { id, function: called } of deltas.flatMap((delta) => delta.tool_calls ?? [])) {
    if (id) calls.push({ id, name: called.name, arguments: "" });
    calls.at(-1).arguments += called.arguments ?? "";
  }
  const { usage, model } = events.findLast((event) => event.usage);
  return {
    text: join(typed(blocks, "text"), (block) => block.text),
    reasoning:
      join(deltas, (delta) => delta.reasoning_content ?? delta.reasoning) +
      join(typed(blocks, "thinking"), (block) => join(block.thinking, (thought) => thought.text)),
    calls,
    finish: choices.some((choice) => choice.finish_reason === "length") ? "length" : "stop",
    usage: [
      model,
      usage.prompt_tokens,
      usage.completion_tokens,
      usage.prompt_tokens_details?.cached_tokens,
      usage.completion_tokens_details?.reasoning_tokens,
    ],
  };
}

function fromMessages(events) {
  const message = events[0].message ?? events[0];
  const blocks = [
    ...message.content,
    ...typed(events, "content_block_start").map((event) => event.content_block),
  ];
  const deltas = typed(events, "content_block_delta");
  const streamed = (field, index?) =>
    join(deltas, (event) => ((index ?? event.index) === event.index ? event.delta[field] : ""));
  const usage = { ...message.usage, ...typed(events, "message_delta")[0]?.usage };
  const input = usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens;
  return {
    text: join(blocks, (block) => block.text) + streamed("text"),
    reasoning: join(blocks, (block) => block.thinking) + streamed("thinking"),
    calls: typed(blocks, "tool_use").map((block) => ({
      id: block.id,
      name: block.name,
      arguments: streamed("partial_json", blocks.indexOf(block)) || JSON.stringify(block.input),
    })),
    finish: "stop",
    usage: [
      message.model,
      input,
      usage.output_tokens,
      usage.cache_read_input_tokens,
      usage.output_tokens_details?.thinking_tokens,
    ],
    carried: blocks.flatMap((block) => block.signature ?? []),
  };
}

function fromResponses({ output, usage, model }) {
  return {
    text: join(typed(output, "message"), (item) => join(item.content, (part) => part.text)),
    reasoning: join(typed(output, "reasoning"), (item) => join(item.summary, (part) => part.text)),
    calls: typed(output, "function_call").map((item) => ({
      id: item.call_id,
      name: item.name,
      arguments: item.arguments,
    })),
    finish: "stop",
    usage: [
      model,
      usage.input_tokens,
      usage.output_tokens,
      usage.input_tokens_details.cached_tokens,
      usage.output_tokens_details.reasoning_tokens,
    ],
    // Each event encrypts the reasoning afresh, so only its id is the same throughout.
    carried: typed(output, "reasoning").map((item) => item.id),
  };
}

function replay({ provider, status, headers, body, request }) {
  const model = `${CLIENTS[provider] ?? "openai-compatible"}/${request?.model ?? "recorded"}`;
  return serve({ status, headers, body }, { model, apiKey: "invalid-key" });
}

const replies = recordings.filter(({ status }) => status === 200);
const errors = recordings.filter(({ status }) => status !== 200);

test("the recordings are all here", () => {
  expect([replies.length, errors.length]).toEqual([68, 11]);
});

test.each(replies)("$provider $name gives its text, calls and usage", async (recording) => {
  const expected = expectedOf(recording);
  const { call, shown, requests } = await replay(recording);
  const { reply, failure } = await call();
  expect(failure).toBeUndefined();
  expect(requests).toHaveLength(1);

  const [, thought = "", answer] = /^(?:<think>(.*?)(?:<\/think>\s*|$))?(.*)$/s.exec(expected.text);
  expect(textOfParts(reply.parts)).toBe(answer);
  expect(shown.join("")).toBe(answer);
  expect(join(typed(reply.parts, "reasoning"), (part) => part.text)).toBe(
    expected.reasoning + thought.trim(),
  );
  expect(reply.finish).toBe(expected.finish);

  const comparable = (calls) => calls.map((one) => [one.id, one.name, JSON.parse(one.arguments || "{}")]);
  expect(comparable(typed(reply.parts, "call"))).toEqual(comparable(expected.calls));

  const [model, inputTokens, outputTokens, cached, reasoned] = expected.usage;
  const details = { cachedTokens: cached || undefined, reasoningTokens: reasoned || undefined };
  expect(reply.usage).toEqual({ model, inputTokens, outputTokens, ...details, usd: null });

  if (!expected.carried?.length) return;
  const next = [
    { role: "user", text: "Hi" },
    { role: "assistant", parts: reply.parts },
  ];
  const results = typed(reply.parts, "call").map(({ id, name }) => ({
    role: "tool",
    callId: id,
    name,
    text: "ok",
    failed: false,
  }));
  await call({
    messages: JSON.parse(JSON.stringify([...next, ...results, { role: "user", text: "Go on" }])),
  });
  for (const token of expected.carried) expect(JSON.stringify(requests[1].body)).toContain(token);
});

test.each(errors)("$provider $name fails for good, in the server's words", async (recording) => {
  const { error, detail } = JSON.parse(recording.body);
  const { call, requests } = await replay(recording);
  expect((await call()).failure).toEqual({
    code: recording.name.includes("context") ? "context-too-long" : "bad-key",
    message: expect.stringContaining((detail ?? error.message).replace("invalid-key", "[key]")),
    retryable: false,
  });
  expect(requests).toHaveLength(1);
});
