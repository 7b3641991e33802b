import { calcPrice, findProvider } from "@pydantic/genai-prices";
import { expect, test } from "vitest";
import { createModelGateway } from "../../src/models/gateway.js";

const env = { OPENAI_API_KEY: "k", ANTHROPIC_API_KEY: "k", GEMINI_API_KEY: "k", DEEPSEEK_API_KEY: "k" };
const local = (price, ...fallbacks) => ({ model: "x", baseURL: "http://127.0.0.1:1/v1", price, fallbacks });
const priceOf = (models, model = "m") => createModelGateway(models, env).priceOf(model);

test("is the dearest rate for a token over the whole chain", async () => {
  const models = {
    m: local({ input: 1, output: 8 }, "a"),
    a: local({ input: 0, output: 0 }, "b"),
    b: local({ input: 2, output: 4, cached: 3 }),
  };
  expect(await priceOf(models)).toEqual({ input: 3e-6, output: 8e-6 });
});

test("is zero for a free model, and unknown if any model of the chain has none", async () => {
  const free = { input: 0, output: 0 };
  expect(await priceOf({ m: local(free) })).toEqual(free);
  expect(await priceOf({ m: local(free, "a"), a: local(undefined) })).toBeUndefined();
  expect(await priceOf({}, "openai/no-such-model")).toBeUndefined();
  await expect(priceOf({})).rejects.toMatchObject({ code: "bad-config" });
});

test.each(["openai", "anthropic", "google", "deepseek"])(
  "bounds every listed model of %s, for long prompts, cache writes and any hour",
  async (providerId) => {
    const counts = [1000, 900_000].flatMap((size) => [
      { input_tokens: size, output_tokens: 0 },
      { input_tokens: size, output_tokens: size },
      { input_tokens: size, output_tokens: 0, cache_write_tokens: size },
    ]);
    let checked = 0;
    for (const { id } of findProvider({ providerId }).models) {
      const bound = await priceOf({}, `${providerId}/${id}`);
      for (const usage of bound ? counts : []) {
        for (const hour of [0, 8, 20]) {
          const timestamp = new Date(new Date().setUTCHours(hour));
          const { total_price } = calcPrice(usage, id, { providerId, timestamp });
          const reserved = usage.input_tokens * bound.input + usage.output_tokens * bound.output;
          expect(reserved + 1e-9, id).toBeGreaterThanOrEqual(total_price);
          checked++;
        }
      }
    }
    expect(checked).toBeGreaterThan(30);
  },
);
