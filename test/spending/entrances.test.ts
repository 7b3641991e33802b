import { agent, flow, panel, router, team, tool } from "convoke";
import { evaluate } from "convoke/eval";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { spawnWorker } from "../crash/workers.js";
import { requests as examples } from "../routing/requests.js";
import { openApp, runOnce, tempStore } from "../support/apps.js";
import { chunk } from "../support/model-server.js";
import { configOf } from "./project.js";
import { ledgerOf, longest, never, PRICE, provider, sum, tokensIn, until } from "./provider.js";

const writer = agent({ name: "writer", model: "m", maxOutputTokens: 400 });
const TEXT = "Describe the order for the customer. ".repeat(250);
const ROOMY = { "*": { dailyTokens: 10_000_000 } };
const refusal = (status) => ({ status, body: { error: { message: "No." } } });

const members = ["billing", "shipping", "account"].map((name) => {
  const own = examples.flatMap(({ text, label }) => (label === name ? text : []));
  return tool({ name, examples: own, effect: "read", run: () => name });
});
const front = router({ name: "front", members, embeddings: "e" });
const MEANINGS = [/invoice|bill|charge|发票|账单/, /parcel|delivery|courier|包裹|配送/];
const vectors = (request) => ({
  status: 200,
  body: {
    data: request.body.input.map((text) => ({
      embedding: [1, ...MEANINGS.map((one) => Number(one.test(text)))],
    })),
    usage: { prompt_tokens: tokensIn(request) },
  },
});
const isRequest = ({ body }) => body.input.length === 1;

const finished = (runnable, input) => async (app) => (await app.start(runnable, input)).outcome();
const cancelled =
  (runnable, input, isThere = ({ requests }) => requests.length > 0) =>
  async (app, server) => {
    const run = await app.start(runnable, input);
    await until(() => isThere(server));
    await run.cancel();
    await until(async () => (await run.trace()).usage.modelCalls > 0);
  };
const first = (reply) => (request, index) => (index === 0 ? reply() : longest(request));
const reader = agent({ name: "reader", model: "m", cheapModel: "m", contextTokens: 1000 });
const echo = tool({ name: "echo", description: "Echoes.", effect: "read", run: () => "Hi." });
const TIMEOUT_MS = 777_000;
const hasty = agent({ name: "hasty", model: "m", timeout: TIMEOUT_MS, retries: 0 });

/** Runs `hasty`, and lets its first request's time run out once the server has it. */
async function timedOut(app, server, options = {}) {
  const timers = vi.spyOn(globalThis, "setTimeout");
  onTestFinished(() => timers.mockRestore());
  const run = await app.start(hasty, TEXT, options);
  await until(() => server.requests.length > 0);
  timers.mock.calls.find(([, ms]) => ms === TIMEOUT_MS)[0]();
  return run.outcome();
}

