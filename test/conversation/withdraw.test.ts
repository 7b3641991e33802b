import { router, team, tool } from "convoke";
import { describe, expect, test, vi } from "vitest";
import { gate, openApp } from "../support/apps.js";
import { ANN, call, deskWith, lines, REFUND, reply, WITHDRAW } from "./desk.js";

describe("a refund that waits for a manager", () => {
  test("is withdrawn by the next message, and the manager is told why", async () => {
    const { app, chat, model, paid, say, approve } = await deskWith([REFUND, WITHDRAW, "It is off."]);
    const first = await say("Refund A1.");
    expect(await say("Never mind.")).toMatchObject({ status: "done", output: "It is off.", missing: [] });
    expect(model.calls[1].prompt).toContain('w1-1 refund({"order":"A1","amount":30}): not made yet');
    expect(model.calls[1].messages.map(({ role }) => role)).toEqual(["user", "assistant", "user"]);
    expect(model.calls[2].messages.at(-1).text).toBe('{"withdrawn":["w1-1 refund"]}');
    expect(await app.asks()).toEqual([]);
    await expect(approve(first.asks[0])).rejects.toThrow(/withdrawn.*She has changed her mind/);
    expect(await (await app.run(first.id)).outcome()).toMatchObject({
      status: "cancelled",
      stopped: { why: "withdrawn" },
    });
    expect(paid).toEqual([]);
    expect(await lines(chat)).toEqual([
      "requester: Refund A1.",
      "requester: Never mind.",
      "system: It is off.",
    ]);
  });

  test("is left alone by a question, and its result arrives as a message", async () => {
    const { app, chat, model, paid, say, approve } = await deskWith([
      REFUND,
      reply("Not yet."),
      "Refunded.",
      reply("Yes."),
    ]);
    await say("Refund A1.");
    await say("Any news?");
    const [ask] = await app.asks();
    expect(ask.saidSince.map(({ by, text }) => [by, text])).toEqual([
      ["ann", "Any news?"],
      ["desk", "Not yet."],
    ]);
    expect(await app.ask(ask.id)).toEqual(ask);
    expect(await approve(ask)).toMatchObject({ status: "done" });
    expect(paid).toEqual(["A1 30"]);
    expect((await lines(chat)).at(-1)).toBe("system: Refunded.");
    await say("Did it go through?");
    expect(model.calls[3].prompt).toContain(
      'Done for that request: refund({"order":"A1","amount":30}) -> receipt-1.',
    );
    expect(model.calls[3].tools).not.toContain("withdraw");
  });

  test.each([
    ["withdraws it", [WITHDRAW, "It is off."], "cancelled", []],
    ["does not", [reply("Not yet."), "Refunded."], "done", ["A1 30"]],
  ])(
    "and is approved in another process while a new message is being read, which %s",
    async (_, [next, last], status, made) => {
      const [asked, thinking] = [gate(), gate()];
      const slow = () => {
        asked.open();
        return thinking.passed.then(() => next);
      };
      const { options, chat, desk, paid, say } = await deskWith([REFUND, slow, last], {
        refund: { dedupe: ({ order }) => order },
      });
      const { asks } = await say("Refund A1.");
      await chat.send(desk, "One moment.");
      await asked.passed;
      const approved = await (await openApp(options)).approve(asks[0].id, { by: "max" });
      await vi.waitFor(async () =>
        expect(JSON.stringify(await approved.history())).toContain("attempt.held"),
      );
      expect(paid).toEqual([]);
      thinking.open();
      expect(await approved.outcome()).toMatchObject({ status });
      expect(paid).toEqual(made);
    },
  );

  test("goes back to the manager, with the message, if the turn that should have read that has failed", async () => {
    const { app, paid, say, approve } = await deskWith([REFUND, { error: { status: 400 } }, "Refunded."]);
    const first = await say("Refund A1.");
    expect(await say("Never mind.")).toMatchObject({ status: "failed" });
    expect(await approve(first.asks[0])).toMatchObject({ status: "waiting", writes: [] });
    const [again] = await app.asks();
    expect(again).toMatchObject({ to: "managers", message: expect.stringContaining("no agent has read") });
    expect(again.saidSince[0].text).toBe("Never mind.");
    await approve(again);
    expect(paid).toEqual(["A1 30"]);
  });

  test("is not paid because a router gave the next message to a tool", async () => {
    const { app, desk, chat, paid, approve } = await deskWith([REFUND]);
    const hours = tool({ name: "hours", effect: "read", run: () => "9 to 5" });
    const rules = [
      { keywords: ["refund"], to: "desk" },
      { keywords: ["open"], to: "hours" },
    ];
    const front = router({ name: "front", members: [desk, hours], rules });
    const first = await (await chat.send(front, "refund A1")).outcome();
    await (await chat.send(front, "Forget it. When are you open?")).outcome();
    expect(await approve(first.asks[0])).toMatchObject({ status: "waiting" });
    expect([paid, (await app.asks()).length]).toEqual([[], 1]);
  });

  test("is withdrawn by an agent that has checks", async () => {
    const { app, say } = await deskWith([REFUND, WITHDRAW, "It is off."], {
      agent: { checks: [() => true] },
    });
    await say("Refund A1.");
    expect(await say("Never mind.")).toMatchObject({ output: "It is off." });
    expect(await app.asks()).toEqual([]);
  });

  test("is paid after one approval, once an agent that has checks has read a question", async () => {
    const steps = [REFUND, reply("Not yet."), "Refunded."];
    const { paid, say, approve } = await deskWith(steps, { agent: { checks: [() => true] } });
    const { asks } = await say("Refund A1.");
    await say("Any news?");
    await approve(asks[0]);
    expect(paid).toEqual(["A1 30"]);
  });

  test("can be replaced, under the same business key", async () => {
    const smaller = call("refund", { order: "A1", amount: 10 });
    const { app, paid, say, approve } = await deskWith([REFUND, WITHDRAW, smaller, "Refunded."], {
      refund: { dedupe: ({ order }) => order },
    });
    await say("Refund A1.");
    const { asks } = await say("Only 10, please.");
    expect(await app.asks()).toHaveLength(1);
    await approve(asks[0]);
    expect(paid).toEqual(["A1 10"]);
  });

  test("cannot be withdrawn by someone else in the thread, who is not shown its arguments", async () => {
    const { app, desk, model, say } = await deskWith([REFUND, reply("I cannot.")]);
    await say("Refund my order.");
    await (await app.thread("oc_1", { requester: { id: "bob" } }).send(desk, "Stop that.")).outcome();
    expect(model.calls[1].tools).not.toContain("withdraw");
    expect(model.calls[1].prompt).not.toContain("A1");
    expect(await app.asks()).toHaveLength(1);
  });
});

