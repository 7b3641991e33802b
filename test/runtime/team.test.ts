import { agent, check, falsePremise, flow, refuse, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { gate, openApp, runOnce } from "../support/apps.js";

const orders = tool({
  name: "orders",
  description: "Fetches an order.",
  effect: "read",
  input: z.object({ orderId: z.string() }),
  output: z.object({ trackingNo: z.string(), secret: z.string() }),
  run: ({ orderId }) => ({ trackingNo: `T-${orderId}`, secret: "private-marker" }),
});
const Parcel = z.object({ delivered: z.boolean() });
const logisticsThat = (run) =>
  tool({
    name: "logistics",
    effect: "read",
    retries: 0,
    input: z.object({ trackingNo: z.string() }),
    output: Parcel,
    run,
  });
const logistics = logisticsThat(() => ({ delivered: true }));
const notice = tool({ name: "notice", effect: "read", run: () => "noted" });

const t1 = { task_id: "t1", assignee: "orders", input: { orderId: "A" } };
const t2 = { task_id: "t2", assignee: "logistics", input: { trackingNo: "$t1.trackingNo" } };
const plan = (tasks, more = {}) => ({ json: { tasks, ...more } });

async function lead(steps, members = [orders, logistics], options = {}, models = {}) {
  const model = scriptedModel(steps);
  const desk = team({ name: "desk", lead: { model: "lead" }, members, ...options });
  return {
    model,
    ...(await runOnce(desk, "Where is order A? Be polite.", { models: { lead: model, ...models } })),
  };
}

describe("a team with a lead", () => {
  it("runs tools straight from the plan, and makes no closing call where it returns one", async () => {
    const { outcome, model, run } = await lead([plan([t1, t2], { returns: "t2" })]);
    expect(outcome).toMatchObject({ output: { delivered: true }, usage: { modelCalls: 1 } });
    expect(outcome.chain.map(({ task, member }) => `${task} ${member}`)).toEqual([
      "t1 orders",
      "t2 logistics",
    ]);
    expect(model.calls[0]).toMatchObject({ tools: [], temperature: 0.2 });
    expect(model.calls[0].system).toContain(
      "orders({orderId: string}) -> {trackingNo: string, secret: string}: Fetches",
    );
    expect(JSON.stringify(model.calls[0].schema)).toContain('"enum":["orders"]');
    expect((await run.trace()).plans[0].plan.tasks[1].depends_on).toEqual(["t1"]);
  });

  it("writes the answer itself from the results otherwise", async () => {
    const { outcome, model } = await lead([plan([t1, t2]), "It has arrived."]);
    expect(outcome.output).toBe("It has arrived.");
    expect(model.calls[1].prompt).toContain('{"delivered":true}');
  });

  it("shows a member the request once, where the plan has no goal and hands it over", async () => {
    const member = scriptedModel(["Fine.", "Fine."]);
    const writer = agent({ name: "writer", model: "member" });
    const handed = { task_id: "a", assignee: "writer", description: "Reply", input: "$input" };
    const unhanded = { task_id: "b", assignee: "writer", description: "Reply", depends_on: ["a"] };
    await lead([plan([handed, unhanded], { returns: "b" })], [writer], {}, { member });
    expect(member.calls.map(({ prompt }) => prompt.split("Where is order A?").length - 1)).toEqual([1, 1]);
  });

  it("row 24: runs nothing of a plan that names an unknown member, and tells the lead why", async () => {
    const run = vi.fn(() => "noted");
    const first = tool({ name: "first", effect: "read", run });
    const bad = plan([
      { task_id: "a", assignee: "first" },
      { task_id: "b", assignee: "zzz" },
    ]);
    const { outcome, model } = await lead(() => bad, [first]);
    expect(model.calls).toHaveLength(3);
    expect(model.calls[1].messages.at(-1).text).toContain("zzz");
    expect(outcome).toMatchObject({ status: "waiting", asks: [{ kind: "escalation" }] });
    expect(run).not.toHaveBeenCalled();
  });

  it("row 29: gives a member the goal, the constraints, its task and only the fields it was sent", async () => {
    const member = scriptedModel(["Fine."]);
    const writer = agent({ name: "writer", model: "member" });
    const task = { task_id: "t2", assignee: "writer", description: "Word a reply", input: "$t1.trackingNo" };
    const steps = [plan([t1, task], { goal: "Find the parcel", constraints: ["Be polite"], returns: "t2" })];
    await lead(steps, [orders, writer], {}, { member });
    const { prompt } = member.calls[0];
    for (const shown of ["Find the parcel", "Be polite", "Word a reply", "T-A"])
      expect(prompt).toContain(shown);
    expect(prompt).not.toContain("private-marker");
  });

  it("row 29: gives the goal to an agent inside a member, and keeps it across a replan", async () => {
    const member = scriptedModel(["Fine."]);
    const inner = flow({ name: "inner" })
      .step("a", agent({ name: "writer", model: "member" }))
      .returns("a");
    const steps = [
      plan([t1, t2], { goal: "Find the parcel", constraints: ["Be polite"] }),
      plan([{ task_id: "t3", assignee: "inner" }], { returns: "t3" }),
    ];
    await lead(steps, [orders, logisticsThat(() => refuse("no", "No.")), inner], {}, { member });
    expect(member.calls[0].prompt).toMatch(/Find the parcel[\s\S]*Be polite/);
  });

  it("takes a member's report apart, and checks its data", async () => {
    const report = (data) => ({ json: { status: "done", summary: "It came.", data, confidence: 0.9 } });
    const member = scriptedModel([report({ delivered: "yes" }), report({ delivered: true })]);
    const judge = agent({ name: "judge", model: "member", output: Parcel });
    const { outcome } = await lead(
      [plan([{ task_id: "t1", assignee: "judge" }], { returns: "t1" })],
      [judge],
      {},
      { member },
    );
    expect(outcome).toMatchObject({
      output: { delivered: true },
      chain: [{ summary: "It came.", confidence: 0.9 }],
    });
  });

  it.each([
    ["a blocking task fails", () => refuse("not-found", "No such parcel."), false],
    ["a member finds a premise false, even in an optional task", () => falsePremise("No such parcel."), true],
  ])("replans only the remaining work when %s", async (_, fail, optional) => {
    const fetch = vi.fn(orders.code.functions.run);
    const members = [tool({ name: "orders", effect: "read", run: fetch }), logisticsThat(fail), notice];
    const next = plan([{ task_id: "t3", assignee: "notice", input: "$t1.trackingNo" }], { returns: "t3" });
    const { outcome, model, run } = await lead([plan([t1, { ...t2, optional }]), next], members);
    expect(outcome.output).toBe("noted");
    expect(fetch).toHaveBeenCalledTimes(1);
    expect(model.calls[1].prompt).toMatch(/t1 orders.*done[\s\S]*t2 logistics.*failed\n.*No such parcel/);
    expect((await run.trace()).tasks.find(({ id }) => id === "t3").input).toBe("T-A");
  });

  it("keeps the result of a slow task that was running when another failed", async () => {
    const failed = gate();
    const run = vi.fn(() =>
      failed.passed.then(() => new Promise((done) => setTimeout(done, 50, "slow result"))),
    );
    const fail = () => {
      failed.open();
      refuse("no", "No.");
    };
    const members = [orders, logisticsThat(fail), tool({ name: "slow", effect: "read", run })];
    const steps = [plan([t1, t2, { task_id: "t3", assignee: "slow" }]), plan([], { returns: "t3" })];
    expect((await lead(steps, members)).outcome.output).toBe("slow result");
    expect(run).toHaveBeenCalledTimes(1);
  });

  it("row 25: sends declined work back to the lead, and stops the circle after two replans", async () => {
    const member = scriptedModel(() => ({ json: { status: "declined", summary: "Ask the other one." } }));
    const members = ["a", "b"].map((name) => agent({ name, model: "member", declines: "everything" }));
    let turn = 0;
    const { outcome, model } = await lead(
      () => plan([{ task_id: "t1", assignee: "ab"[turn++ % 2] }]),
      members,
      {},
      { member },
    );
    expect(model.calls).toHaveLength(3);
    expect(outcome.asks).toMatchObject([
      { kind: "escalation", message: expect.stringContaining("Ask the other one.") },
    ]);
  });

  it("skips a failed optional task, and tells the lead what is missing", async () => {
    const members = [orders, logisticsThat(() => refuse("down", "The carrier is down."))];
    const { outcome, model } = await lead([plan([t1, { ...t2, optional: true }]), "No tracking."], members);
    expect(outcome).toMatchObject({ status: "done", missing: [{ task: "t2", code: "down" }] });
    expect(model.calls[1].prompt).toContain("The carrier is down.");
  });

  describe("whose replan changes nothing", () => {
    async function stuck(...later) {
      let up = false;
      const flaky = logisticsThat(() => (up ? { delivered: true } : refuse("down", "Down.")));
      const again = plan([{ ...t2, task_id: "t9" }], { returns: "t9" });
      const result = await lead(
        [plan([t1, t2], { returns: "t2" }), again, ...later.map(() => again)],
        [orders, flaky],
        { output: Parcel },
      );
      up = true;
      return { ...result, ask: result.outcome.asks[0] };
    }

    it("waits for a person, who can give the result", async () => {
      const { app, ask, run } = await stuck();
      expect(ask).toMatchObject({ kind: "escalation", message: expect.stringContaining("changes nothing") });
      await expect(app.answer(ask.id, { by: "p", value: { result: 1 } })).rejects.toMatchObject({
        code: "bad-input",
      });
      await app.answer(ask.id, { by: "p", value: { result: { delivered: false } } });
      expect((await run.outcome()).output).toEqual({ delivered: false });
    });

    it("or another try, with guidance", async () => {
      const { app, ask, run, model } = await stuck("once more");
      await app.answer(ask.id, { by: "p", value: "The carrier is back." });
      expect((await run.outcome()).output).toEqual({ delivered: true });
      expect(model.calls[2].prompt).toContain("The carrier is back.");
    });

    it("or cancel it", async () => {
      const { app, run } = await stuck();
      await run.cancel();
      expect([(await run.outcome()).status, await app.asks()]).toEqual(["cancelled", []]);
    });
  });

  it("lets a person send a plan back, or edit it", async () => {
    const { app, run, outcome, model } = await lead(() => plan([t1], { returns: "t1" }), undefined, {
      review: { to: "boss" },
    });
    expect(outcome.asks).toMatchObject([{ kind: "plan-review", to: "boss", input: { returns: "t1" } }]);
    await app.reject(outcome.asks[0].id, { by: "boss", reason: "Check the parcel too." });
    const [{ id }] = (await run.outcome()).asks;
    expect(model.calls[1].prompt).toContain("Check the parcel too.");
    await expect(app.approve(id, { by: "boss", input: { tasks: [t2] } })).rejects.toMatchObject({
      code: "bad-plan",
    });
    await app.approve(id, { by: "boss", input: { tasks: [t1, t2], returns: "t2" } });
    expect((await run.outcome()).output).toEqual({ delivered: true });
  });

  it("plans without running anything", async () => {
    const run = vi.fn();
    const desk = team({
      name: "desk",
      lead: { model: "m" },
      members: [tool({ name: "orders", effect: "read", run })],
    });
    const app = await openApp({ models: { m: scriptedModel([plan([t1])]) } });
    expect((await app.plan(desk, "Go.")).output?.tasks).toMatchObject([t1]);
    expect(run).not.toHaveBeenCalled();
  });
});

describe("a team with no lead", () => {
  const contracts = { name: "desk", input: z.object({ orderId: z.string() }), output: Parcel };

  it("derives its plan from its members' contracts, and calls no model", async () => {
    const { outcome } = await runOnce(team({ ...contracts, members: [logistics, orders] }), { orderId: "A" });
    expect(outcome).toMatchObject({ output: { delivered: true }, usage: { modelCalls: 0, usd: 0 } });
  });

  it("says why it cannot, yet runs a plan that it is given", async () => {
    const desk = team({ ...contracts, members: [logistics] });
    await expect(check({ runs: [desk] })).rejects.toThrow(/trackingNo/);
    const app = await openApp({ runs: [desk] });
    await expect(app.start(desk, { orderId: "A" })).rejects.toMatchObject({ code: "bad-config" });
    await expect(app.start(desk, { orderId: "A" }, { plan: { tasks: [t1] } })).rejects.toMatchObject({
      code: "bad-plan",
    });
    const given = { tasks: [{ ...t2, input: { trackingNo: "T" } }], returns: "t2" };
    expect((await (await app.start(desk, { orderId: "A" }, { plan: given })).outcome()).status).toBe("done");
    expect(await app.runs()).toHaveLength(1);
  });

  it("goes to a person when a task fails, and can try what remains again", async () => {
    let up = false;
    const flaky = logisticsThat(() => (up ? { delivered: true } : refuse("down", "Down.")));
    const { app, run, outcome } = await runOnce(team({ ...contracts, members: [orders, flaky] }), {
      orderId: "A",
    });
    up = true;
    await app.approve(outcome.asks[0].id, { by: "p" });
    expect((await run.outcome()).chain.map(({ task, status }) => `${task} ${status}`)).toEqual([
      "orders done",
      "logistics done",
    ]);
  });
});
