import { describe, expect, test, vi } from "vitest";
import { createModelGateway } from "../../src/models/gateway.js";
import { memoryLimits } from "../../src/models/limits/limits.js";
import { request } from "./harness.js";
import {
  finish,
  gatewayOf,
  never,
  onVirtualTime,
  pass,
  sleep,
  taking,
  times,
  tooMany,
  used,
  watched,
} from "./virtual.js";

onVirtualTime();

describe("limits", () => {
  test("without any, every call goes at once", async () => {
    const { model, seen } = watched(taking(10));
    const call = await gatewayOf({ m: { model } });
    await finish(times(300, () => call()));
    expect(seen.peak).toBe(300);
  });

  test("concurrency is used in full and never passed", async () => {
    const { model, seen } = watched(taking(10));
    const call = await gatewayOf({ m: { model, concurrency: 3 } });
    await finish(times(7, () => call()));
    expect(seen.times).toEqual([0, 0, 0, 10, 10, 10, 20]);
    expect(vi.getTimerCount()).toBe(0);
  });

  test("requests are limited in any 60 seconds, not by the clock's minutes", async () => {
    const { model, seen } = watched(() => used());
    const call = await gatewayOf({ m: { model, requestsPerMinute: 3 } });
    await finish(call());
    await pass(59_000);
    await finish(times(5, () => call()));
    expect(seen.times).toEqual([0, 59_000, 59_000, 60_000, 119_000, 119_000]);
  });

  test("a call claims its input and its output cap, and gives back what it did not use", async () => {
    const { model, seen } = watched(taking(10, used(100, 100)));
    const call = await gatewayOf({ m: { model, tokensPerMinute: 1000 } });
    await finish(times(4, () => call("字".repeat(250), { maxOutputTokens: 300 })));
    expect(seen.times).toEqual([0, 10, 20, 60_000]);
  });

  test("a call larger than the minute's tokens goes alone, and small ones do not starve it", async () => {
    const { model, seen } = watched(({ text }) => (text === "large" ? used(2000, 1) : used()));
    const call = await gatewayOf({ m: { model, tokensPerMinute: 1000 } });
    await finish([call("small"), call("large", { maxOutputTokens: 5000 }), call("small")]);
    expect([seen.texts, seen.times]).toEqual([
      ["small", "large", "small"],
      [0, 60_000, 120_000],
    ]);
  });

  test("aliases of one model share the strictest limit and the pause", async () => {
    const { model, seen } = watched(({ index }) => (index === 0 ? tooMany(2) : taking(10)()));
    const call = await gatewayOf({ m: { model, concurrency: 1 }, twin: { model, concurrency: 9 } });
    await finish([call(), ...times(5, () => call("Hi", { model: "twin" }))]);
    expect([seen.peak, seen.times[1]]).toEqual([1, 2000]);
  });
});

describe("the queue", () => {
  test("takes tenants in turn, and each one's calls in order", async () => {
    const { model, seen } = watched(taking(10));
    const call = await gatewayOf({ m: { model, concurrency: 1 } });
    await finish(["a1", "a2", "a3", "a4", "b1", "b2", "c1"].map((text) => call(text, { tenant: text[0] })));
    expect(seen.texts).toEqual(["a1", "b1", "c1", "a2", "b2", "a3", "a4"]);
  });

  test("counts against no timeout, nor does a pause", async () => {
    const { model } = watched(({ index }) => (index === 1 ? tooMany(30) : taking(90)()));
    const call = await gatewayOf({ m: { model, concurrency: 1 } });
    const results = await finish(times(3, () => call("Hi", { timeoutMs: 100 })));
    expect(results.map(({ ok }) => ok)).toEqual([true, true, true]);
  });

  test("gets back the slot of a call that timed out", async () => {
    const { model } = watched(({ index }) => (index === 0 ? never() : used()));
    const call = await gatewayOf({ m: { model, concurrency: 1 } });
    const results = await finish(times(2, () => call("Hi", { timeoutMs: 100 })));
    expect(results).toMatchObject([{ failure: { code: "timeout", retryable: true } }, { ok: true }]);
  });

  test("lets an aborted waiter go at once, unsent, and keeps no timer for it", async () => {
    const { model, seen } = watched(() => used());
    const call = await gatewayOf({ m: { model, requestsPerMinute: 1 } });
    const stops = times(3, () => new AbortController());
    const calls = stops.map(({ signal }) => call("Hi", { signal }));
    await pass(1);
    for (const index of [2, 1]) {
      stops[index].abort();
      expect((await calls[index]).failure.code).toBe("cancelled");
    }
    await pass(0);
    expect([seen.texts.length, vi.getTimerCount()]).toEqual([1, 0]);
  });

  test("asks the shared limits about once a call, with 10,000 waiting", async () => {
    const shared = memoryLimits();
    const take = vi.spyOn(shared, "take");
    const { model, seen } = watched(taking(10));
    const call = await gatewayOf({ m: { model, concurrency: 500 } }, shared);
    const stop = times(10_000, () => new AbortController());
    const calls = stop.map(({ signal }, index) => call("Hi", { signal, tenant: `t${index % 7}` }));
    await pass(0);
    for (const controller of stop.slice(1000)) controller.abort();
    await finish(calls);
    expect(seen.texts).toHaveLength(1000);
    expect(take.mock.calls.length).toBeLessThan(2100);
  });
});

