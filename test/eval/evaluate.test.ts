import { agent, flow, team, tool } from "convoke";
import { evaluate, junitOf } from "convoke/eval";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it, vi } from "vitest";
import { wilson } from "../../src/eval/report.js";
import { gate, openApp } from "../support/apps.js";

const echo = tool({ name: "echo", effect: "read", run: (input) => input });
const faultsOf = ({ cases }) => Object.fromEntries(cases.map(({ id, trials }) => [id, trials[0].faults]));
const numbered = (length) => Array.from({ length }, (_, n) => ({ id: `c${n}`, input: n }));

/** A team whose scripted lead looks an order up and then pays. */
async function desk(more = {}) {
  const paid = vi.fn(() => ({ receipt: "R1" }));
  const pay = tool({ name: "pay", effect: "once", run: paid });
  const tasks = [
    { task_id: "t1", assignee: "echo", input: { cents: 5, to: "A" } },
    { task_id: "t2", assignee: "pay", input: "$t1" },
  ];
  const usage = { inputTokens: 90, outputTokens: 10 };
  const lead = scriptedModel(() => ({ json: { tasks, returns: "t1" }, usage }));
  const runs = [team({ name: "desk", lead: { model: "lead" }, members: [echo, pay] })];
  return { paid, app: await openApp({ runs, models: { lead, ...more } }) };
}

describe("a case", () => {
  it("passes what holds, and names each thing that does not", async () => {
    const { app } = await desk();
    const expected = {
      right: {
        ...{ output: { cents: 5 }, contains: ["A"], maxTokens: 100, unlike: "no" },
        plan: { members: ["pay", "echo"], edges: [["echo", "pay"]] },
        calls: ["echo", { tool: "pay", input: { cents: 5 } }],
        never: [{ tool: "pay", input: { cents: 6 } }],
      },
      output: { output: { cents: 6, from: "B" } },
      plan: { plan: { members: ["echo", "echo"], edges: [] } },
      tools: { calls: [{ tool: "pay", input: { to: "B" } }], never: ["pay"] },
      cost: { maxTokens: 99, maxUsd: 1 },
      status: { status: "failed" },
    };
    const cases = Object.entries(expected).map(([id, expect]) => ({ id, input: "Pay.", expect }));
    const report = await evaluate(app, { cases });
    expect(faultsOf(report)).toEqual({
      right: [],
      output: ["output.cents: expected 6, got 5", 'output.from: expected "B", got nothing'],
      plan: ["plan.members: lacks echo", "plan.members: also has pay", "plan.edges: also has echo → pay"],
      tools: ['calls: pay({"to":"B"}) did not run', "never: pay was called, at desk/plan-1/t2"],
      cost: ["maxTokens: it used 100, over 99", expect.stringContaining("cost is unknown")],
      status: ["status: expected failed, got done."],
    });
    expect(report).toMatchObject({
      ok: false,
      metrics: { tokens: 100, scores: { members: 0.75, edges: 0.5 } },
    });
    expect(await app.learning().templates()).toEqual([]);
  });

  it("makes no write unless the suite says so, and leaves no ask open", async () => {
    const { app, paid } = await desk();
    const cases = [{ id: "a", input: "Pay." }];
    expect((await evaluate(app, { cases })).ok).toBe(true);
    const unapproved = await evaluate(app, { cases, writes: "real" });
    expect([unapproved.ok, unapproved.metrics.intervened, await app.asks()]).toEqual([false, 1, []]);
    expect(paid).not.toHaveBeenCalled();
    expect((await evaluate(app, { cases, writes: "real", approve: true })).ok).toBe(true);
    expect(paid).toHaveBeenCalledOnce();
  });

  it("is put to a judge, and fails if the judge gives no verdict", async () => {
    const judge = scriptedModel(({ prompt }) =>
      prompt.includes("vague")
        ? "Hmm."
        : { json: { reason: "It names A.", meets: prompt.includes("names A") } },
    );
    const { app } = await desk({ judge });
    const cases = ["names A", "names B", "vague"].map((id) => ({ id, input: "Pay.", expect: { judge: id } }));
    expect(faultsOf(await evaluate(app, { cases, judge: "judge" }))).toEqual({
      "names A": [],
      "names B": ["judge: It names A."],
      vague: [expect.stringContaining("gave no verdict")],
    });
    await expect(evaluate(app, { cases })).rejects.toThrow("needs a judge");
  });

  it("scores a plan without running it", async () => {
    const { app } = await desk();
    const cases = [{ id: "a", input: "Pay.", expect: { plan: { members: ["echo"] }, never: ["echo"] } }];
    const report = await evaluate(app, { cases, planOnly: true });
    expect(faultsOf(report)).toEqual({ a: ["plan.members: also has pay"] });
    expect(report.metrics.scores).toEqual({ validPlan: 1, validAtOnce: 1, members: 2 / 3 });
  });

  it("scores the plan of a whole run too, and a trial that broke as having none", async () => {
    const { app } = await desk();
    const setup = ({ input }) => (input === "Pay." ? {} : Promise.reject(new Error("No shop.")));
    const cases = ["Pay.", "Break."].map((input) => ({ id: input, input }));
    const whole = await evaluate(app, { cases: cases.slice(0, 1) });
    expect(whole.metrics.scores).toEqual({ validPlan: 1, validAtOnce: 1 });
    const planned = await evaluate(app, { cases, setup, planOnly: true });
    expect(planned.metrics.scores).toEqual({ validPlan: 0.5, validAtOnce: 0.5 });
  });

  it("gets a fresh fixture for each trial, and fails alone if its set-up throws", async () => {
    const close = vi.fn();
    const setup = ({ input }) => {
      if (input === 1) throw new Error("No shop.");
      let count = 0;
      const run = tool({ name: "add", effect: "idempotent", run: () => ++count });
      return { run, close, check: () => (count === 1 && input === 0 ? [] : [`counted ${count}`]) };
    };
    const report = await evaluate(await openApp(), { cases: numbered(3), setup, writes: "real", repeats: 2 });
    expect(faultsOf(report)).toEqual({ c0: [], c1: ["error: No shop."], c2: ["counted 1"] });
    expect([report.cases[0].passRate, close.mock.calls.length]).toEqual([1, 4]);
  });
});

