import { describe, expect, test } from "vitest";
import { lookup, refusal, serve } from "./harness.js";

const objectOf = (properties, required = Object.keys(properties)) => ({
  type: "object",
  properties,
  required,
});
const schema = objectOf({ a: { type: "number" } });
const other = objectOf({ b: { type: "string" } });
const list = { type: "array", items: { type: "string" } };
const formatOf = ({ body }) => body.response_format?.type ?? "prompt";

describe("a server that rejects json_schema", () => {
  test("gets JSON mode, with the word in the prompt, and that is remembered for the model", async () => {
    const { call, requests } = await serve((seen) =>
      formatOf(seen) === "json_schema" ? refusal("This response_format type is unavailable now") : "{}",
    );
    expect([(await call({ schema })).ok, (await call({ schema: other })).ok]).toEqual([true, true]);
    expect(requests.map(formatOf)).toEqual(["json_schema", "json_object", "json_object"]);
    expect(requests[1].body.messages[0].content).toContain("JSON");
  });

  test("and JSON mode too gets the prompt alone, and that is remembered", async () => {
    const { call, requests } = await serve((seen) =>
      formatOf(seen) === "prompt" ? "{}" : refusal("Unknown field response_format", 422),
    );
    await call({ schema });
    await call({ schema: other });
    expect(requests.map(formatOf)).toEqual(["json_schema", "json_object", "prompt", "prompt"]);
  });

  test("for one schema still gets the others", async () => {
    const { call, requests } = await serve(({ body }) =>
      body.response_format.json_schema?.schema.properties.a
        ? refusal("Invalid schema for response_format")
        : "{}",
    );
    for (const asked of [schema, other, schema]) await call({ schema: asked });
    expect(requests.map(formatOf)).toEqual(["json_schema", "json_object", "json_schema", "json_object"]);
  });

  test("for a list is not put in JSON mode, which would give an object", async () => {
    const { call, requests } = await serve((_, index) =>
      index === 0 ? refusal("json_schema must be an object") : "[]",
    );
    await call({ schema: list });
    await call({ schema });
    expect(requests.map(formatOf)).toEqual(["json_schema", "prompt", "json_schema"]);
  });
});

test.each([
  ["Content policy", ["json_schema"]],
  ["messages[0] does not fit the request schema", ["json_schema", "json_object", "prompt"]],
])("an unrelated 400 (%s) leaves no downgrade behind", async (message, tried) => {
  const { call, requests } = await serve((_, index) => (index < tried.length ? refusal(message) : "{}"));
  expect((await call({ schema })).failure.code).toBe("model-refused");
  await call({ schema });
  expect(requests.map(formatOf)).toEqual([...tried, "json_schema"]);
});

test("a rejected forced tool choice falls back to the prompt alone", async () => {
  const { call, requests } = await serve(
    ({ body }) =>
      body.tool_choice ? refusal("tool_choice may not force tool use here") : refusal("Busy", 529),
    { model: "anthropic/claude-3-haiku-20240307" },
  );
  expect((await call({ schema })).failure.code).toBe("model-unavailable");
  expect(requests.map(({ body }) => body.tool_choice !== undefined)).toEqual([true, false]);
});

test("a grammar that llama.cpp drops after a 200 costs only that schema its constraint", async () => {
  const dropped = { events: [{ error: { code: 500, message: "Failed to parse input at pos 22: Paris" } }] };
  const { call, requests } = await serve((_, index) => (index === 0 ? dropped : "{}"));
  for (const asked of [schema, other, schema]) await call({ schema: asked });
  expect(requests.map(formatOf)).toEqual(["json_schema", "json_object", "json_schema", "json_object"]);
});

test("the config can start lower on the ladder", async () => {
  const { call, requests } = await serve("{}", { structured: "prompt" });
  await call({ schema });
  expect(requests.map(formatOf)).toEqual(["prompt"]);
});

