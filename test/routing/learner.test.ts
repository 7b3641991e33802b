import { createOpenAI } from "@ai-sdk/openai";
import { check, router, tool } from "convoke";
import { caseFromRun } from "convoke/eval";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { trainClassifier } from "../../src/routing/classifier/classifier.js";
import { systemClock } from "../../src/time/clock.js";
import { gate, openApp, runOnce, tempStore } from "../support/apps.js";
import { startModelServer } from "../support/model-server.js";
import { requests } from "./requests.js";

vi.mock("../../src/routing/classifier/classifier.js", { spy: true });
// The process goes on to other test files.
afterAll(() => vi.doUnmock("../../src/routing/classifier/classifier.js"));

const member = (name, examples) => tool({ name, examples, effect: "read", run: () => name });
const members = ["billing", "shipping", "account"].map((name) =>
  member(
    name,
    requests.flatMap(({ text, label }) => (label === name ? text : [])),
  ),
);
const front = (more = {}) => router({ name: "front", members, ...more });
const routed = async (app, text) => (await app.start("front", text)).outcome();

/** The next training does not begin until the gate opens. */
function holdTraining() {
  const held = gate();
  vi.mocked(trainClassifier).mockImplementationOnce(async (...given) => {
    await held.passed;
    return trainClassifier(...given);
  });
  return held;
}

/** Gives a function that ends the wait of the request which is now at the classifier. */
function watchPatience() {
  const after = vi.spyOn(systemClock, "after");
  onTestFinished(() => after.mockRestore());
  return async () =>
    (await vi.waitUntil(() => after.mock.calls.findLast(([ms]) => ms === 45_000), 30_000))[1]();
}

test("a router marks people's corrections as such, so that they cannot raise its threshold", async () => {
  vi.mocked(trainClassifier).mockClear();
  const two = [member("billing", ["pay my bill"]), member("shipping", ["track my parcel"])];
  const outOfScope = ["claim customs duty", "tell me a joke"];
  const { app, run } = await runOnce(front({ members: two, outOfScope }), "claim customs duty");
  await run.correct("billing", { by: "p" });
  await routed(app, "something else");
  await vi.waitFor(() => expect(trainClassifier).toHaveBeenCalledTimes(2), { timeout: 30_000 });
  expect(vi.mocked(trainClassifier).mock.lastCall[0]).toEqual([
    { text: "pay my bill", label: "billing" },
    { text: "track my parcel", label: "shipping" },
    { text: "tell me a joke", label: null },
    { text: "claim customs duty", label: "billing", corrected: true },
  ]);
});

test("requests like its out-of-scope examples are passed on", async () => {
  const text = "please pay my invoice in bitcoin";
  const outOfScope = requests.slice(0, 8).map((one) => `${one.text} in bitcoin`.replace("please", "do"));
  expect((await runOnce(front(), text)).outcome.output).toBe("billing");
  expect((await runOnce(front({ outOfScope }), text)).outcome.asks).toMatchObject([{ kind: "routing" }]);
});

test("a tenant's first correction does not make its next request wait for training", async () => {
  const { app, run } = await runOnce(front(), "claim customs duty");
  const held = holdTraining();
  await run.correct("billing", { by: "p" });
  expect((await routed(app, "kindly track my parcel")).output).toBe("shipping");
  held.open();
});

test.each([{}, { admit: { tags: ["any"] } }])(
  "corrections that were reset stay forgotten, with %j",
  async (more) => {
    const app = await openApp({ runs: [front(more)] });
    const teach = async (text) => {
      const run = await app.start("front", text);
      await run.outcome();
      await run.correct("billing", { by: "p" });
    };
    const zebra = async () => (await routed(app, "zebra giraffe tickets")).output;
    for (const opening of ["please", "can you", "help me", "let me"])
      await teach(`${opening} zebra giraffe tickets`);
    await vi.waitFor(async () => expect(await zebra()).toBe("billing"), { timeout: 30_000, interval: 100 });
    await app.learning().reset("corrections");
    expect(await zebra()).toBeUndefined();
    await teach("claim customs duty");
    expect(await zebra()).toBeUndefined();
  },
);