it.each([
  [{ cases: [] }, {}, "has no cases"],
  [{ cases: [{ id: "a" }, { id: "a" }] }, {}, 'two cases with the id "a"'],
  [{ cases: [{ id: "a", expect: { outptu: 1 } }] }, {}, 'Did you mean "output"?'],
  [{ cases: [{ id: "a", expect: { never: ["pey"] } }] }, {}, 'Did you mean "pay"?'],
  [{ cases: [{ id: "a" }] }, { only: ["b"] }, 'no case "b"'],
  [{ cases: [{ id: "a" }] }, { replay: true }, "No case has a recording"],
  [{ cases: [{ id: "a" }] }, { baseline: { cases: [] } }, "none of these cases"],
])("refuses an evaluation that could not mean what was meant: %j %j", async (suite, options, message) => {
  await expect(evaluate((await desk()).app, suite, options)).rejects.toThrow(message);
});

it("runs as many trials at once as it is told to", async () => {
  const together = gate();
  let [running, most] = [0, 0];
  const run = async () => {
    most = Math.max(most, ++running);
    if (running === 3) together.open();
    await together.passed;
    return --running;
  };
  const app = await openApp({ runs: [tool({ name: "hold", effect: "read", run })] });
  const done = [];
  await evaluate(app, { cases: numbered(7) }, { concurrency: 3, onTrial: (ended) => done.push(ended.done) });
  expect([most, done]).toEqual([3, [1, 2, 3, 4, 5, 6, 7]]);
});

it("has two halves that share no case, and keep theirs as the suite grows", async () => {
  const app = await openApp({ runs: [echo] });
  const idsOf = async (length, options) =>
    (await evaluate(app, { cases: numbered(length) }, options)).cases.map(({ id }) => id);
  const [tune, report] = [await idsOf(12, { half: "tune" }), await idsOf(12, { half: "report" })];
  expect([...tune, ...report].sort()).toEqual(
    numbered(12)
      .map(({ id }) => id)
      .sort(),
  );
  expect(await idsOf(16, { half: "tune" })).toEqual(expect.arrayContaining(tune));
  const sample = await idsOf(12, { half: "tune", limit: 2 });
  expect(sample.filter((id) => tune.includes(id))).toHaveLength(2);
});

it("gives repeats a pass rate with its interval, and tolerates a fall only when told to", async () => {
  let calls = 0;
  const model = scriptedModel(() => (++calls % 10 === 0 && calls > 10 ? "no" : "yes"));
  const app = await openApp({ models: { m: model }, runs: [agent({ name: "a", model: "m" })] });
  const suite = { repeats: 10, cases: [{ id: "a", input: "?", expect: { output: "yes" } }] };
  const baseline = await evaluate(app, suite);
  const report = await evaluate(app, suite, { baseline });
  expect(report).toMatchObject({
    ok: false,
    comparison: { regressed: [{ id: "a", before: 1, after: 0.9 }] },
  });
  expect(report.cases[0].interval).toEqual([expect.closeTo(0.5958, 4), expect.closeTo(0.9821, 4)]);
  expect((await evaluate(app, suite, { baseline, tolerance: 0.1 })).ok).toBe(true);
  expect(wilson(0, 10)).toEqual([0, expect.closeTo(0.2775, 4)]);
});

it("keeps users' text as text in JUnit, where a failure that the baseline had is no failure", async () => {
  const app = await openApp({ runs: [flow({ name: "f" }).step("a", echo).returns("a")] });
  const suite = { name: "s", cases: [{ id: '<a&"b>', input: 1 }], check: () => ["bad \u0007</failure>"] };
  const baseline = await evaluate(app, suite);
  expect(junitOf(baseline)).toContain('name="&#60;a&#38;&#34;b&#62;"');
  expect(junitOf(baseline)).toContain(">bad \uFFFD&#60;/failure&#62;</failure>");
  expect(junitOf(await evaluate(app, suite, { baseline }))).toContain('failures="0" skipped="1"');
});