/** Each `act` makes at `least` so many requests, which `reply` answers. The first `refused` of them must cost nothing. */
const ENTRANCES = {
  "an agent's turn": { act: finished(writer, TEXT) },
  "a summary": { act: finished(reader, TEXT), least: 2 },
  "a lead's plans": { act: finished(team({ name: "t", lead: { model: "m" }, members: [echo] }), TEXT) },
  "a router's chooser": {
    act: finished(router({ name: "r", model: "m", members: [writer, reader] }), TEXT),
  },
  "a panel": { act: finished(panel({ name: "p", members: [writer, hasty] }), TEXT), least: 2 },
  "a call that is cancelled before its first token": { reply: never, act: cancelled(writer, TEXT) },
  "a call that is cancelled in mid-stream": {
    reply: () => ({ events: [chunk({ content: "Well" })], after: "hang" }),
    act: cancelled(writer, TEXT),
  },
  "a stream that is cut before its first token": {
    reply: first(() => ({ events: [chunk({ role: "assistant" })], after: "drop" })),
    act: finished(writer, TEXT),
    least: 2,
  },
  "a stream that is cut halfway": {
    reply: first(() => ({ events: [chunk({ content: "Well" })], after: "drop" })),
    act: finished(writer, TEXT),
    least: 2,
  },
  "a proxy's timeout": { reply: first(() => refusal(504)), act: finished(writer, TEXT), least: 2 },
  "a timeout, and then a fallback": {
    reply: (request) => (request.body.model === "billed" ? never() : longest(request)),
    model: { fallbacks: ["backup"] },
    act: async (app, server) => expect((await timedOut(app, server)).status).toBe("done"),
    least: 2,
  },
  "a reply that the server wrote and then refused, which is asked for again": {
    reply: first(() => ({ events: [{ error: { message: "Failed to parse input at pos 0: Hello" } }] })),
    act: finished(agent({ name: "shaped", model: "m", output: { type: "object" } }), TEXT),
    least: 2,
  },
  "a 429, which is free": { reply: first(() => refusal(429)), act: finished(writer, TEXT), refused: 1 },
  "a 500, which is free": { reply: first(() => refusal(500)), act: finished(writer, TEXT), refused: 1 },
  "an error in a stream, which is free": {
    reply: first(() => ({ events: [{ error: { message: "Overloaded." } }] })),
    act: finished(writer, TEXT),
    refused: 1,
  },
  "the embeddings of a router's examples and of a request": {
    reply: vectors,
    act: finished(front, "kindly track my parcel"),
    least: 2,
  },
  "an embedding that is cut off, and sent again": {
    reply: (request, index) => (index === 0 ? refusal(504) : vectors(request)),
    act: finished(front, "kindly track my parcel"),
    least: 3,
  },
  "an embedding that is cancelled": {
    reply: (request) => (isRequest(request) ? never() : vectors(request)),
    act: cancelled(front, "kindly track my parcel", ({ requests }) => requests.some(isRequest)),
    least: 2,
  },
  "an evaluation's judge": {
    act: (app) =>
      evaluate(app, {
        judge: "m",
        cases: [{ id: "a", run: writer, input: TEXT, expect: { judge: "Kind." } }],
      }),
    least: 2,
  },
  "an evaluation's own runnable": {
    act: (app) => evaluate(app, { setup: () => ({ run: writer }), cases: [{ id: "a", input: TEXT }] }),
  },
};

describe.each([
  ["with no daily budget", undefined],
  ["under a daily budget", ROOMY],
])("%s, the ledger has every request that may be billed, and no other", (_, tenants) => {
  it.each(Object.entries(ENTRANCES))(
    "%s",
    async (_, { reply = longest, act, model, least = 1, refused = 0 }) => {
      const server = await provider(reply);
      const models = { m: server.model(model), backup: server.model({ model: "backup" }) };
      const app = await openApp({ models, embeddings: { e: server.model() }, tenants });
      await act(app, server);
      const billed = server.requests.slice(refused);
      const { modelCalls, inputTokens, outputTokens, usd } = await ledgerOf(app);
      expect(billed.length).toBeGreaterThanOrEqual(least);
      expect(modelCalls).toBe(billed.length);
      // What was cut off is estimated by another rule than the stand-in's.
      expect(inputTokens / sum(billed, tokensIn)).toBeGreaterThan(0.75);
      expect(inputTokens / sum(billed, tokensIn)).toBeLessThan(1.35);
      expect(usd).toBeCloseTo((inputTokens * PRICE.input + outputTokens * PRICE.output) / 1e6, 9);
    },
  );
});

describe("a call that is never sent costs nothing", () => {
  it("where nothing listens", async () => {
    const server = await provider(longest);
    await server.close();
    const { app, outcome } = await runOnce(hasty, TEXT, { models: { m: server.model() } });
    expect([outcome.error.code, outcome.usage.modelCalls, await app.cost()]).toEqual([
      "model-unavailable",
      0,
      [],
    ]);
  });

  it("where it is cancelled in the model's queue", async () => {
    const server = await provider(never);
    const three = flow({ name: "three" })
      .each("all", writer, { items: () => ["a", "b", "c"] })
      .returns("all");
    const app = await openApp({ models: { m: server.model({ concurrency: 1 }) } });
    await cancelled(three, null)(app, server);
    expect([(await ledgerOf(app)).modelCalls, server.requests.length]).toEqual([1, 1]);
  });
});

