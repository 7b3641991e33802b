import { agent, check, flow, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { estimateTokenCount } from "tokenx";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { gate, openApp, runOnce, tempStore } from "../support/apps.js";
import { startModelServer } from "../support/model-server.js";

const price = { input: 2, output: 8 };
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Bills for what it is really sent, and always writes as much as it is allowed to. */
async function billingServer(count) {
  const bill = { calls: 0, input: 0, output: 0, cached: 0, reasoning: 0 };
  const server = await startModelServer(async ({ body }) => {
    const usage = {
      prompt_tokens: count(body.messages.map(({ content }) => content).join("")) + 4 * body.messages.length,
      completion_tokens: body.max_tokens,
      prompt_tokens_details: { cached_tokens: 3 },
      completion_tokens_details: { reasoning_tokens: 2 },
    };
    Object.assign(bill, {
      calls: bill.calls + 1,
      input: bill.input + usage.prompt_tokens,
      output: bill.output + usage.completion_tokens,
      cached: bill.cached + 3,
      reasoning: bill.reasoning + 2,
    });
    await pause(10);
    return { text: "Fine.", usage };
  });
  onTestFinished(server.close);
  return { bill, models: { m: { baseURL: server.baseURL, model: "billed", price } } };
}

const writer = agent({ name: "writer", model: "m", maxOutputTokens: 400 });
const fifty = flow({ name: "fifty" })
  .each("all", writer, { items: ({ input }) => Array(50).fill(input) })
  .returns("all");

describe("rows 16 and 18: with 50 agents in parallel", () => {
  it.each([
    ["English", "Describe the order. ".repeat(60), estimateTokenCount, { tokens: 20_000 }],
    [
      "Chinese, at a token for each byte",
      "请描述这个订单。".repeat(60),
      Buffer.byteLength,
      { tokens: 20_000 },
    ],
    ["money", "请描述这个订单。".repeat(60), Buffer.byteLength, { usd: 0.05 }],
  ])("the bill keeps to the budget and equals the ledger, in %s", async (_, text, count, limits) => {
    const { bill, models } = await billingServer(count);
    const { app, outcome } = await runOnce(fifty, text, { models }, { limits });
    expect(outcome.asks).toMatchObject([{ kind: "budget" }]);
    const usd = (bill.input * price.input + bill.output * price.output) / 1e6;
    const share = limits.usd ? usd / limits.usd : (bill.input + bill.output) / limits.tokens;
    expect(share).toBeLessThanOrEqual(1);
    expect(share).toBeGreaterThan(0.85);
    const totals = {
      modelCalls: bill.calls,
      inputTokens: bill.input,
      outputTokens: bill.output,
      usd: expect.closeTo(usd, 9),
    };
    expect(outcome.usage).toEqual(totals);
    for (const by of ["run", "agent", "model", "day", "prompt"]) {
      expect(await app.cost({ by })).toMatchObject([
        { ...totals, cachedTokens: bill.cached, reasoningTokens: bill.reasoning },
      ]);
    }
  });

  it("a person can raise the budget, or refuse to", async () => {
    const { models } = await billingServer(estimateTokenCount);
    const { app, run, outcome } = await runOnce(fifty, "Go.", { models }, { limits: { tokens: 3000 } });
    await app.answer(outcome.asks[0].id, { by: "p", value: 6000 });
    const [again] = (await run.outcome()).asks;
    await app.reject(again.id, { by: "p", reason: "Enough." });
    const { error, usage } = await run.outcome();
    expect(error?.code).toBe("over-budget");
    expect(usage.inputTokens + usage.outputTokens).toBeGreaterThan(5000);
  });

  it("a tenant's daily budget holds across runs in two processes", async () => {
    const { bill, models } = await billingServer(estimateTokenCount);
    const config = { models, runs: [writer], store: tempStore(), tenants: { "*": { dailyTokens: 5000 } } };
    const apps = [await openApp(config), await openApp(config)];
    const runs = await Promise.all(Array.from({ length: 20 }, (_, at) => apps[at % 2].start(writer, "Go.")));
    const codes = (await Promise.all(runs.map((run) => run.outcome()))).map(({ error }) => error?.code);
    expect(new Set(codes)).toEqual(new Set([undefined, "over-budget"]));
    expect(bill.input + bill.output).toBeLessThanOrEqual(5000);
    expect(bill.input + bill.output).toBeGreaterThan(4000);
    expect((await (await apps[0].start(writer, "Go.", { tenant: "other" })).outcome()).status).toBe("done");
  });
});

it("row 17: estimates and marks usage that a stream does not report", async () => {
  const { outcome } = await runOnce(writer, "Go.", { models: { m: scriptedModel(["Some words."]) } });
  expect(outcome.usage).toMatchObject({ estimated: true, usd: null });
  expect(outcome.usage.outputTokens).toBeGreaterThan(0);
});

it("refuses a limit in money on a model with no known price", async () => {
  const config = { models: { m: scriptedModel([]) }, runs: [writer] };
  await expect(check({ ...config, limits: { usd: 1 } })).rejects.toThrow('"m" has no known price');
  await expect((await openApp(config)).start(writer, "Go.", { limits: { usd: 1 } })).rejects.toMatchObject({
    code: "bad-config",
  });
});

describe("as a budget drains", () => {
  let count = 0;
  const next = tool({ name: "next", effect: "read", run: () => count++ });
  const burning = (inputTokens) =>
    scriptedModel(() => ({ calls: [{ name: "next" }], usage: { inputTokens, outputTokens: 0 } }));
  const burner = agent({
    name: "burner",
    model: "m",
    cheapModel: "cheap",
    tools: [next],
    maxOutputTokens: 300,
  });

  it("the cheap model takes over, and then a person is asked", async () => {
    const models = { m: burning(2000), cheap: burning(2000) };
    const { outcome } = await runOnce(burner, "Go.", { models }, { limits: { tokens: 20_000 } });
    expect([models.m.calls.length, models.cheap.calls.length, outcome.asks[0].kind]).toEqual([
      6,
      3,
      "budget",
    ]);
  });

  it("a context that does not fit is trimmed before anyone is asked", async () => {
    const model = scriptedModel(["Done."]);
    const reader = agent({ name: "reader", model: "m", contextTokens: 4000 });
    const { outcome } = await runOnce(
      reader,
      "word ".repeat(3000),
      { models: { m: model } },
      { limits: { tokens: 8000 } },
    );
    expect(outcome.status).toBe("done");
    expect(model.calls[0].prompt).toContain("Only the outline");
  });

  it("a member past its estimate and 30% of the run raises an alert, and takes the same steps", async () => {
    const models = { m: burning(10_000), cheap: burning(10_000) };
    const plan = { tasks: [{ task_id: "t1", assignee: "burner", estimated_steps: 2 }] };
    const { outcome } = await runOnce(
      team({ name: "desk", members: [burner] }),
      "Go.",
      { models },
      { plan, limits: { tokens: 100_000 } },
    );
    expect([models.m.calls.length, models.cheap.calls.length]).toEqual([3, 3]);
    expect(outcome).toMatchObject({
      alerts: [{ code: "over-estimate" }],
      asks: [{ kind: "budget", subject: "burner" }],
    });
  });
});

describe("a cache", () => {
  const outputOf = async (app, name, input, options?) =>
    (await (await app.start(name, input, options)).outcome()).output;

  it("serves a read again, but never across tenants, requesters or scopes", async () => {
    let calls = 0;
    const app = await openApp({
      runs: [tool({ name: "rate", effect: "read", cache: "1h", run: () => ++calls })],
    });
    const [u1, u2] = [
      { id: "u1", scopes: ["a"] },
      { id: "u2", scopes: ["a"] },
    ];
    const starts = [
      {},
      {},
      { tenant: "t" },
      { requester: u1 },
      { requester: u1 },
      { requester: u2 },
      { requester: { id: "u1" } },
    ];
    const seen = [];
    for (const options of starts) seen.push(await outputOf(app, "rate", "EUR", options));
    expect(seen).toEqual([1, 1, 2, 3, 3, 4, 5]);
    expect(await outputOf(app, "rate", "CNY")).toBe(6);
  });

  it("serves an agent again until its instructions change", async () => {
    const [store, model] = [tempStore(), scriptedModel(["First.", "Second."])];
    const seen = [];
    for (const instructions of ["Old.", "Old.", "New."]) {
      const app = await openApp({
        store,
        models: { m: model },
        runs: [agent({ name: "a", model: "m", instructions, cache: "1h" })],
      });
      seen.push(await outputOf(app, "a", "Go."));
    }
    expect(seen).toEqual(["First.", "First.", "Second."]);
  });

  it("lets a stale entry stand in, marked, once retries are spent", async () => {
    const run = vi.fn(() => Promise.reject(new Error("down"))).mockResolvedValueOnce(7);
    const { app } = await runOnce(
      tool({ name: "rate", effect: "read", retries: 1, cache: { for: 1, stale: "1h" }, run }),
    );
    await pause(5);
    const later = await app.start("rate", null);
    expect(await later.outcome()).toMatchObject({
      output: 7,
      confidence: 0.75,
      doubts: [{ member: "rate" }],
    });
    expect([(await later.trace()).tasks[0].stale, run.mock.calls.length]).toEqual([true, 3]);
  });

  it("is refused on anything that can write", () => {
    expect(() => tool({ name: "pay", effect: "once", cache: "1h", run: () => 1 })).toThrow(
      "cannot be cached",
    );
  });
});

it("queues runs beyond its room, takes them fairly between tenants, and refuses overload", async () => {
  const held = gate();
  const order = [];
  const work = tool({
    name: "work",
    effect: "read",
    run: (_, { tenant }) => order.push(tenant) && held.passed,
  });
  const app = await openApp({ runs: [work], maxRuns: 1, maxQueued: 4 });
  const runs = [];
  for (const tenant of "aaaaab") runs.push(await app.start(work, null, { tenant }));
  await expect(app.start(work, null, { tenant: "a" })).rejects.toMatchObject({ code: "overloaded" });
  expect(await app.queueDepth()).toBe(5);
  await pause(450);
  held.open();
  await Promise.all(runs.map((run) => run.outcome()));
  expect(order.indexOf("b")).toBeLessThanOrEqual(2);
  expect((await app.overview({ tenant: "a" })).total).toMatchObject({ runs: 5, done: 5, firstTry: 5 });
});
