import { agent, flow, refuse, team, tool, unavailable, wait } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it, vi } from "vitest";
import { gate, openApp, runOnce, tempStore, untilAborted } from "../support/apps.js";

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const payThat = (run, more = {}) => tool({ name: "pay", effect: "once", approval: false, run, ...more });
const broken = tool({ name: "broken", effect: "read", run: () => refuse("no", "No.") });
const plan = (...tasks) => ({
  json: { tasks: tasks.map((task, i) => ({ task_id: `t${i}`, ...task })), returns: `t${tasks.length - 1}` },
});
const led = (members, steps) =>
  runOnce(team({ name: "desk", lead: { model: "m" }, members }), "Go.", { models: { m: steps } });

describe("within a run", () => {
  it("row 1: a task that pays and then fails is replanned without paying again", async () => {
    const run = vi.fn(() => ({ receipt: 1 }));
    const pay = payThat(run);
    const payThenFail = flow({ name: "pay_then_fail" })
      .step("a", pay)
      .step("b", broken, { needs: ["a"] })
      .returns("b");
    const input = { cents: 5, to: "x" };
    const model = scriptedModel([
      plan({ assignee: "pay_then_fail", input }),
      plan({ assignee: "pay", input: { to: "x", cents: 5 } }),
    ]);
    const { outcome } = await led([pay, payThenFail], model);
    expect(outcome.output).toEqual({ receipt: 1 });
    expect(run).toHaveBeenCalledTimes(1);
    expect(model.calls[1].prompt).toMatch(/Writes already made.*\n.*"pay",\{"cents":5/);
  });

  it("a member that is planned again is given the signals that it used, and then waits for more", async () => {
    const back = wait({ name: "back", signal: "parcel" });
    let calls = 0;
    const shaky = tool({ name: "shaky", effect: "read", run: () => calls++ || refuse("down", "Down.") });
    const two = flow({ name: "two" })
      .step("first", back)
      .step("between", shaky, { needs: ["first"] })
      .step("second", back, { needs: ["between"] })
      .returns(({ first, second }) => [first, second]);
    const model = scriptedModel([plan({ assignee: "two" }), plan({ assignee: "two", input: "again" })]);
    const { run } = await led([two], model);
    await run.signal("parcel", "A");
    expect(await run.outcome()).toMatchObject({ status: "waiting", waits: [{ signal: "parcel" }] });
    expect(calls).toBe(2);
    await run.signal("parcel", "B");
    expect((await run.outcome()).output).toEqual(["A", "B"]);
  });

  it("row 1: a retried run goes on from its failed task", async () => {
    const run = vi.fn();
    let up = false;
    const after = tool({ name: "after", effect: "read", run: () => up || refuse("down", "Down.") });
    const steps = flow({ name: "steps" })
      .step("a", payThat(run))
      .step("b", after, { needs: ["a"] })
      .returns("b");
    const started = await runOnce(steps);
    expect(started.outcome.status).toBe("failed");
    up = true;
    await started.run.retry();
    expect((await started.run.outcome()).output).toBe(true);
    expect(run).toHaveBeenCalledTimes(1);
    await expect(started.run.retry()).rejects.toMatchObject({ code: "conflict" });
  });

  it("two steps that an author wrote stay two calls, also when the flow is planned again", async () => {
    const run = vi.fn();
    const pay = payThat(run);
    let calls = 0;
    const between = tool({ name: "between", effect: "read", run: () => calls++ || refuse("down", "Down.") });
    const twice = flow({ name: "twice" })
      .step("a", pay, { input: () => 5 })
      .step("b", between, { needs: ["a"] })
      .step("c", pay, { needs: ["b"], input: () => 5 })
      .returns("c");
    await led(
      [twice],
      scriptedModel([plan({ assignee: "twice", input: 1 }), plan({ assignee: "twice", input: 2 })]),
    );
    expect([calls, run.mock.calls.length]).toEqual([2, 2]);
  });

  it("an agent that asks for a once call again is told that it was done", async () => {
    const run = vi.fn(() => "paid");
    const call = { name: "pay", input: { cents: 5 } };
    const model = scriptedModel([{ calls: [call, call] }, { calls: [call] }, "Done."]);
    await runOnce(agent({ name: "a", model: "m", tools: [payThat(run)] }), "Go.", { models: { m: model } });
    expect(run).toHaveBeenCalledTimes(1);
    expect(model.calls[2].messages.at(-1).text).toContain("was not repeated");
  });

  it("an agent may set something back with an idempotent tool", async () => {
    const seen = [];
    const set = tool({ name: "set", effect: "idempotent", run: ({ to }) => seen.push(to) });
    const model = scriptedModel([
      ...["a", "b", "a"].map((to) => ({ calls: [{ name: "set", input: { to } }] })),
      "Done.",
    ]);
    await runOnce(agent({ name: "a", model: "m", tools: [set] }), "Go.", { models: { m: model } });
    expect(seen).toEqual(["a", "b", "a"]);
  });

  it("an idempotent write keeps its key across retries and a replan", async () => {
    const keys = [];
    const run = (_, { key }) => (keys.push(key) < 3 ? JSON.parse("{") : "set");
    const set = tool({ name: "set", effect: "idempotent", retries: 1, run });
    const fine = tool({ name: "fine", effect: "read", run: () => 1 });
    await led(
      [set, fine],
      scriptedModel([plan({ assignee: "set" }), plan({ assignee: "fine" }, { assignee: "set" })]),
    );
    expect([keys.length, new Set(keys).size]).toEqual([3, 1]);
  });
});

describe("the order of writes", () => {
  function recorder(more) {
    const log = [];
    const run = async ({ n }) => {
      log.push(`+${n}`);
      await pause(n === 1 ? 60 : 0);
      log.push(`-${n}`);
    };
    return { log, pay: payThat(run, more) };
  }

  it("is the plan's, even where the first has to wait for a look-up", async () => {
    const { log, pay } = recorder();
    const slow = tool({ name: "slow", effect: "read", run: () => pause(30) });
    const tasks = [
      { assignee: "pay", input: { n: 1 }, depends_on: ["t1"] },
      { assignee: "slow" },
      { assignee: "pay", input: { n: 2 } },
    ];
    await led([pay, slow], scriptedModel([plan(...tasks)]));
    expect(log).toEqual(["+1", "-1", "+2", "-2"]);
  });

  it("yields to a dependency that points the other way", async () => {
    const { log, pay } = recorder();
    await led(
      [pay],
      scriptedModel([
        plan({ assignee: "pay", input: { n: 2 }, depends_on: ["t1"] }, { assignee: "pay", input: { n: 1 } }),
      ]),
    );
    expect(log).toEqual(["+1", "-1", "+2", "-2"]);
  });

  it.each([
    ["the turn's", undefined, ["+1", "-1", "+2", "-2"]],
    ["the turn's on one resource", () => "same", ["+1", "-1", "+2", "-2"]],
    ["free across resources", ({ n }) => n, ["+1", "+2", "-2", "-1"]],
  ])("is %s", async (_, resource, expected) => {
    const { log, pay } = recorder({ resource });
    const model = scriptedModel([{ calls: [1, 2].map((n) => ({ name: "pay", input: { n } })) }, "Done."]);
    await runOnce(agent({ name: "a", model: "m", tools: [pay] }), "Go.", { models: { m: model } });
    expect(log).toEqual(expected);
  });

  it("means that a write listed after a failed one is not made", async () => {
    const run = vi.fn(({ n }) => (n === 1 ? refuse("no", "No.") : null));
    const steps = [
      plan({ assignee: "pay", input: { n: 1 } }, { assignee: "pay", input: { n: 2 } }),
      { json: { tasks: [] } },
      "Sorry.",
    ];
    expect((await led([payThat(run)], scriptedModel(steps))).outcome.output).toBe("Sorry.");
    expect(run).toHaveBeenCalledTimes(1);
  });
});

describe("a once call whose outcome is unknown", () => {
  async function inDoubt(first, more) {
    const run = vi.fn(() => "second").mockImplementationOnce(first);
    const started = await runOnce(payThat(run, more), { cents: 5 });
    expect(started.outcome.asks).toMatchObject([{ kind: "outcome-unknown", input: { cents: 5 } }]);
    return { ...started, calls: run.mock.calls, ask: started.outcome.asks[0].id };
  }

  it("takes the result that a person records", async () => {
    const { app, ask, calls } = await inDoubt(() => Promise.reject(new Error("socket hang up")));
    const run = await app.answer(ask, { by: "p", value: "it did" });
    expect([(await run.outcome()).output, calls.length]).toEqual(["it did", 1]);
  });

  it("puts a person's result through the tool's output guard", async () => {
    const guards = { output: (text) => text.replace(/\d{12}/, "…") };
    const { app, ask } = await inDoubt(() => Promise.reject(new Error("socket hang up")), { guards });
    const run = await app.answer(ask, { by: "p", value: "to 4111111111111111" });
    expect((await run.outcome()).output).toBe("to …1111");
  });

  it("is repeated under the same key if a person allows it", async () => {
    const { app, ask, calls } = await inDoubt((_, { signal }) => untilAborted(signal), { timeout: 30 });
    expect((await (await app.approve(ask, { by: "p" })).outcome()).output).toBe("second");
    expect(calls[1][1].key).toBe(calls[0][1].key);
  });

  it("settles itself if the call lands after all", async () => {
    const late = gate<string>();
    const { run, app } = await inDoubt(() => late.passed, { timeout: 30 });
    late.open("landed");
    await vi.waitFor(async () => expect((await run.outcome()).output).toBe("landed"));
    expect(await app.asks()).toEqual([]);
  });

  it("includes one whose result breaks its schema", async () => {
    await inDoubt(() => 7, { output: { type: "string" } });
  });

  it("does not include one that says it had no effect, which is retried", async () => {
    const run = vi.fn(() => "paid").mockImplementationOnce(() => unavailable("Could not connect."));
    expect((await runOnce(payThat(run))).outcome.output).toBe("paid");
  });
});

describe("a business key", () => {
  const dedupe = ({ ticket }) => ticket;
  const settle = async (app, input, options) => (await app.start("pay", input, options)).outcome();

  it("holds across runs, processes and pruning, for one tenant, and asks nobody twice", async () => {
    const run = vi.fn(() => "receipt");
    const config = { runs: [payThat(run, { dedupe, approval: true })], store: tempStore() };
    const first = await openApp(config);
    const { asks } = await settle(first, { ticket: "A" });
    await (await first.approve(asks[0].id, { by: "p" })).outcome();
    expect(await first.prune({ olderThan: 0 })).toBe(1);
    const second = await openApp(config);
    expect((await settle(second, { ticket: "A" })).output).toBe("receipt");
    expect((await settle(second, { ticket: "A" }, { tenant: "other" })).status).toBe("waiting");
    expect(run).toHaveBeenCalledTimes(1);
  });

  it("lets one of many concurrent runs write", async () => {
    const run = vi.fn(() => pause(30).then(() => "receipt"));
    const app = await openApp({ runs: [payThat(run, { dedupe })] });
    const outcomes = await Promise.all(Array.from({ length: 20 }, () => settle(app, { ticket: "A" })));
    expect(new Set(outcomes.map(({ output }) => output))).toEqual(new Set(["receipt"]));
    expect(run).toHaveBeenCalledTimes(1);
  });

  it("goes to a person with different arguments, and then remembers both", async () => {
    const run = vi.fn(({ cents }) => cents);
    const app = await openApp({ runs: [payThat(run, { dedupe })] });
    await settle(app, { ticket: "A", cents: 5 });
    const { asks } = await settle(app, { ticket: "A", cents: 6 });
    expect(asks).toMatchObject([{ kind: "write-conflict" }]);
    expect((await (await app.approve(asks[0].id, { by: "p" })).outcome()).output).toBe(6);
    expect((await settle(app, { ticket: "A", cents: 5 })).output).toBe(5);
    expect(run).toHaveBeenCalledTimes(2);
  });

  it("is freed by a refusal", async () => {
    const app = await openApp({
      runs: [payThat(({ cents }) => (cents > 5 ? refuse("no", "Too much.") : cents), { dedupe })],
    });
    expect((await settle(app, { ticket: "A", cents: 9 })).status).toBe("failed");
    expect((await settle(app, { ticket: "A", cents: 5 })).output).toBe(5);
  });

  it("passes its doubt on to a resubmitted request, and one answer settles both", async () => {
    const run = vi.fn(() => Promise.reject(new Error("reset")));
    const app = await openApp({ runs: [payThat(run, { dedupe })] });
    const [first, second] = [await settle(app, { ticket: "A" }), await settle(app, { ticket: "A" })];
    expect(second.asks).toMatchObject([{ kind: "outcome-unknown" }]);
    await (await app.answer(first.asks[0].id, { by: "p", value: "it did" })).outcome();
    expect((await (await app.approve(second.asks[0].id, { by: "q" })).outcome()).output).toBe("it did");
    expect(run).toHaveBeenCalledTimes(1);
  });

  it("that turns out undefined stops the write", async () => {
    const run = vi.fn();
    expect((await runOnce(payThat(run, { dedupe }), {})).outcome.error?.message).toContain('"dedupe"');
    expect(run).not.toHaveBeenCalled();
  });
});

describe("a fallback", () => {
  const down = () => Promise.reject(new Error("ECONNREFUSED"));

  it("is tried in order once retries are spent", async () => {
    const fallbacks = [
      tool({ name: "second", effect: "read", retries: 0, run: down }),
      tool({ name: "third", effect: "read", run: (input) => `third saw ${input}` }),
    ];
    const run = vi.fn(down);
    const first = tool({ name: "first", effect: "read", retries: 1, run, fallbacks });
    expect((await runOnce(first, "x")).outcome.output).toBe("third saw x");
    expect(run).toHaveBeenCalledTimes(2);
  });

  it.each([
    ["a refusal", "read", () => refuse("not-found", "None.")],
    ["a write that may have happened", "idempotent", down],
  ])("is not tried after %s", async (_, effect, run) => {
    const other = vi.fn();
    const first = tool({
      name: "first",
      effect,
      retries: 0,
      run,
      fallbacks: [tool({ name: "other", effect, run: other })],
    });
    expect((await runOnce(first)).outcome.status).toBe("failed");
    expect(other).not.toHaveBeenCalled();
  });

  it("row 27: leaves dependants with nothing, never error text, when all fail", async () => {
    const hang = (_, { signal }) => untilAborted(signal);
    const slow = (name, fallbacks) =>
      tool({ name, effect: "read", timeout: 20, retries: 0, run: hang, fallbacks });
    const steps = flow({ name: "steps" })
      .step("a", slow("first", [slow("second")]), { optional: true })
      .returns((seen) => Object.keys(seen));
    expect((await runOnce(steps)).outcome).toMatchObject({
      output: ["input"],
      missing: [{ code: "timeout" }],
    });
  });
});