test("after a restart, a tenant that has made corrections is not served by the shared classifier", async () => {
  const options = { runs: [front()], store: tempStore() };
  const before = await openApp(options);
  for (const opening of ["please", "can you", "help me", "let me"]) {
    const run = await before.start("front", `${opening} zebra giraffe tickets`);
    await run.outcome();
    await run.correct("billing", { by: "p" });
  }
  await before.close();
  const app = await openApp(options);
  await (await app.start("front", "hello", { tenant: "other" })).outcome();
  expect((await routed(app, "zebra giraffe tickets")).output).toBe("billing");
});

test("a request goes on to the later stages when the first training takes long, and the training goes on", async () => {
  const [held, losePatience] = [holdTraining(), watchPatience()];
  const app = await openApp({ runs: [front()] });
  const run = await app.start("front", "kindly track my parcel");
  await losePatience();
  expect((await run.outcome()).asks).toMatchObject([{ kind: "routing" }]);
  expect((await run.trace()).tasks[1].output.reason).toBe("The classifier was not ready in time.");
  held.open();
  expect((await routed(app, "kindly track my parcel")).output).toBe("shipping");
});

describe("with a provider's embedding model", () => {
  const MEANINGS = [/invoice|bill|charge|发票|账单/, /parcel|delivery|courier|包裹|配送/];
  /** A stand-in that knows two topics. */
  const embedded = ({ body }, usage) => ({
    status: 200,
    body: {
      data: body.input.map((text) => ({ embedding: [1, ...MEANINGS.map((one) => Number(one.test(text)))] })),
      usage,
    },
  });

  async function open(reply, settings = {}, more = {}) {
    const { baseURL, close } = await startModelServer(reply);
    onTestFinished(close);
    const embeddings = { small: { baseURL, model: "tiny", ...settings } };
    return openApp({ runs: [front({ embeddings: "small" })], embeddings, ...more });
  }

  test("a request's embedding is in its run's cost and in the ledger", async () => {
    const price = { input: 2, output: 0 };
    const app = await open((request) => embedded(request, { prompt_tokens: 5 }), { price });
    const usage = { modelCalls: 1, inputTokens: 5, outputTokens: 0, usd: 1e-5 };
    expect(await routed(app, "kindly track my parcel")).toMatchObject({ output: "shipping", usage });
    expect(await app.cost({ by: "run" })).toMatchObject([{ key: "front examples" }, usage]);
  });

  test("one that reports no usage and has no price is estimated, and is not taken to be free", async () => {
    const { usage } = await routed(await open((request) => embedded(request)), "kindly track my parcel");
    expect(usage).toMatchObject({ estimated: true, usd: null });
    expect(usage.inputTokens).toBeGreaterThan(3);
  });

  test("embeddings use up the tenant's day", async () => {
    const tenants = { "*": { dailyTokens: 100_000 } };
    const tokensOf = ({ body }) => (body.input.length > 1 ? 1 : 99_900);
    const app = await open(
      (request) => embedded(request, { prompt_tokens: tokensOf(request) }),
      {},
      { tenants },
    );
    await routed(app, "kindly track my parcel");
    await expect(routed(app, "kindly track my parcel")).rejects.toMatchObject({ code: "over-budget" });
  });

  const expectByWords = (outcome, cause) =>
    expect(outcome).toMatchObject({
      output: "shipping",
      alerts: [{ code: "no-embeddings", message: expect.stringContaining(cause) }],
    });

  test("one that hangs leaves the request to words alone", async () => {
    const [asked, losePatience] = [gate(), watchPatience()];
    const app = await open((request) => {
      if (request.body.input.length > 1) return embedded(request);
      asked.open();
      return new Promise(() => {});
    });
    const outcome = routed(app, "kindly track my parcel");
    await asked.passed;
    await losePatience();
    expectByWords(await outcome, "not ready in time");
    expectByWords(await routed(app, "kindly track my parcel"), "not ready in time");
  });

  test.each([
    ["refused the key", { status: 401, body: { error: { message: "No entry." } } }],
    ["0 vectors for", { status: 200, body: { data: [] } }],
  ])("so does one that fails with %j, in training or after it, until it recovers", async (cause, fault) => {
    let works = false;
    const app = await open((request) => (works ? embedded(request) : fault));
    expectByWords(await routed(app, "kindly track my parcel"), cause);
    works = true;
    expect(await routed(app, "kindly track my parcel")).toMatchObject({
      alerts: [],
      usage: { modelCalls: 1 },
    });
    works = false;
    expectByWords(await routed(app, "kindly track my parcel"), cause);
  });

  test("one that fails at once leaves its time to the training by words", async () => {
    const after = vi.spyOn(systemClock, "after");
    onTestFinished(() => after.mockRestore());
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => vi.useRealTimers());
    const app = await open(() => ({ status: 401, body: { error: { message: "No entry." } } }));
    expectByWords(await routed(app, "kindly track my parcel"), "refused the key");
    expect(after.mock.calls.map(([ms]) => ms)).toEqual(expect.arrayContaining([45_000, 55_000]));
  });

  test.each([-5, 1e30])("a count of %d tokens is not believed", async (count) => {
    const app = await open((request) => embedded(request, { prompt_tokens: count }));
    const { usage } = await routed(app, "kindly track my parcel");
    expect([usage.estimated, usage.inputTokens > 0 && usage.inputTokens < 22]).toEqual([true, true]);
  });

  test("under a limit in money it needs a price", async () => {
    const limits = { usd: 1 };
    const [unpriced, priced] = [
      await open((request) => embedded(request)),
      await open((request) => embedded(request), { price: { input: 1, output: 0 } }),
    ];
    await expect(unpriced.start("front", "hello", { limits })).rejects.toThrow('"small" has no known price');
    await expect(priced.start("front", "hello", { limits })).resolves.toBeDefined();
  });

  test("a model object takes a price too", async () => {
    const { baseURL, close } = await startModelServer((request) => embedded(request, { prompt_tokens: 5 }));
    onTestFinished(close);
    const model = createOpenAI({ baseURL, apiKey: "k" }).embeddingModel("tiny");
    const embeddings = { small: { model, price: { input: 2, output: 0 } } };
    const config = { runs: [front({ embeddings: "small" })], embeddings, limits: { usd: 1 } };
    await check(config);
    expect((await routed(await openApp(config), "kindly track my parcel")).usage.usd).toBe(1e-5);
  });

  test("a run's case still expects its output, and replays under a limit in money with no key", async () => {
    const app = await open((request) => embedded(request));
    const { id } = await routed(app, "kindly track my parcel");
    const { input, recording, expect: expected } = await caseFromRun(app, id);
    expect(expected.output).toBe("shipping");
    const keyless = await open(() => {}, { apiKeyEnv: "NO_SUCH_KEY" }, { limits: { usd: 1 } });
    const replay = await keyless.start("front", input, { rehearsal: { recording, offline: true } });
    expect(await replay.outcome()).toMatchObject({ output: "shipping", alerts: [] });
  });

  test("a mistyped alias is caught by check", async () => {
    const config = { runs: [front({ embeddings: "smal" })], embeddings: { small: "ollama/tiny" } };
    await expect(check(config)).rejects.toThrow(/router "front": .* Did you mean "small"/);
  });

  test("a replay and a fork do not call it again", async () => {
    const reply = vi.fn((request) => embedded(request));
    const app = await open(reply);
    const run = await app.start("front", "kindly track my parcel");
    await run.outcome();
    reply.mockClear();
    const again = [
      await app.start("front", "kindly track my parcel", {
        rehearsal: { recording: await run.recording(), offline: true },
      }),
      await app.fork(run.id, { from: "work" }),
    ];
    for (const one of again) expect(await one.outcome()).toMatchObject({ output: "shipping", alerts: [] });
    await (await app.start("front", "pay my invoice", { rehearsal: { offline: true } })).outcome();
    expect(reply).not.toHaveBeenCalled();
  });
});
