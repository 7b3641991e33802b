import { describe, expect, onTestFinished, test } from "vitest";
import { createModelGateway } from "../../src/models/gateway.js";
import { chunk, startModelServer } from "../support/model-server.js";
import { request } from "./harness.js";
import {
  failing,
  finish,
  gatewayOf,
  never,
  onVirtualTime,
  pass,
  sleep,
  times,
  tooMany,
  used,
  watched,
} from "./virtual.js";

const NO_QUOTA = failing(429, { message: "insufficient_quota" });

describe("a call", () => {
  onVirtualTime();

  async function pair(first, second = () => used(), limits = {}) {
    const [main, backup] = [watched(first, "main"), watched(second, "backup")];
    const models = { m: { model: main.model, fallbacks: ["b"], ...limits }, b: { model: backup.model } };
    return { call: await gatewayOf(models), main: main.seen, backup: backup.seen };
  }
  const whoAnswered = async (call) => (await finish(call)).reply.usage.model;

  test.each([
    ["is unavailable", () => failing(503), 0],
    ["times out", never, 1000],
    ["has no quota", () => NO_QUOTA, 0],
    ["asks for a long pause", () => tooMany(6), 0],
    ["asks for an hour", () => tooMany(3600), 0],
    ["keeps asking for short pauses", () => tooMany(2), 4000],
  ])("goes to the fallback when its model %s, and so does the next", async (_, answer, when) => {
    const { call, main, backup } = await pair(answer);
    expect(await whoAnswered(call("Hi", { timeoutMs: 1000 }))).toBe("backup");
    const tries = main.texts.length;
    expect(await whoAnswered(call())).toBe("backup");
    expect([main.texts.length, backup.times]).toEqual([tries, [when, when]]);
  });

  test("sits through a short pause", async () => {
    const { call } = await pair(({ index }) => (index === 0 ? tooMany(3) : used()));
    expect(await whoAnswered(call())).toBe("main");
  });

  test("goes back to its model half a minute after an outage", async () => {
    const { call } = await pair(({ index }) => (index === 0 ? failing(500) : used()));
    await finish(call());
    await pass(30_000);
    expect(await whoAnswered(call())).toBe("main");
  });

  test.each([
    [failing(400), "model-refused"],
    [failing(401), "bad-key"],
    [failing(400, { message: "prompt is too long" }), "context-too-long"],
  ])("that cannot succeed goes nowhere else (%#)", async (reply, code) => {
    const { call, main, backup } = await pair(() => reply);
    expect((await finish(call())).failure).toMatchObject({ code, retryable: false });
    expect([main.texts.length, backup.texts.length]).toEqual([1, 0]);
  });

  test("reports a fallback's bad key", async () => {
    const { call } = await pair(
      () => failing(503),
      () => failing(401),
    );
    expect((await finish(call())).failure).toMatchObject({
      code: "bad-key",
      message: expect.stringContaining('"b"'),
    });
  });

  test("that is cancelled goes nowhere else, and is not held against the model", async () => {
    const { call, backup } = await pair(({ index }) => (index === 0 ? never() : used()));
    const stop = new AbortController();
    setTimeout(() => stop.abort(), 10);
    expect((await finish(call("Hi", { signal: stop.signal, timeoutMs: 1000 }))).failure.code).toBe(
      "cancelled",
    );
    expect([await whoAnswered(call()), backup.texts]).toEqual(["main", []]);
  });

  test.each([NO_QUOTA, failing(400, { message: "prompt is too long" })])(
    "that fails everywhere names each fault, and may be retried if any model might answer (%#)",
    async (reply) => {
      const { call } = await pair(
        ({ index }) => (index === 0 ? failing(503) : used()),
        () => reply,
      );
      expect((await finish(call())).failure).toEqual({
        code: "model-unavailable",
        retryable: true,
        message: expect.stringMatching(/Model "m" failed.* Model "b"/),
      });
      expect(await whoAnswered(call())).toBe("main");
    },
  );

  test.each([
    ["is down", () => failing(503)],
    ["is paused for longer", () => tooMany(200)],
  ])("waits for its paused model when the fallback %s", async (_, answer) => {
    const { call, main } = await pair(({ index }) => (index === 0 ? tooMany(20) : used()), answer);
    expect([await whoAnswered(call()), main.times]).toEqual(["main", [0, 20_000]]);
  });

  test.each([failing(503), tooMany(60)])("that is queued moves on with the one ahead (%#)", async (reply) => {
    const { call, main, backup } = await pair(() => sleep(10).then(() => reply), undefined, {
      concurrency: 1,
    });
    await finish(times(20, () => call()));
    expect([main.texts.length, backup.times]).toEqual([1, times(20, () => 10)]);
  });

  test("follows a fallback's own fallbacks first, and tries no model twice", async () => {
    const tried = [];
    const down = (name, ...fallbacks) => ({
      model: watched(() => tried.push(name) && failing(503)).model,
      fallbacks,
    });
    const call = await gatewayOf({
      m: down("m", "a", "b"),
      a: down("a", "c"),
      b: down("b", "c"),
      c: down("c"),
    });
    await finish(call());
    expect(tried).toEqual(["m", "a", "c", "b"]);
  });
});

test.each([
  ["breaks off", { events: [chunk({ content: "Half" })], after: "drop" }],
  ["is throttled halfway", { events: [chunk({ content: "Half" }), { error: { message: "Rate limit" } }] }],
])("a reply that %s is the attempt's one reply", async (how, broken) => {
  const server = await startModelServer((_, index) => (index === 0 ? broken : "Whole"));
  onTestFinished(server.close);
  const { baseURL } = server;
  const models = { m: { model: "main", baseURL, fallbacks: ["b"] }, b: { model: "backup", baseURL } };
  const gateway = createModelGateway(models, {});
  const call = () => gateway.call(request(), { signal: new AbortController().signal });
  expect(await call()).toMatchObject({ failure: { retryable: true }, usage: { model: "main" } });
  expect(server.requests).toHaveLength(1);
  expect((await call()).reply.usage.model).toBe(how === "breaks off" ? "backup" : "main");
});
