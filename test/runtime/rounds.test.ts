import { agent, refuse, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { DELIVERED_REQUESTS, PENDING_REQUESTS } from "../../examples/after-sales/member-requests.js";
import { gate, runOnce } from "../support/apps.js";
import { cancelling, replying, smallShop, turn } from "../support/orders.js";

const plan = (tasks, more = {}) => ({ json: { tasks, ...more } });
const look = (task_id = "t1") => ({ task_id, assignee: "get_account", input: {} });
const cancels = (task_id, order_id) => ({ task_id, assignee: "cancel_order", input: { order_id } });
const handed = (task_id, assignee) => ({
  task_id,
  assignee,
  description: "Its part",
  input: "$input",
  answers: true,
});

async function led(steps, members, options = {}, models = {}, request = "Cancel my pending orders.") {
  const lead = scriptedModel(steps);
  const desk = team({ name: "desk", members, ...options, lead: { model: "lead", ...options.lead } });
  return { lead, ...(await runOnce(desk, request, { models: { lead, ...models } })) };
}

async function shopLed(steps, options = {}) {
  const { account, cancel, cancelled } = smallShop();
  return { cancelled, ...(await led(steps, [account, cancel], options)) };
}

describe("a lead that looks first", () => {
  it("row 80: sees the results, and plans the writes in a round that is no replan", async () => {
    const steps = [plan([look()], { more: true }), plan([cancels("t2", "#W1")]), "Cancelled."];
    const { app, outcome, lead, cancelled } = await shopLed(steps, { limits: { replans: 0 } });
    expect(lead.calls[1].prompt).toContain("#W1 is pending");
    expect(lead.calls[2].prompt).toMatch(/Writes already made \(1\)[\s\S]*Refunded \$12\.5/);
    expect([outcome.output, outcome.missing, cancelled]).toEqual(["Cancelled.", [], ["#W1"]]);
    expect((await app.overview()).total).toMatchObject({ firstTry: 1, replanned: 0 });
  });

  it("row 80: is told that nothing was written, and can go back to work in place of answering", async () => {
    const steps = [
      plan([look()]),
      turn(replying("unfinished", "Cancel #W1.")),
      plan([cancels("t2", "#W1")]),
      "Done.",
    ];
    const { lead, cancelled } = await shopLed(steps);
    expect(lead.calls[1].prompt).toContain("No write has been made");
    expect(lead.calls[2].prompt).toContain("Cancel #W1.");
    expect(cancelled).toEqual(["#W1"]);
  });

  it("does not lose new work that it gives a finished task's id", async () => {
    const m = scriptedModel(["Found.", "Written."]);
    const told = (task_id, description) => ({ ...handed(task_id, "writer"), description });
    const steps = [
      plan([told("t1", "Find it")], { more: true }),
      plan([told("t1", "Write it")]),
      plan([told("t2", "Write it")]),
    ];
    expect((await led(steps, [agent({ name: "writer", model: "m" })], {}, { m })).outcome.output).toBe(
      "Written.",
    );
  });

  it("offers no plan for reuse that it made from a requester's look-ups", async () => {
    const proposed = async (given) => {
      const { app } = await led([plan([cancels("t1", "#W1")]), "Done."], [smallShop().cancel], { given });
      return (await app.learning().templates()).length;
    };
    expect([await proposed({}), await proposed({ account: smallShop().account })]).toEqual([1, 0]);
  });

  it("answers when it has seen enough", async () => {
    const { outcome } = await shopLed([
      plan([look()], { more: true }),
      plan([]),
      turn(replying("not-allowed", "No.")),
    ]);
    expect(outcome).toMatchObject({ output: "No.", missing: [{ member: "desk", code: "not-allowed" }] });
  });

  it.each([
    ["says done with nothing written", turn(replying("done", "Cancelled."))],
    ["calls a member", turn(cancelling("#W1"))],
  ])("is asked again if its closing call %s", async (_, bad) => {
    const { outcome } = await shopLed([
      plan([look()]),
      bad,
      turn(replying("nothing-asked", "It is pending.")),
    ]);
    expect(outcome.output).toBe("It is pending.");
  });

  it("lists a failed write, and those that it held up, where the new plan only does something else", async () => {
    const writing = (name) => tool({ name, effect: "idempotent", run: () => "ok" });
    const first = plan([cancels("t1", "#W2"), { task_id: "t2", assignee: "restock", depends_on: ["t1"] }]);
    const steps = [first, plan([{ task_id: "t3", assignee: "notify" }], { returns: "t3" })];
    const { outcome } = await led(steps, [smallShop().cancel, writing("restock"), writing("notify")]);
    expect(outcome.missing.map(({ member, code }) => `${member} ${code}`)).toEqual([
      "cancel_order not-pending",
      "restock not-done",
    ]);
  });

  it("stops at `limits.rounds`, and the outcome says that work is left", async () => {
    const steps = [plan([look()], { more: true }), plan([look("t2")], { more: true }), "So far."];
    const { outcome, lead } = await shopLed(steps, { limits: { rounds: 2 } });
    expect(lead.calls.slice(0, 2).map(({ schema }) => "more" in schema.properties)).toEqual([true, false]);
    expect(outcome).toMatchObject({ output: "So far.", missing: [{ code: "out-of-rounds" }] });
  });

  it("keeps its replans however many rounds it has used, and lists the write that it gave up", async () => {
    const steps = [
      plan([look()], { more: true }),
      plan([cancels("t2", "#W2")]),
      plan([look("t3")]),
      "Sorry.",
    ];
    const { outcome } = await shopLed(steps, { limits: { rounds: 2, replans: 1 } });
    expect(outcome).toMatchObject({ status: "done", missing: [{ task: "t2", code: "not-pending" }] });
  });

  it("row 77: has a plan that waits for itself and returns the wrong type repaired, with no second call", async () => {
    const written = plan([{ ...look(), depends_on: ["t1"] }], { returns: "t1" });
    const typed = tool({
      name: "get_account",
      effect: "read",
      output: z.object({ n: z.number() }),
      run: () => ({ n: 1 }),
    });
    const { outcome, lead } = await led([written, "One."], [typed], { output: z.string() });
    expect([outcome.output, lead.calls.length]).toEqual(["One.", 2]);
  });
});

describe("what a lead passes on and is shown", () => {
  const writer = agent({ name: "writer", model: "m" });

  it("row 78: members get only constraints that the requester stated", async () => {
    const m = scriptedModel(["Fine."]);
    const constraints = ["payment was made via credit card", "refund the way I paid"];
    const steps = [
      plan([{ task_id: "t1", assignee: "writer", description: "Do it" }], {
        goal: "A return",
        constraints,
        returns: "t1",
      }),
    ];
    await led(steps, [writer], {}, { m }, "Return the desk lamp. Refund the way I paid.");
    expect(m.calls[0].prompt).toContain("- Refund the way I paid");
    expect(m.calls[0].prompt).not.toContain("credit card");
  });

  it("row 82: the closing call sees every result that fits, each beside its item", async () => {
    const topics = [..."abcdefgh"];
    const members = [
      tool({ name: "topics", effect: "read", run: () => topics }),
      tool({ name: "find", effect: "read", run: (topic) => `${"word ".repeat(200)}end of ${topic}` }),
      tool({ name: "critic", effect: "read", run: () => "Sound." }),
    ];
    const tasks = [
      { task_id: "t1", assignee: "topics" },
      { task_id: "t2", assignee: "find", each: "$t1" },
      { task_id: "t3", assignee: "critic", input: "$t2" },
    ];
    const { lead } = await led([plan(tasks), "All."], members);
    for (const topic of topics)
      expect(lead.calls[1].prompt).toMatch(new RegExp(`"item":"${topic}","result":"[word ]+end of ${topic}`));
  });

  it("row 86: the closing call is not given what the lead is told about planning", async () => {
    const lead = { instructions: "Be warm.", planning: "Begin with the account." };
    const { calls } = (await shopLed([plan([look()]), "Fine."], { lead })).lead;
    expect(calls.map(({ system }) => [system.includes("Be warm."), system.includes("Begin with")])).toEqual([
      [true, true],
      [true, false],
    ]);
  });

  it("a member that words the answer is told the writes, as they were made", async () => {
    const m = scriptedModel(["Done."]);
    const tasks = [
      cancels("t1", "#W1"),
      { task_id: "t2", assignee: "writer", description: "Reply", input: "$t1.refund" },
    ];
    await led([plan(tasks, { returns: "t2" })], [smallShop().cancel, writer], {}, { m });
    expect(m.calls[0].prompt).toContain('["cancel_order",{"order_id":"#W1"},"Refunded $12.5."]');
  });

  it("row 84: an unsure member is not asked again, and its prose is reworded whatever the team's schema", async () => {
    const m = scriptedModel([turn(replying("done", "It is 999.", { confidence: 0.3 }))]);
    const { outcome } = await led(
      [plan([handed("t1", "writer")]), "Perhaps 999."],
      [writer],
      { output: z.string() },
      { m },
    );
    expect([outcome.output, outcome.confidence, m.calls.length]).toEqual(["Perhaps 999.", 0.3, 1]);
  });
});

describe("members that share a request", () => {
  function pair(a, b, own = {}) {
    const { cancel, cancelled } = smallShop(own);
    const members = ["a", "b"].map((name) => agent({ name, model: name, tools: [cancel] }));
    return { cancelled, members, models: { a: scriptedModel(a), b: scriptedModel(b) } };
  }
  const both = plan([handed("t1", "a"), handed("t2", "b")]);
  const settles = (order, rest = "") =>
    turn(cancelling(order), replying("done", `${order} is cancelled.`, { rest }));

  it("row 86: have their replies joined, with no closing call", async () => {
    const { members, models } = pair([settles("#W1")], [settles("#W3")]);
    const { outcome, lead } = await led([both], members, {}, models);
    expect([outcome.output, lead.calls.length]).toEqual(["#W1 is cancelled.\n\n#W3 is cancelled.", 1]);
  });

  it("row 83: go on when one is idle, and the lead is not asked again", async () => {
    const { members, models } = pair(
      [turn(replying("declined", "Not mine.", { rest: "" }))],
      [{ ...settles("#W1"), delayMs: 100 }],
    );
    const { outcome, lead } = await led([both], members, {}, models);
    expect([outcome.output, outcome.missing, lead.calls.length]).toEqual(["#W1 is cancelled.", [], 1]);
  });

  it("row 83: are not stopped when one hands its task back, and keep their place in the answer", async () => {
    const declined = { json: { status: "declined", summary: "Not mine." } };
    const { members, models } = pair([declined], [{ ...settles("#W1"), delayMs: 100 }, settles("#W3")]);
    const { outcome } = await led([both, plan([handed("t3", "b")])], members, {}, models);
    expect(outcome.chain.map(({ task, status }) => `${task} ${status}`)).toEqual([
      "t1 failed",
      "t2 done",
      "t3 done",
    ]);
    expect(outcome).toMatchObject({ output: "#W1 is cancelled.\n\n#W3 is cancelled.", missing: [] });
  });

  it("cannot decline once they have written", async () => {
    const steps = [
      turn(cancelling("#W1")),
      turn(replying("declined", "No.", { rest: "" })),
      "#W1 is cancelled.",
    ];
    const { members, models } = pair(steps, []);
    expect((await led([plan([handed("t1", "a")])], members, {}, models)).outcome.output).toBe(
      "#W1 is cancelled.",
    );
  });

  it("go back to the lead if all say that it is for another", async () => {
    const idle = [turn(replying("declined", "Not mine.", { rest: "" }))];
    const { members, models } = pair(idle, idle);
    const { outcome, lead } = await led(
      [both, plan([]), turn(replying("not-possible", "Nobody can."))],
      members,
      {},
      models,
    );
    expect([outcome.output, lead.calls.length, outcome.missing.length]).toEqual(["Nobody can.", 3, 1]);
  });

  it("hand back the part that is not their job, and no part is lost", async () => {
    const first = () => pair([settles("#W1", "the other order")], [settles("#W3")]);
    const taken = first();
    const { outcome, lead } = await led(
      [plan([handed("t1", "a")]), plan([handed("t2", "b")])],
      taken.members,
      {},
      taken.models,
    );
    expect(lead.calls[1].prompt).toContain("the other order");
    expect(outcome).toMatchObject({ output: "#W1 is cancelled.\n\n#W3 is cancelled.", missing: [] });
    const left = first();
    const dropped = await led(
      [plan([handed("t1", "a")]), plan([]), "Only one."],
      left.members,
      {},
      left.models,
    );
    expect(dropped.outcome.missing).toMatchObject([
      { code: "not-done", message: expect.stringContaining("the other order") },
    ]);
  });

  it("row 85: do not wait for each other's closing prose, where their writes name different resources", async () => {
    const second = gate();
    const closing = () => second.passed.then(() => "First done.");
    const { members, models, cancelled } = pair(
      [turn(cancelling("#W1")), closing],
      [turn(cancelling("#W3")), "Second done."],
    );
    const ran = led([both], members, {}, models);
    await vi.waitFor(() => expect(cancelled).toHaveLength(2), 20_000);
    second.open();
    expect((await ran).outcome.output).toBe("First done.\n\nSecond done.");
  });

  it("keep the plan's order where a write names no resource", async () => {
    const slow = { ...turn(cancelling("#W1")), delayMs: 100 };
    const { members, models, cancelled } = pair([slow, "A."], [turn(cancelling("#W3")), "B."], {
      resource: undefined,
    });
    await led([both], members, {}, models);
    expect(cancelled).toEqual(["#W1", "#W3"]);
  });

  it.each([
    ["left its work undone", "not-possible", { depends_on: ["t1"] }],
    ["declined", "declined", {}],
  ])("let no tool write after one that %s", async (_, status, order) => {
    const { members, models } = pair([turn(replying(status, "No.", { rest: "" }))], []);
    const run = vi.fn();
    const tasks = [
      { task_id: "t1", assignee: "a", description: "Charge" },
      { task_id: "t2", assignee: "ship", ...order },
    ];
    const { outcome } = await led(
      [plan(tasks), plan([]), "Sorry."],
      [...members, tool({ name: "ship", effect: "idempotent", run })],
      {},
      models,
    );
    expect([outcome.output, run.mock.calls]).toEqual(["Sorry.", []]);
  });

  it("go back to the lead if one declines a part that only it was given", async () => {
    const { members, models } = pair(
      [turn(replying("declined", "Not mine.", { rest: "" }))],
      [settles("#W1"), settles("#W3")],
    );
    const split = plan([{ ...handed("t1", "a"), description: "The other order" }, handed("t2", "b")]);
    const { outcome } = await led([split, plan([handed("t3", "b")])], members, {}, models);
    expect(outcome.writes).toHaveLength(2);
  });

  it("hand back to the lead, with no replan used, what the classifier gave the wrong one", async () => {
    const { cancel } = smallShop();
    const a = agent({ name: "a", model: "a", tools: [cancel], examples: PENDING_REQUESTS });
    const b = agent({ name: "b", model: "b", tools: [cancel], examples: DELIVERED_REQUESTS });
    for (const first of [
      turn(replying("declined", "Not mine.", { rest: "" })),
      settles("#W1", "the other order"),
    ]) {
      const models = { a: scriptedModel([first]), b: scriptedModel([settles("#W3")]) };
      const limits = { replans: 0, rounds: 1 };
      const { run, outcome } = await led(
        [plan([handed("t2", "b")])],
        [a, b],
        { limits },
        models,
        "Please cancel my order.",
      );
      expect((await run.trace()).plans.map(({ source }) => source)).toEqual(["classifier", "lead"]);
      expect([outcome.output.split("\n\n").length, outcome.missing]).toEqual([outcome.writes.length, []]);
    }
  });

  it("are still stopped by a real failure", async () => {
    const broken = tool({ name: "broken", effect: "read", run: () => refuse("no", "No.") });
    const { members, models, cancelled } = pair([{ ...settles("#W1"), delayMs: 200 }], []);
    await led(
      [plan([{ task_id: "t1", assignee: "broken" }, handed("t2", "a")]), plan([]), "Sorry."],
      [broken, ...members],
      {},
      models,
    );
    expect(cancelled).toEqual([]);
  });
});