describe("a budget holds", () => {
  it("when a hundred runs are cancelled before their first token", async () => {
    const server = await provider(never);
    const app = await openApp({ models: { m: server.model() }, tenants: { "*": { dailyTokens: 20_000 } } });
    const codes = new Set();
    for (let sent = 0, count = 0; count < 100; count++, sent = server.requests.length) {
      const run = await app.start(writer, TEXT);
      await until(async () => server.requests.length > sent || (await run.summary()).status === "failed");
      if (server.requests.length > sent) await run.cancel();
      const { status, error } = await run.outcome();
      codes.add(error?.code ?? status);
    }
    expect(codes).toEqual(new Set(["cancelled", "over-budget"]));
    expect(sum(server.requests, tokensIn)).toBeLessThanOrEqual(20_000);
    expect((await ledgerOf(app)).modelCalls).toBe(server.requests.length);
  });

  it("when a call that timed out leaves no room for its fallback", async () => {
    const server = await provider(never);
    const models = { m: server.model({ fallbacks: ["backup"] }), backup: server.model({ model: "backup" }) };
    const outcome = await timedOut(await openApp({ models }), server, { limits: { tokens: 11_000 } });
    expect([outcome.error.code, outcome.usage.modelCalls, server.requests.length]).toEqual(["timeout", 1, 1]);
    expect(outcome.error.message).toContain("no room for another request");
  });

  it("against a request's embedding, so the router goes by words", async () => {
    const server = await provider(vectors);
    const config = { embeddings: { e: server.model() } };
    const { outcome } = await runOnce(front, "kindly track my parcel", config, { limits: { tokens: 5 } });
    expect(outcome).toMatchObject({ output: "shipping", alerts: [{ code: "no-embeddings" }] });
    expect(server.requests.filter(isRequest)).toEqual([]);
  });

  it("against the embedding of a router's examples", async () => {
    const server = await provider(vectors);
    const config = { embeddings: { e: server.model() }, tenants: { "*": { dailyTokens: 300 } } };
    const { outcome } = await runOnce(front, "kindly track my parcel", config);
    expect(outcome.alerts).toMatchObject([{ message: expect.stringContaining("today's budget") }]);
    expect([outcome.output, server.requests]).toEqual(["shipping", []]);
  });

  it("against an evaluation's judge", async () => {
    const server = await provider(longest);
    const app = await openApp({ models: { m: server.model() }, tenants: { "*": { dailyTokens: 6000 } } });
    const cases = [{ id: "a", run: echo, expect: { judge: "Kind." } }];
    for (const _ of ["first", "second"]) await evaluate(app, { judge: "m", cases });
    const bill = sum(server.requests, (request) => tokensIn(request) + request.body.max_tokens);
    expect(bill).toBeGreaterThan(0);
    expect(bill).toBeLessThanOrEqual(6000);
  });
});

describe("a call whose process ends", () => {
  it("at shutdown is charged once, for what it was sent", async () => {
    const server = await provider(first(never));
    const config = { ...configOf({ model: server.model() }), store: tempStore(), tenants: ROOMY };
    const before = await openApp(config);
    await before.start("writer", TEXT, { id: "one" });
    await until(() => server.requests.length > 0);
    await before.close({ grace: 1 });
    const after = await openApp(config);
    const { usage } = await (await after.run("one")).outcome();
    expect(usage).toMatchObject({ modelCalls: 2, outputTokens: 400, estimated: true });
    expect(usage).toMatchObject(await ledgerOf(after));
  });

  it.each(["goes on", "is cancelled"])(
    "in a crash is charged in full if it had left, and not if it was queued, where its run %s",
    async (fate) => {
      const server = await provider(first(never));
      const [store, settings] = [tempStore(), { model: server.model({ concurrency: 1 }) }];
      const worker = spawnWorker({ store, settings, project: new URL("project.ts", import.meta.url) });
      try {
        await worker.call("start", "writer", TEXT, { id: "sent" });
        await until(() => server.requests.length > 0);
        await worker.call("start", "writer", TEXT, { id: "queued" });
      } finally {
        await worker.kill();
      }
      const desk = await openApp({ store, drive: "none" });
      for (const id of fate === "is cancelled" ? ["sent", "queued"] : []) await (await desk.run(id)).cancel();
      const app = await openApp({ ...configOf(settings), store });
      const runs = [await app.run("sent"), await app.run("queued")];
      const later = Number(fate === "goes on");
      await until(async () => (await runs[0].trace()).usage.modelCalls > later);
      const [sent, queued] = await Promise.all(runs.map((run) => run.outcome()));
      expect(sent.usage).toMatchObject({ outputTokens: 400 * (1 + later), estimated: true });
      expect(sent.usage.usd).toBeGreaterThan((400 * PRICE.output) / 1e6);
      expect(queued.usage.estimated).toBeUndefined();
      expect((await ledgerOf(app)).modelCalls).toBe(server.requests.length);
    },
  );
});
