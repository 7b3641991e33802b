import { describe, expect, test } from "vitest";
import { memoryLimits } from "../../src/models/limits/limits.js";
import {
  failing,
  finish,
  gatewayOf,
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

const allOk = (results) => results.every(({ ok }) => ok);

/** Answers `room()` calls at once, each in about `ms`, and refuses the rest. */
function crowded(room, ms, retryAfter?) {
  let open = 0;
  return watched(async ({ index }) => {
    if (open >= room()) return sleep(5).then(() => tooMany(retryAfter));
    open++;
    await sleep(ms * (0.5 + ((index * 0.618) % 1)));
    open--;
    return used();
  });
}

describe("a 429", () => {
  test("pauses everyone for its Retry-After, and the refused call keeps its place", async () => {
    const { model, seen } = watched(({ index }) => (index === 0 ? tooMany(90) : used()));
    const call = await gatewayOf({ m: { model, concurrency: 1 } });
    expect(allOk(await finish([call("first"), call("second"), sleep(1000).then(() => call("late"))]))).toBe(
      true,
    );
    expect(seen.texts).toEqual(["first", "first", "second", "late"]);
    expect(seen.times).toEqual([0, 90_000, 90_000, 90_000]);
  });

  test("without Retry-After backs off", async () => {
    const { model, seen } = watched(({ index }) => (index < 4 ? tooMany() : used()));
    await finish((await gatewayOf({ m: { model } }))());
    expect(seen.times).toEqual([0, 100, 300, 700, 1500]);
  });

  test.each([undefined, 0, 20])(
    "that never ends fails every waiter after five minutes (%s)",
    async (retryAfter) => {
      const { model, seen } = watched(() => tooMany(retryAfter));
      const call = await gatewayOf({ m: { model, concurrency: 10 } });
      const failure = { code: "rate-limited", retryable: true, message: expect.stringContaining("HTTP 429") };
      expect(await finish(times(500, () => call()))).toEqual(
        times(500, () => ({ ok: false, failure, retryAfterMs: expect.any(Number) })),
      );
      expect(performance.now()).toBeGreaterThan(280_000);
      expect(performance.now()).toBeLessThanOrEqual(300_000);
      expect(seen.texts.length).toBeLessThan(50);
    },
  );

  test("fails nobody while some calls succeed, however long the queue takes", async () => {
    const { model } = watched(({ index }) => (index % 2 ? used() : tooMany(200)));
    const call = await gatewayOf({ m: { model, concurrency: 1 } });
    expect(allOk(await finish(times(10, () => call())))).toBe(true);
    expect(performance.now()).toBe(2_000_000);
  });

  test("from long ago is not held against the next one", async () => {
    const { model } = watched(({ index }) => (index < 2 ? tooMany(1) : used()));
    const call = await gatewayOf({ m: { model } });
    const stop = new AbortController();
    setTimeout(() => stop.abort(), 500);
    await finish(call("Hi", { signal: stop.signal }));
    await pass(400_000);
    expect((await finish(call())).ok).toBe(true);
  });

  test("for one call, every time, does not hold up the others", async () => {
    const { model } = watched(({ text }) => (text === "unlucky" ? tooMany() : used()));
    const call = await gatewayOf({ m: { model, concurrency: 1 } });
    const unlucky = call("unlucky");
    expect(allOk(await finish(times(20, () => call())))).toBe(true);
    expect((await finish(unlucky)).failure.code).toBe("rate-limited");
  });

  test("with an absurd Retry-After closes the model for an hour only", async () => {
    const { model, seen } = watched(({ index }) => (index === 0 ? tooMany(1e9) : used()));
    const call = await gatewayOf({ m: { model } });
    await finish(call());
    expect([(await finish(call())).retryAfterMs, seen.texts.length]).toEqual([3_600_000, 1]);
    await pass(3_600_000);
    expect((await finish(call())).ok).toBe(true);
  });

  test("for an exhausted quota is never tried again", async () => {
    const { model, seen } = watched(() => failing(429, { message: "insufficient_quota" }));
    const { failure } = await finish((await gatewayOf({ m: { model } }))());
    expect([failure.retryable, seen.texts.length]).toEqual([false, 1]);
  });
});

describe("with no limit configured", () => {
  test.each([
    [5, 200, undefined],
    [5, 200, 1],
    [5, 5000, undefined],
    [5, 5000, 1],
    [5, 5000, 10],
    [1, 200, 1],
    [20, 5000, 1],
  ])(
    "a server that takes %i at once, for %i ms each (Retry-After %s), is kept busy",
    async (room, ms, retryAfter) => {
      const { model, seen } = crowded(() => room, ms, retryAfter);
      const call = await gatewayOf({ m: { model } });
      const count = room * 40;
      expect(allOk(await finish(times(count, () => call())))).toBe(true);
      const refusedAfterTheFirstBurst = seen.texts.length - count - (count - room);
      expect(refusedAfterTheFirstBurst).toBeLessThan(count / 8);
      expect(performance.now()).toBeLessThan(40 * ms * 1.4);
    },
  );

  test.each([undefined, 1])(
    "a server that refills 10 requests a second is kept busy (%s)",
    async (retryAfter) => {
      const bucket = { level: 100, at: 0 };
      const { model, seen } = watched(async ({ index }) => {
        bucket.level = Math.min(100, bucket.level + (performance.now() - bucket.at) / 100);
        bucket.at = performance.now();
        if (bucket.level < 1) return sleep(5).then(() => tooMany(retryAfter));
        bucket.level--;
        return taking(5000 * (0.5 + ((index * 0.618) % 1)))();
      });
      const call = await gatewayOf({ m: { model } });
      expect(allOk(await finish(times(2000, () => call())))).toBe(true);
      expect(seen.texts.length - 2000 - 1900).toBeLessThan(200);
      expect(performance.now()).toBeLessThan(195_000 * 1.4);
    },
  );

  test.each([undefined, 1])(
    "three processes that each learn for themselves all finish (%s)",
    async (retryAfter) => {
      const { model, seen } = crowded(() => 5, 2000, retryAfter);
      const shared = memoryLimits();
      const calls = [];
      while (calls.length < 3) calls.push(await gatewayOf({ m: { model } }, shared));
      expect(allOk(await finish(times(210, (index) => calls[index % 3]())))).toBe(true);
      expect(seen.texts.length).toBeLessThan(210 * 2.5);
      expect(performance.now()).toBeLessThan(42 * 2000 * 1.4);
    },
  );

  test("room that opens up is found", async () => {
    const { model, seen } = crowded(() => (performance.now() < 5000 ? 2 : 40), 1000);
    const call = await gatewayOf({ m: { model } });
    await finish(times(1500, () => call()));
    const lastTenSeconds = seen.times.filter((time) => time > performance.now() - 10_000);
    expect(lastTenSeconds.length).toBeGreaterThan(200);
  });

  test("what a stray 429 taught is forgotten", async () => {
    const { model, seen } = watched(({ index }) => (index === 0 ? tooMany() : taking(10)()));
    const call = await gatewayOf({ m: { model } });
    await finish(call());
    await pass(601_000);
    await finish(times(50, () => call()));
    expect(seen.peak).toBe(50);
  });
});