describe("shared limits", () => {
  async function cluster(answer, limits) {
    const shared = memoryLimits();
    const { model, seen } = watched(answer);
    const calls = [];
    while (calls.length < 3) calls.push(await gatewayOf({ m: { model, ...limits } }, shared));
    return { calls, seen };
  }

  test("hold concurrency and requests across gateways", async () => {
    const { calls, seen } = await cluster(taking(1000), { concurrency: 2, requestsPerMinute: 10 });
    await finish(times(12, (index) => calls[index % 3]()));
    expect(seen.peak).toBe(2);
    expect(seen.times.filter((time) => time < 60_000)).toHaveLength(10);
  });

  test("hold a pause across gateways", async () => {
    const { calls, seen } = await cluster(({ index }) => (index === 0 ? tooMany(20) : used()), {});
    const refused = calls[0]();
    await pass(1000);
    await finish([refused, calls[1]()]);
    expect(seen.times).toEqual([0, 20_000, 20_000]);
  });

  test("get one key for an endpoint, key and model, which shows none of them", async () => {
    const keys = [];
    const take = async (key) => {
      keys.push(key);
      return { granted: false, paused: true, waitMs: 1e6 };
    };
    const base = { model: "x", baseURL: "http://127.0.0.1:1/v1", apiKey: "hunter2" };
    const same = { ...base, baseURL: `${base.baseURL}/`, apiKey: undefined, apiKeyEnv: "KEY" };
    const others = [{ apiKey: "other" }, { model: "y" }, { baseURL: "http://127.0.0.1:2/v1" }];
    for (const m of [base, same, ...others.map((change) => ({ ...base, ...change }))]) {
      const gateway = createModelGateway({ m, unused: "openai/no-key" }, { KEY: "hunter2" }, { take });
      const { failure } = await gateway.call(request(), { signal: new AbortController().signal });
      expect(failure.code).toBe("rate-limited");
    }
    expect([keys[0] === keys[1], new Set(keys).size]).toEqual([true, 4]);
    expect(keys.join("")).toMatch(/^[0-9a-f]{160}$/);
  });

  test("get back a slot that was granted to a waiter who had left", async () => {
    const inner = memoryLimits();
    const slow = { ...inner, take: (...asked) => sleep(10).then(() => inner.take(...asked)) };
    const { model, seen } = watched(() => used());
    const call = await gatewayOf({ m: { model, concurrency: 1 } }, slow);
    const stop = new AbortController();
    setTimeout(() => stop.abort(), 5);
    await finish([call("left", { signal: stop.signal }), call("stayed")]);
    expect(seen.texts).toEqual(["stayed"]);
  });

  test("that are down are waited for, for a minute, and nothing is sent uncounted", async () => {
    const inner = memoryLimits();
    const down = () => Promise.reject(new Error("Connection refused."));
    const flaky = {
      ...inner,
      take: (...asked) => (performance.now() < 90_000 ? down() : inner.take(...asked)),
    };
    const { model, seen } = watched(() => used());
    const call = await gatewayOf({ m: { model } }, flaky);
    expect((await finish(call())).failure).toEqual({
      code: "store",
      origin: "store",
      retryable: true,
      message: expect.stringContaining("Connection refused."),
    });
    expect([(await finish(call())).ok, seen.times]).toEqual([true, [90_000]]);
  });

  test("that fail to settle or to pause lose neither a reply nor the pause", async () => {
    const down = () => Promise.reject(new Error("Connection refused."));
    const { model, seen } = watched(({ index }) => (index === 0 ? tooMany(3) : used()));
    const call = await gatewayOf(
      { m: { model } },
      { take: async () => ({ granted: true, settle: down }), pause: down },
    );
    expect([(await finish(call())).ok, seen.times]).toEqual([true, [0, 3000]]);
  });
});
