import { agent, flow, refuse, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { runOnce } from "../support/apps.js";

const Price = z.object({ cents: z.number() });
const report = (cents, confidence, more = {}) => ({
  json: {
    status: "done",
    summary: `It is ${cents}.`,
    data: { cents, ...more.data },
    confidence,
    doubts: more.doubts,
  },
});
const pricer = agent({ name: "pricer", model: "pricer", output: Price });
const checker = agent({ name: "checker", model: "checker", output: Price });
const echo = tool({ name: "echo", effect: "read", run: (input) => input });
const payThat = (run) => tool({ name: "pay", effect: "once", approval: false, run });
const step = (task_id, assignee, input?) => ({ task_id, assignee, input, description: "Price it" });

const LOOK = { calls: [{ name: "look" }] };
const flaky = () =>
  tool({
    name: "look",
    effect: "read",
    retries: 0,
    run: vi.fn(() => 1).mockRejectedValueOnce(new Error("down")),
  });

function desk(members, tasks, models, options = {}) {
  const plan = { tasks, returns: tasks.at(-1).task_id };
  return runOnce(team({ name: "desk", members, ...options }), "Go.", { models }, { plan });
}

describe("a doubtful result", () => {
  it("is redone at its source before anything rests on it, if a tool had broken down", async () => {
    const model = scriptedModel([LOOK, report(999, 1), LOOK, report(100, 0.95)]);
    const pricer = agent({ name: "pricer", model: "pricer", output: Price, tools: [flaky()] });
    const paid = vi.fn((input) => input);
    const { outcome } = await desk(
      [pricer, payThat(paid)],
      [step("t1", "pricer"), step("t2", "pay", "$t1")],
      { pricer: model },
    );
    expect(outcome).toMatchObject({ output: { cents: 100 }, confidence: 0.95, doubts: [] });
    expect(paid).toHaveBeenCalledTimes(1);
    expect(outcome.sources).toEqual(["desk/plan-1/t1", "desk/plan-1/t2"]);
  });

  it("row 32: is redone once, from a summary only, and then marks all that rests on it", async () => {
    const Long = Price.extend({ detail: z.string() });
    const unsure = report(999, 0.3, { data: { detail: "long-detail" } });
    const model = scriptedModel([LOOK, unsure, unsure, unsure, unsure]);
    const tools = [flaky()];
    const members = ["a", "b", "c"].map((name) => agent({ name, model: "m", output: Long, tools }));
    const tasks = [step("t1", "a"), step("t2", "b", "$t1.cents"), step("t3", "c", "$t2.cents")];
    const { outcome } = await desk(members, tasks, { m: model });
    model.assertDone();
    expect(model.calls[2].prompt).toContain("It is 999.");
    expect(model.calls[2].prompt).not.toContain("long-detail");
    expect(model.calls[3].prompt).toContain("doubtful");
    expect(outcome).toMatchObject({ status: "done", confidence: 0.3 });
    expect(outcome.doubts).toContainEqual({
      path: "desk/plan-1/t1",
      member: "a",
      confidence: 0.3,
      reason: "It is 999.",
    });
  });

  it("lets no write run on it unasked, whatever the tool says", async () => {
    const paid = vi.fn();
    const tasks = [step("t1", "pricer"), step("t2", "echo", "$t1"), step("t3", "pay", "$t2")];
    const { outcome } = await desk([pricer, echo, payThat(paid)], tasks, {
      pricer: scriptedModel(() => report(999, 0.3)),
    });
    expect(outcome.asks).toMatchObject([{ kind: "approval", message: expect.stringContaining("doubtful") }]);
    expect(paid).not.toHaveBeenCalled();
  });

  it("is traced back from a member that names it; its dependants follow, and no write repeats", async () => {
    const models = {
      pricer: scriptedModel([report(999, 1), report(100, 1)]),
      checker: scriptedModel([report(999, 0.2, { doubts: "t1" }), report(100, 1)]),
    };
    const [paid, other] = [vi.fn(() => "paid"), vi.fn(() => 1)];
    const members = [pricer, checker, payThat(paid), tool({ name: "other", effect: "read", run: other })];
    const tasks = [
      step("t0", "other"),
      step("t1", "pricer"),
      { ...step("t2", "pay", { fee: 1 }), depends_on: ["t1"] },
      { ...step("t3", "checker", "$t1"), depends_on: ["t2"] },
    ];
    const { outcome } = await desk(members, tasks, models);
    expect(outcome).toMatchObject({ output: { cents: 100 }, confidence: 1 });
    expect(models.pricer.calls[1].prompt).toContain("A later task doubted");
    expect([paid.mock.calls.length, other.mock.calls.length]).toEqual([1, 1]);
  });

  it("goes to a person if its redo would make a write again with other arguments", async () => {
    const paid = vi.fn(() => "paid");
    const pay = (cents) => ({ calls: [{ name: "pay", input: { cents } }] });
    const clerk = agent({ name: "clerk", model: "m", output: Price, tools: [payThat(paid), flaky()] });
    const { outcome } = await desk([clerk], [step("t1", "clerk")], {
      m: scriptedModel([pay(9), LOOK, report(9, 1), pay(10)]),
    });
    expect(outcome.asks).toMatchObject([{ kind: "approval", input: { cents: 10 } }]);
    expect(paid).toHaveBeenCalledTimes(1);
  });

  it("is worded openly by the lead, even where the plan returns it", async () => {
    const unsure = { json: { status: "done", data: "It is 999.", summary: "A guess.", confidence: 0.3 } };
    const models = { m: scriptedModel(() => unsure), lead: scriptedModel(["Perhaps 999; we are unsure."]) };
    const { outcome } = await desk([agent({ name: "a", model: "m" })], [step("t1", "a")], models, {
      lead: { model: "lead" },
    });
    expect(models.lead.calls[0].prompt).toContain("DOUBTFUL");
    expect(outcome).toMatchObject({ output: "Perhaps 999; we are unsure.", confidence: 0.3 });
  });

  it("is put to a person if the team says so", async () => {
    const { app, outcome } = await desk(
      [pricer],
      [step("t1", "pricer")],
      { pricer: scriptedModel(() => report(999, 0.3)) },
      { onDoubt: "ask" },
    );
    expect(outcome.asks).toMatchObject([{ kind: "doubt", input: { cents: 999 } }]);
    const run = await app.answer(outcome.asks[0].id, { by: "p", value: { cents: 100 } });
    expect(await run.outcome()).toMatchObject({ output: { cents: 100 }, confidence: 1, doubts: [] });
  });

  it("from a tool is read again, and stands if that breaks down", async () => {
    const run = vi
      .fn(() => Promise.reject(new Error("down")))
      .mockImplementationOnce((_, { doubt }) => {
        doubt(0.4, "The scan is blurred.");
        return "999";
      });
    const { outcome } = await runOnce(tool({ name: "scan", effect: "read", retries: 0, run }));
    expect(outcome).toMatchObject({ output: "999", doubts: [{ reason: "The scan is blurred." }] });
    expect(run).toHaveBeenCalledTimes(2);
  });
});

describe("an agent's confidence", () => {
  const call = { calls: [{ name: "look" }] };
  const looking = (run, steps) => {
    const model = scriptedModel(steps);
    const a = agent({
      name: "a",
      model: "m",
      output: Price,
      tools: [tool({ name: "look", effect: "read", retries: 0, run })],
    });
    return desk([a], [step("t1", "a")], { m: model }).then(({ outcome }) => ({ outcome, model }));
  };
  const down = () => Promise.reject(new Error("down"));

  it("is capped by a failed tool, whatever it claims", async () => {
    const { outcome } = await looking(down, [call, report(5, 1), call, report(5, 1)]);
    expect(outcome).toMatchObject({ confidence: 0.6, doubts: [{ reason: 'Its tool "look" failed.' }] });
  });

  it.each([
    ["nothing going wrong", () => 5, [call]],
    ["a thing not being found", () => refuse("not-found", "None."), [call]],
    ["a failure that it recovered from", vi.fn(() => 5).mockImplementationOnce(down), [call, call]],
  ])("is not lowered by %s, and nothing is redone", async (_, run, calls) => {
    const { outcome, model } = await looking(run, [...calls, report(5, 1)]);
    expect(outcome).toMatchObject({ confidence: 1, doubts: [] });
    model.assertDone();
  });
});

describe("checks", () => {
  const positive = ({ cents }) => cents > 0 || "The price must be above zero.";

  it("return work with the reasons: rules first, then a reviewer", async () => {
    const models = {
      writer: scriptedModel([{ json: { cents: -1 } }, { json: { cents: 5 } }, { json: { cents: 6 } }]),
      critic: scriptedModel([
        { json: { pass: false, reasons: ["Tax is missing."] } },
        { json: { pass: true, reasons: [] } },
      ]),
    };
    const writer = agent({
      name: "writer",
      model: "writer",
      output: Price,
      checks: [positive, agent({ name: "critic", model: "critic" })],
    });
    expect((await runOnce(writer, "Price it.", { models })).outcome.output).toEqual({ cents: 6 });
    expect(models.writer.calls[1].prompt).toContain("must be above zero");
    expect(models.writer.calls[2].prompt).toContain("Tax is missing.");
    expect(models.critic.calls[0].prompt).toMatch(/Price it\..*"cents":5/);
  });

  it("fail the work after its reworks", async () => {
    const model = scriptedModel(() => ({ json: { cents: -1 } }));
    const writer = agent({ name: "writer", model: "m", output: Price, checks: [positive] });
    expect((await runOnce(writer, "Go.", { models: { m: model } })).outcome.error?.code).toBe("check-failed");
    expect(model.calls).toHaveLength(3);
  });

  it("reach the agents inside a flow, whose writes are not repeated", async () => {
    const paid = vi.fn();
    const model = scriptedModel([{ json: { cents: -1 } }, { json: { cents: 5 } }]);
    const steps = flow({ name: "steps", checks: [positive] })
      .step("pay", payThat(paid))
      .step("price", pricer, { needs: ["pay"] })
      .returns("price");
    expect((await runOnce(steps, "Go.", { models: { pricer: model } })).outcome.output).toEqual({ cents: 5 });
    expect(model.calls[1].prompt).toContain("must be above zero");
    expect(paid).toHaveBeenCalledTimes(1);
  });

  it("keep a member's goal and task", async () => {
    const model = scriptedModel([report(5, 0.9)]);
    const { outcome } = await desk(
      [agent({ name: "a", model: "m", output: Price, checks: [positive] })],
      [step("t1", "a")],
      { m: model },
    );
    expect(outcome).toMatchObject({ output: { cents: 5 }, confidence: 0.9 });
    expect(model.calls[0].prompt).toContain("Your task: Price it");
  });
});
