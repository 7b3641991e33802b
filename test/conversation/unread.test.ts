import { flow, team, tool } from "convoke";
import { describe, expect, test, vi } from "vitest";
import { servicesOf } from "../../src/runtime/app/app.js";
import { gate } from "../support/apps.js";
import { call, deskWith, lines, REFUND, reply, WITHDRAW } from "./desk.js";

const BROKEN = { error: { status: 400 } };
const FOR_A_PERSON = { status: "waiting", asks: [{ message: expect.stringContaining("no agent has read") }] };

describe("a message still holds a write", () => {
  test("when a later turn is told that the message's own turn goes on", async () => {
    const [asked, thinking] = [gate(), gate()];
    const slow = () => {
      asked.open();
      return thinking.passed.then(() => WITHDRAW);
    };
    const { app, chat, desk, paid, say } = await deskWith([REFUND, slow, reply("Hello."), "It is off."]);
    const { asks } = await say("Refund A1.");
    await chat.send(desk, "Never mind.");
    await asked.passed;
    await chat.post("Noted.", { by: "sam" });
    await say("Hello?");
    const approved = await app.approve(asks[0].id, { by: "max" });
    await vi.waitFor(async () => expect(JSON.stringify(await approved.history())).toContain("attempt.held"));
    thinking.open();
    expect(await approved.outcome()).toMatchObject({ status: "cancelled" });
    expect(paid).toEqual([]);
  });

  test("when its turn has failed, and the next has no model", async () => {
    const { chat, say, approve } = await deskWith([REFUND, BROKEN]);
    const { asks } = await say("Refund A1.");
    await say("Never mind.");
    await (await chat.send(tool({ name: "hours", effect: "read", run: () => "9 to 5" }), {})).outcome();
    expect(await approve(asks[0])).toMatchObject(FOR_A_PERSON);
  });

  test("of a turn that had failed when it was read, and is then retried", async () => {
    const { app, say } = await deskWith([BROKEN, reply("Fine."), REFUND], { refund: { approval: false } });
    const run = await app.run((await say("Refund A1.")).id);
    await say("Never mind.");
    await run.retry();
    expect(await run.outcome()).toMatchObject(FOR_A_PERSON);
  });

  test("of a turn that was too old to be listed", async () => {
    const refunds = Array.from({ length: 21 }, (_, amount) => call("refund", { order: "A1", amount }));
    const { app, say, approve } = await deskWith([...refunds, WITHDRAW, "All off."]);
    for (const _ of refunds) await say("Refund A1.");
    await say("Never mind.");
    const [oldest, ...others] = await app.asks();
    expect([oldest.input.amount, others]).toEqual([0, []]);
    expect(await approve(oldest)).toMatchObject(FOR_A_PERSON);
  });

  test("when its agent has tried to withdraw, and has not heard that it failed", async () => {
    const stray = call("withdraw", { reason: "Only 10.", calls: ["w9"] });
    const smaller = call("refund", { order: "A1", amount: 10 });
    const { say, approve } = await deskWith([REFUND, { calls: [...stray.calls, ...smaller.calls] }]);
    const { asks } = await say("Refund A1.");
    await say("Only 10.");
    expect(await approve(asks[0])).toMatchObject(FOR_A_PERSON);
  });
});

test("a later turn reads a message that its own turn did not", async () => {
  const { paid, say, approve } = await deskWith([REFUND, BROKEN, reply("Not yet."), "Refunded."]);
  const { asks } = await say("Refund A1.");
  await say("Any news?");
  await say("Hello?");
  await approve(asks[0]);
  expect(paid).toEqual(["A1 30"]);
});

