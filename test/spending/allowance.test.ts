import { agent, check } from "convoke";
import { describe, expect, it } from "vitest";
import { openApp, runOnce, tempStore } from "../support/apps.js";
import { PRICE, provider } from "./provider.js";

const writer = agent({ name: "writer", model: "m" });

/** Scripted: it writes, and thinks, as much as each provider's rules let the request ask for. */
function greedy({ path, body }) {
  if (!path.endsWith("/messages")) {
    const thinks = body.enable_thinking ?? body.model.startsWith("qwen3.5");
    const thinking = thinks ? (body.thinking_budget ?? 81_920) : 0;
    const completion_tokens = (body.max_completion_tokens ?? body.max_tokens) * (body.n ?? 1) + thinking;
    return {
      text: "Fine.",
      usage: { prompt_tokens: 50, completion_tokens, total_tokens: 50 + completion_tokens },
    };
  }
  const usage = { input_tokens: 1, cache_creation_input_tokens: 50 };
  return {
    events: [
      { type: "message_start", message: { id: "m", model: body.model, usage } },
      { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
      { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "Fine." } },
      { type: "content_block_stop", index: 0 },
      {
        type: "message_delta",
        delta: { stop_reason: "end_turn" },
        usage: { output_tokens: body.max_tokens },
      },
      { type: "message_stop" },
    ],
  };
}

const thinking = (budgetTokens?) => ({
  model: "anthropic/claude-sonnet-4-5",
  options: { thinking: { type: "enabled", budgetTokens } },
});

describe.each([
  ["an Anthropic thinking budget of 32,000", thinking(32_000), "waiting"],
  ["an Anthropic thinking budget of 2,000", thinking(2000), "done"],
  ["Anthropic's thinking with no budget", thinking(), "done"],
  [
    "a Qwen thinking budget",
    { model: "qwen/qwen-plus", options: { enableThinking: true, thinkingBudget: 2000 } },
    "done",
  ],
  ["Qwen's thinking with no budget", { model: "qwen/qwen-plus", options: { enableThinking: true } }, "done"],
  ["a Qwen model that thinks unasked", { model: "qwen/qwen3.5-plus" }, "done"],
  ["an option in place of the cap", { options: { max_tokens: 30_000 } }, "waiting"],
  ["a second cap beside it", { options: { max_completion_tokens: 30_000 } }, "waiting"],
  ["several replies at once", { options: { n: 3 } }, "done"],
])("five cents are enough to keep to, with %s", (_, settings, status) => {
  it("in the model's own settings", async () => {
    const server = await provider(greedy);
    const config = { models: { m: server.model(settings) } };
    const { outcome } = await runOnce(writer, "Go.", config, { limits: { usd: 0.05 } });
    expect(outcome).toMatchObject({ status, asks: status === "done" ? [] : [{ kind: "budget" }] });
    expect(outcome.usage.usd).toBeLessThanOrEqual(0.05);
  });

  it("in those of a dearer fallback, under a daily budget", async () => {
    const down = await provider(() => ({ status: 503, body: "" }));
    const server = await provider(greedy);
    const m = down.model({ price: { input: 0.1, output: 0.1 }, fallbacks: ["dear"] });
    const config = { models: { m, dear: server.model(settings) }, tenants: { "*": { dailyUsd: 0.05 } } };
    const { outcome } = await runOnce(writer, "Go.", config);
    expect(outcome.error?.code).toBe(status === "done" ? undefined : "over-budget");
    expect(outcome.usage.usd).toBeLessThanOrEqual(0.05);
  });
});

it("a thinking budget is sent whole once a person has made room for it", async () => {
  const server = await provider(greedy);
  const config = { models: { m: server.model(thinking(32_000)) } };
  const { app, run, outcome } = await runOnce(writer, "Go.", config, { limits: { usd: 0.05 } });
  await app.answer(outcome.asks[0].id, { by: "p", value: { usd: 0.5 } });
  expect((await run.outcome()).usage.usd).toBeLessThanOrEqual(0.5);
  expect(server.requests.map(({ body }) => body.thinking.budget_tokens)).toEqual([32_000]);
});

it("a thinking budget that was added while a call waited is reserved too", async () => {
  const [server, store] = [await provider(greedy), tempStore()];
  const config = { store, models: { m: server.model() } };
  const { app, run, outcome } = await runOnce(writer, "Go.", config, { limits: { usd: 0.001 } });
  await app.close();
  const later = await openApp({ store, runs: [writer], models: { m: server.model(thinking(32_000)) } });
  await later.answer(outcome.asks[0].id, { by: "p", value: { usd: 0.05 } });
  expect(await (await later.run(run.id)).outcome()).toMatchObject({ asks: [{ kind: "budget" }] });
  expect(server.requests).toEqual([]);
});

it("input that is cached for an hour costs twice the price", async () => {
  const server = await provider(greedy);
  const options = { cacheControl: { type: "ephemeral", ttl: "1h" } };
  const m = server.model({ model: "anthropic/claude-sonnet-4-5", options, price: { ...PRICE, output: 0 } });
  const { outcome } = await runOnce(writer, "Go.", { models: { m } });
  expect(outcome.usage.usd).toBeCloseTo((101 * PRICE.input) / 1e6, 12);
});

it.each([
  ["openai/gpt-5", { serviceTier: "priority" }],
  ["anthropic/claude-opus-4-6", { speed: "fast" }],
  ["anthropic/claude-opus-4-6", { fallbacks: "default" }],
])("the listed price of %s is not trusted with %j", async (model, options) => {
  const config = (more) => ({
    runs: [writer],
    limits: { usd: 1 },
    models: { m: { model, apiKey: "k", ...more } },
  });
  await check(config({}));
  await expect(check(config({ options }))).rejects.toThrow("no known price");
  await check(config({ options, price: PRICE }));
});