describe("each provider is asked in a way that it accepts", () => {
  async function sent(model, changes) {
    const { call, requests } = await serve(refusal("Enough", 401), { model });
    await call(changes);
    expect(requests).toHaveLength(1);
    return requests[0].body;
  }
  const open = objectOf({ input: { type: "object" } });

  test("OpenAI: strict only where the schema allows, and no schema for a list", async () => {
    const format = async (asked) => (await sent("openai/gpt-5", { schema: asked })).text?.format;
    const closed = { additionalProperties: false };
    expect(await format(objectOf({ inner: schema }))).toMatchObject({
      strict: true,
      schema: { ...closed, properties: { inner: closed } },
    });
    expect(schema).not.toHaveProperty("additionalProperties");
    for (const loose of [
      open,
      objectOf(schema.properties, []),
      objectOf({ any: {} }),
      objectOf({ url: { type: "string", format: "uri" } }),
    ]) {
      expect(await format(loose)).toEqual({
        type: "json_schema",
        name: "response",
        strict: false,
        schema: loose,
      });
    }
    expect(await format(list)).toBeUndefined();
  });

  test("Gemini: JSON mode for a schema that it cannot express", async () => {
    const config = async (asked) =>
      (await sent("google/gemini-2.5-flash", { schema: asked })).generationConfig;
    expect((await config(list)).responseSchema).toEqual(list);
    for (const beyond of [open, objectOf({ next: { $ref: "#" } })]) {
      expect(await config(beyond)).toEqual({ maxOutputTokens: 8192, responseMimeType: "application/json" });
    }
  });

  test("a compatible server: no pattern or bound that llama.cpp cannot compile", async () => {
    const matching = (pattern) => ({ type: "string", pattern, maxLength: 5000 });
    const [a, b, c, pattern] = ["^\\d+$", "abc", "^(?!x).+$", "^[a-z]+$"].map(matching);
    const body = await sent("local", { schema: objectOf({ a, b, c, pattern }) });
    const plain = { type: "string" };
    expect(body.response_format.json_schema.schema.properties).toEqual({
      a: plain,
      b: plain,
      c: plain,
      pattern: { ...plain, pattern: "^[a-z]+$" },
    });
  });

  test("DeepSeek: JSON mode", async () => {
    expect((await sent("deepseek/deepseek-chat", { schema })).response_format).toEqual({
      type: "json_object",
    });
  });

  test("a temperature goes only to a model that takes one", async () => {
    expect((await sent("openai/gpt-4o", { temperature: 0.2 })).temperature).toBe(0.2);
    expect(await sent("openai/o3", { temperature: 0.2 })).not.toHaveProperty("temperature");
  });
});

describe("a refused setting is given up within the call, and remembered", () => {
  const parts = [
    { type: "reasoning", text: "Hm." },
    { type: "text", text: "Hello" },
  ];

  test.each([
    ["Unsupported value: 'temperature' does not support 0.2", (body) => "temperature" in body],
    [
      "max_tokens is too large: 8192. This model supports at most 4096 completion tokens",
      (body) => body.max_tokens !== 4096,
    ],
    [
      "InternalError.Algo.InvalidParameter: Range of max_tokens should be [1, 2000]",
      (body) => body.max_tokens !== 2000,
    ],
    [
      "'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
      (body) => body.max_tokens || body.max_completion_tokens !== 8192,
    ],
    ["property 'reasoning_content' is unsupported", (body) => body.messages[1].reasoning_content],
  ])("%s", async (message, offends) => {
    const { call, requests } = await serve(({ body }) => (offends(body) ? refusal(message) : "ok"));
    const asked = { temperature: 0.2, messages: [{ role: "assistant", parts }] };
    expect([(await call(asked)).ok, (await call(asked)).ok, requests.length]).toEqual([true, true, 3]);
  });
});

test.each([
  ["However, you requested 8760 tokens (568 in the messages, 8192 in the completion).", 5480],
  ["However, you requested 8192 output tokens and your prompt contains at least 1 input tokens", 3024],
])("a cap that does not fit beside the prompt is lowered for that call only: %s", async (detail, cap) => {
  const full = refusal(`This model's maximum context length is 6048 tokens. ${detail}`);
  const { call, requests } = await serve((_, index) => (index === 0 ? full : "ok"));
  await call();
  await call();
  expect(requests.map(({ body }) => body.max_tokens)).toEqual([8192, cap, 8192]);
});

test("a server that takes no tools gets a request without those that are optional, and never without others", async () => {
  const { call } = await serve(({ body }) =>
    body.tools ? refusal("gemma3 does not support tools") : "Fine.",
  );
  expect((await call({ tools: [{ ...lookup, optional: true }] })).ok).toBe(true);
  expect((await call({ tools: [lookup] })).ok).toBe(false);
});