test("one call of several can be withdrawn, and its agent cannot make it after all", async () => {
  const both = { calls: [...REFUND.calls, { name: "refund", input: { order: "B2", amount: 5 } }] };
  const steps = [
    both,
    call("withdraw", { reason: "Keep it.", calls: ["w9"] }),
    call("withdraw", { reason: "Keep it.", calls: ["w1-1"] }),
    "Only B2.",
    REFUND,
    "B2 is refunded.",
  ];
  const { app, model, paid, say, approve } = await deskWith(steps);
  await say("Refund A1 and B2.");
  await say("I will keep A1.");
  expect(model.calls[2].messages.at(-1).text).toContain('No unfinished call is \\"w9\\"');
  const [ask, ...others] = await app.asks();
  expect([ask.input.order, others]).toEqual(["B2", []]);
  expect(await approve(ask)).toMatchObject({
    status: "done",
    missing: [{ code: "withdrawn" }, { code: "withdrawn" }],
  });
  expect(paid).toEqual(["B2 5"]);
});

test("a write that is under way is too late to stop, and its turn makes no other", async () => {
  const [sent, bank] = [gate(), gate()];
  const made = [];
  const run = async ({ order }) => {
    sent.open();
    await bank.passed;
    return made.push(order);
  };
  const steps = [
    REFUND,
    WITHDRAW,
    "Too late for A1.",
    call("refund", { order: "B2", amount: 5 }),
    "A1 is refunded.",
  ];
  const { chat, desk, model, say } = await deskWith(steps, { refund: { approval: false, run } });
  const first = await chat.send(desk, "Refund A1, then B2.");
  await sent.passed;
  await say("Stop!");
  expect(model.calls[2].messages.at(-1).text).toBe('{"withdrawn":[],"too_late":["w1-1 refund"]}');
  bank.open();
  expect(await first.outcome()).toMatchObject({ status: "done", writes: [{ input: { order: "A1" } }] });
  expect(made).toEqual(["A1"]);
});

