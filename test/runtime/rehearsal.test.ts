import { agent, flow, refuse, router, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it, vi } from "vitest";
import { openApp, runOnce, tempStore } from "../support/apps.js";

function shop(instructions = "Price it.") {
  const [look, pay] = [vi.fn(() => ({ total: 30 })), vi.fn((cents) => `paid ${cents}`)];
  const steps = flow({ name: "steps" })
    .step("order", tool({ name: "look", effect: "read", run: look }))
    .step("price", agent({ name: "pricer", model: "m", instructions }), { needs: ["order"] })
    .step("pay", tool({ name: "pay", effect: "once", run: pay }), { needs: ["price"] })
    .returns("pay");
  return { look, pay, steps };
}

describe("a replay", () => {
  async function replay(instructions, input = "A") {
    const { run } = await runOnce(shop().steps, "A", { models: { m: scriptedModel(["30"]) } });
    const today = shop(instructions);
    const rehearsal = { recording: await run.recording(), offline: true };
    return { ...today, ...(await runOnce(today.steps, input, {}, { rehearsal })) };
  }

  it("calls nothing, needs no model and costs nothing", async () => {
    const { outcome, look, pay, app } = await replay("Price it.");
    expect(outcome).toMatchObject({ output: "paid 30", alerts: [], usage: { modelCalls: 0 } });
    expect([look.mock.calls, pay.mock.calls, await app.cost()]).toEqual([[], [], []]);
  });

  it("needs no key or price under a limit in money", async () => {
    const { run } = await runOnce(shop().steps, "A", { models: { m: scriptedModel(["30"]) } });
    const models = { m: { model: "openai/unlisted", apiKeyEnv: "NO_SUCH_KEY" } };
    const start = { limits: { usd: 1 }, rehearsal: { recording: await run.recording(), offline: true } };
    expect((await runOnce(shop().steps, "A", { models }, start)).outcome.output).toBe("paid 30");
  });

  it("says where it first diverges", async () => {
    expect((await replay("Guess.")).outcome.alerts).toMatchObject([
      { code: "diverged", path: "steps/price/turn-1" },
    ]);
    expect((await replay("Price it.", "B")).outcome.error).toMatchObject({
      code: "diverged",
      path: "steps/order",
    });
  });
});

it("a rehearsal makes no write unless it says so", async () => {
  const { steps, pay } = shop();
  const models = { m: scriptedModel(() => "30") };
  expect((await runOnce(steps, "A", { models }, { rehearsal: {} })).outcome.output).toBe(null);
  expect(
    (await runOnce(steps, "A", { models }, { rehearsal: { stubs: { pay: "stub" } } })).outcome.output,
  ).toBe("stub");
  expect(pay).not.toHaveBeenCalled();
  expect((await runOnce(steps, "A", { models }, { rehearsal: { writes: "real" } })).outcome.output).toBe(
    "paid 30",
  );
});

