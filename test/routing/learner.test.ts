import { router, tool } from "convoke";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { trainClassifier } from "../../src/routing/classifier.js";
import { systemClock } from "../../src/time/clock.js";
import { gate, openApp, runOnce } from "../support/apps.js";
import { startModelServer } from "../support/model-server.js";
import { requests } from "./requests.js";

vi.mock("../../src/routing/classifier.js", { spy: true });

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
    (await vi.waitUntil(() => after.mock.calls.findLast(([ms]) => ms === 50_000), 30_000))[1]();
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
    expect(await app.cost({ by: "model" })).toMatchObject([{ key: "tiny", ...usage }]);
  });

  test("one that reports no usage and has no price is estimated, and is not taken to be free", async () => {
    const { usage } = await routed(await open((request) => embedded(request)), "kindly track my parcel");
    expect(usage).toMatchObject({ estimated: true, usd: null });
    expect(usage.inputTokens).toBeGreaterThan(3);
  });

  test("embeddings use up the tenant's day", async () => {
    const tenants = { "*": { dailyTokens: 1000 } };
    const app = await open((request) => embedded(request, { prompt_tokens: 800 }), {}, { tenants });
    await routed(app, "kindly track my parcel");
    await expect(routed(app, "kindly track my parcel")).rejects.toMatchObject({ code: "over-budget" });
  });

  test("one that hangs leaves the request to the later stages", async () => {
    const [asked, losePatience] = [gate(), watchPatience()];
    const app = await open((request) => {
      if (request.body.input.length > 1) return embedded(request);
      asked.open();
      return new Promise(() => {});
    });
    const run = await app.start("front", "kindly track my parcel");
    await asked.passed;
    await losePatience();
    expect((await run.outcome()).asks).toMatchObject([{ kind: "routing" }]);
  });
});