test("a lead withdraws in its plan, and whoever answers is told", async () => {
  const plan = {
    goal: "Refund",
    tasks: [{ task_id: "t1", assignee: "desk", input: "$input", answers: true }],
  };
  const steps = [
    { json: plan },
    REFUND,
    { json: { goal: "She no longer wants it.", earlier: "stop", tasks: [] } },
    "It is off.",
  ];
  const { app, chat, desk, model, paid, approve } = await deskWith(steps);
  const office = team({ name: "office", lead: { model: "m" }, members: [desk] });
  const first = await (await chat.send(office, "Refund A1.")).outcome();
  expect(await (await chat.send(office, "Never mind.")).outcome()).toMatchObject({
    status: "done",
    output: "It is off.",
  });
  expect(model.calls[2].schema.required).toContain("earlier");
  expect(model.calls[3].prompt).toContain('{"withdrawn":["w1-1 refund"]}');
  await expect(approve(first.asks[0])).rejects.toThrow("Never mind.");
  expect([paid, await app.asks()]).toEqual([[], []]);
});

test("the lead of a team that has checks withdraws", async () => {
  const steps = [REFUND, { json: { goal: "Stop.", earlier: "stop", tasks: [] } }, "It is off."];
  const { app, chat, desk, say } = await deskWith(steps);
  const office = team({ name: "office", lead: { model: "m" }, members: [desk], checks: [() => true] });
  await say("Refund A1.");
  expect(await (await chat.send(office, "Never mind.")).outcome()).toMatchObject({ output: "It is off." });
  expect(await app.asks()).toEqual([]);
});

test("a tool of the user's may be named withdraw", async () => {
  const steps = [
    call("withdraw", { order: "A1", amount: 30 }),
    call("withdraw_", { reason: "No." }),
    "Stopped.",
  ];
  const { app, say } = await deskWith(steps, { refund: { name: "withdraw" } });
  await say("Take out 30.");
  await say("Never mind.");
  expect(await app.asks()).toEqual([]);
});

test("a replay and a fork see what the turn saw, and withdraw nothing", async () => {
  const { app, desk, model, say } = await deskWith([REFUND, reply("Not yet."), WITHDRAW, reply("Off.")]);
  await say("Refund A1.");
  const run = await app.run((await say("Any news?")).id);
  const rehearsal = { recording: await run.recording(), offline: true };
  const replay = await app.start(desk, "Any news?", { requester: ANN, rehearsal });
  expect(await replay.outcome()).toMatchObject({ output: "Not yet.", alerts: [] });
  await (await app.fork(run.id, { from: "desk" })).outcome();
  expect(model.calls[2].prompt).toBe(model.calls[1].prompt);
  expect(await app.asks()).toHaveLength(1);
});

test("runs with no model in one thread do not hold each other up", async () => {
  const { chat, refund, paid, approve } = await deskWith([]);
  const first = await (await chat.send(refund, { order: "A1", amount: 1 })).outcome();
  await (await chat.send(refund, { order: "B2", amount: 2 })).outcome();
  await approve(first.asks[0]);
  expect(paid).toEqual(["A1 1"]);
});

test("words that are sent straight to a tool are not read for an agent's waiting write", async () => {
  const { chat, paid, say, approve } = await deskWith([REFUND]);
  const { asks } = await say("Refund A1.");
  await (
    await chat.send(tool({ name: "note", effect: "read", run: () => "Noted." }), "Never mind.")
  ).outcome();
  expect(await approve(asks[0])).toMatchObject({ status: "waiting" });
  expect(paid).toEqual([]);
});