describe("a fork", () => {
  async function fork(options, reply) {
    const store = tempStore();
    const { run } = await runOnce(shop().steps, "A", { store, models: { m: scriptedModel(["30"]) } });
    const today = shop("Price it anew.");
    const models = { m: scriptedModel(() => reply), other: scriptedModel(() => reply) };
    const app = await openApp({ store, models, runs: [today.steps] });
    return { ...today, models, outcome: await (await app.fork(run.id, options)).outcome() };
  }

  it("keeps what came before, uses today's prompt, and gives a repeated write its result", async () => {
    const { outcome, look, pay, models } = await fork({ from: "price" }, "30");
    expect([outcome.output, look.mock.calls, pay.mock.calls]).toEqual(["paid 30", [], []]);
    expect(models.m.calls[0].system).toContain("anew");
  });

  it("takes another model and input, and asks before a different write", async () => {
    const { outcome, pay, models } = await fork(
      { from: "price", model: "other", input: { total: 99 } },
      "99",
    );
    expect(models.other.calls[0].prompt).toContain('{"total":99}');
    expect([outcome.asks[0].input, pay.mock.calls]).toEqual(["99", []]);
  });

  it("does not pass off one payment of the first run as two", async () => {
    const paid = vi.fn(() => "paid");
    const pay = tool({ name: "pay", effect: "once", run: paid });
    const gate = vi.fn().mockImplementationOnce(() => refuse("shut", "Not yet."));
    const twice = flow({ name: "twice" })
      .step("first", pay, { input: 30 })
      .step("gate", tool({ name: "gate", effect: "read", run: gate }), { needs: ["first"] })
      .step("second", pay, { needs: ["gate"], input: 30 })
      .returns("second");
    const { app, run } = await runOnce(twice, null);
    const { asks } = await (await app.fork(run.id, { from: "gate" })).outcome();
    expect([asks.map(({ path }) => path), paid.mock.calls.length]).toEqual([["twice/second"], 1]);
  });

  it("does not pass off one payment as two that are made side by side", async () => {
    const paid = vi.fn(() => refuse("shut", "Not now.")).mockImplementationOnce(() => "paid");
    const twice = flow({ name: "twice" })
      .step("sums", tool({ name: "sums", effect: "read", run: () => [30, 30] }))
      .each("paid", tool({ name: "pay", effect: "once", run: paid }), { needs: ["sums"], items: "$sums" })
      .returns("paid");
    const { app, run } = await runOnce(twice, null);
    const { status, asks } = await (await app.fork(run.id, { from: "sums" })).outcome();
    expect([status, asks.length, paid.mock.calls.length]).toEqual(["waiting", 1, 2]);
  });

  it("does not give a step the payment that a step beside it keeps", async () => {
    const paid = vi.fn((_, { path }) => (path === "both/kept" ? "paid" : refuse("shut", "Not now.")));
    const pay = tool({ name: "pay", effect: "once", run: paid });
    const both = flow({ name: "both" })
      .step("refused", pay, { input: 30 })
      .step("kept", pay, { input: 30 })
      .returns("refused");
    const { app, run } = await runOnce(both, null);
    const { asks } = await (await app.fork(run.id, { from: "refused" })).outcome();
    expect([asks.map(({ path }) => path), paid.mock.calls.length]).toEqual([["both/refused"], 2]);
  });

  it("names the tasks that it could start from", async () => {
    await expect(fork({ from: "steps/prise" }, "")).rejects.toThrow('Did you mean "steps/price"?');
  });
});

it("a fork of a run that only planned carries nothing out either", async () => {
  const run = vi.fn();
  const members = [tool({ name: "look", effect: "read", run })];
  const desk = team({ name: "desk", lead: { model: "m" }, members });
  const plan = { tasks: [{ task_id: "t1", assignee: "look", input: {} }], returns: "t1" };
  const app = await openApp({ runs: [desk], models: { m: scriptedModel(() => ({ json: plan })) } });
  const { id } = await app.plan(desk, "Look.");
  expect((await (await app.fork(id, { from: "desk" })).outcome()).output).toMatchObject(plan);
  expect(run).not.toHaveBeenCalled();
});