test("a lead whose first plan is its caller's can withdraw in the next", async () => {
  const steps = [REFUND, { json: { goal: "Stop.", earlier: "stop", tasks: [] } }, "It is off."];
  const { app, chat, refund, say } = await deskWith(steps);
  const look = tool({ name: "look", effect: "read", run: () => "Found." });
  const office = team({ name: "office", lead: { model: "m" }, members: [look, refund] });
  await say("Refund A1.");
  const plan = { tasks: [{ task_id: "t1", assignee: "look", input: {} }], more: true };
  await (await chat.send(office, "Never mind.", { plan })).outcome();
  expect(await app.asks()).toEqual([]);
});

test("two turns whose agents each have a reply to read do not wait for each other", async () => {
  const both = (order) => ({
    calls: [
      ...call("ask_requester", { question: "Why?" }).calls,
      ...call("refund", { order, amount: 5 }).calls,
    ],
  });
  const { app, chat, say } = await deskWith([both("A1"), both("B2")], { agent: { questions: true } });
  const first = await say("Refund A1.");
  await chat.post("Noted.", { by: "sam" });
  const second = await say("Refund B2.");
  const asks = await app.asks();
  for (const { id } of asks.filter(({ kind }) => kind === "question"))
    await app.answer(id, { by: "ann", value: "Never mind." });
  await Promise.all(
    asks.filter(({ kind }) => kind === "approval").map(({ id }) => app.approve(id, { by: "max" })),
  );
  for (const { id } of [first, second])
    expect(await (await app.run(id)).outcome()).toMatchObject(FOR_A_PERSON);
});

test("a write does not wait for a reply that another agent cannot read until a person acts", async () => {
  const asks = { calls: [...call("ask_requester", { question: "Why?" }).calls, ...REFUND.calls] };
  const { app, chat, desk, refund } = await deskWith([asks], { agent: { questions: true } });
  const both = flow({ name: "both" })
    .step("pay", refund, { input: () => ({ order: "B2", amount: 5 }) })
    .step("help", desk, { input: () => "Refund A1." })
    .returns("help");
  const run = await chat.send(both, {});
  const open = (await run.outcome()).asks;
  await app.answer(open.find(({ kind }) => kind === "question").id, { by: "ann", value: "Never mind." });
  await app.approve(open.find(({ input }) => input?.order === "B2").id, { by: "max" });
  expect((await run.outcome()).asks).toContainEqual(expect.objectContaining(FOR_A_PERSON.asks[0]));
});

test("a turn that has had a reply since is not replaced by an earlier message", async () => {
  const [reading, stalled] = [gate(), gate()];
  const asked = call("ask_requester", { question: "Which?" });
  const slow = () => stalled.passed.then(() => reply("Fine."));
  const { app, chat, desk } = await deskWith([() => reading.passed.then(() => asked), slow, slow], {
    agent: { questions: true },
  });
  const first = await chat.send(desk, "Hello.");
  const { messages } = servicesOf(app).store;
  const [index, caughtUp] = [messages.index, gate()];
  await vi.waitFor(async () => expect(JSON.stringify(await first.history())).toContain("attempt.started"));
  // The second turn is slow to begin.
  messages.index = (ref) => caughtUp.passed.then(() => index(ref));
  const second = await chat.send(desk, "I have two orders.");
  reading.open();
  await app.answer((await first.outcome()).asks[0].id, { by: "ann", value: "The red one." });
  caughtUp.open();
  await vi.waitFor(async () => expect(JSON.stringify(await second.history())).toContain("thread.read"));
  stalled.open();
  expect(await first.outcome()).toMatchObject({ status: "done" });
});

test("an unread message is pruned once the turn that it held is", async () => {
  const { app, chat, say } = await deskWith([REFUND, BROKEN]);
  const first = await app.run((await say("Refund A1.")).id);
  await say("Never mind.");
  await app.prune({ olderThan: 0 });
  expect(await lines(chat)).toEqual(["requester: Refund A1.", "requester: Never mind."]);
  await first.cancel({ by: "max" });
  await app.prune({ olderThan: 0 });
  expect(await lines(chat)).toEqual([]);
});