describe("a router's decision", () => {
  const member = (name, more = {}) => tool({ name, effect: "read", run: () => name, ...more });
  const replay = async (run, today) =>
    (await runOnce(today, "job", {}, { rehearsal: { recording: await run.recording(), offline: true } }))
      .outcome;
  const fork = async (app, run, from) => (await app.fork(run.id, { from })).outcome();

  it("is kept where a person made it, or taught it", async () => {
    const front = router({ name: "front", members: [member("a"), member("b")] });
    const { app, run: chosen, outcome } = await runOnce(front, "job");
    await (await app.answer(outcome.asks[0].id, { by: "p", value: "b" })).outcome();
    const taught = await app.start(front, "job");
    await taught.outcome();
    for (const run of [chosen, taught]) {
      expect(await replay(run, front)).toMatchObject({ output: "b", alerts: [] });
      expect((await fork(app, run, "work")).output).toBe("b");
    }
    expect((await fork(app, chosen, "front")).asks).toMatchObject([{ kind: "routing" }]);
  });

  it("is kept where a member declined and a person chose another", async () => {
    const members = [
      agent({ name: "a", model: "m", instructions: "Do jobs.", declines: "Odd ones." }),
      member("b"),
    ];
    const models = { m: scriptedModel([{ json: { status: "declined", summary: "Not mine." } }]) };
    const front = router({ name: "front", members, rules: [{ keywords: ["job"], to: "a" }] });
    const { app, run, outcome } = await runOnce(front, "job", { models });
    await (await app.answer(outcome.asks[0].id, { by: "p", value: "b" })).outcome();
    expect(await replay(run, front)).toMatchObject({ output: "b", alerts: [] });
  });

  it("is kept where an auction made it, and diverges where a new rule says otherwise", async () => {
    const bid = vi.fn(() => ({ confidence: 0.9 }));
    const options = { name: "front", members: [member("a"), member("b", { bid })] };
    const { run } = await runOnce(router(options), "job");
    expect(await replay(run, router(options))).toMatchObject({ output: "b", alerts: [] });
    expect(bid).toHaveBeenCalledTimes(1);
    const today = router({ ...options, rules: [{ keywords: ["job"], to: "a" }] });
    expect((await replay(run, today)).alerts).toMatchObject([{ code: "diverged", path: "front/work" }]);
  });

  it("diverges where a person would now be asked", async () => {
    const options = { name: "front", members: [member("a"), member("b")] };
    const { run } = await runOnce(router({ ...options, rules: [{ keywords: ["job"], to: "a" }] }), "job");
    expect(await replay(run, router(options))).toMatchObject({
      status: "failed",
      alerts: [{ code: "diverged", path: "front" }],
    });
  });

  it("is kept where a person taught it, and confirmed it despite a weak record", async () => {
    const work = vi.fn(() => Promise.reject(new Error("Down.")));
    const rules = [
      { keywords: ["job"], to: "a" },
      { keywords: ["bee"], to: "b" },
    ];
    const front = router({
      name: "front",
      members: [member("a"), member("b", { retries: 0, run: work })],
      rules,
    });
    const { app, run: first } = await runOnce(front, "job");
    await first.correct("b", { by: "p" });
    for (let count = 0; count < 4; count++) await (await app.start(front, "bee")).outcome();
    work.mockResolvedValue("b");
    const run = await app.start(front, "job");
    await (await app.answer((await run.outcome()).asks[0].id, { by: "p", value: "b" })).outcome();
    expect((await fork(app, run, "work")).output).toBe("b");
  });

  it("does not waive an approval by a rule that is gone", async () => {
    const payer = (name, confidence) => member(name, { effect: "once", bid: { confidence } });
    const options = { name: "front", members: [payer("a", 0.1), payer("b", 0.9)] };
    const { run } = await runOnce(
      router({ ...options, rules: [{ keywords: ["job"], to: ["a", "b"] }] }),
      "job",
    );
    const { "front/work": _, ...recording } = await run.recording();
    const { outcome } = await runOnce(
      router(options),
      "job",
      {},
      { rehearsal: { recording, writes: "real" } },
    );
    expect(outcome.asks).toMatchObject([{ kind: "approval" }]);
  });
});

it("a fork of a fork keeps the first one's edit, unless it starts before it", async () => {
  const echo = (name) => tool({ name, effect: "read", run: (input) => `${input}${name}` });
  const steps = flow({ name: "steps" })
    .step("x", echo("x"))
    .step("y", echo("y"), { needs: ["x"] })
    .step("z", echo("z"), { needs: ["y"] })
    .returns("z");
  const { app, run } = await runOnce(steps, "-");
  const outputOf = async (id, options) => (await (await app.fork(id, options)).outcome()).output;
  expect(await outputOf(run.id, { from: "y", input: "!", id: "edited" })).toBe("!yz");
  expect(await outputOf("edited", { from: "z", id: "again" })).toBe("!yz");
  expect(await outputOf("again", { from: "y" })).toBe("!yz");
  expect(await outputOf("again", { from: "y", input: "?" })).toBe("?yz");
  expect(await outputOf("again", { from: "x" })).toBe("-xyz");
});
