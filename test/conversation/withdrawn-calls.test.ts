import { flow, tool, unavailable } from "convoke";
import { expect, test } from "vitest";
import { gate } from "../support/apps.js";
import { call, deskWith, REFUND } from "./desk.js";

const withdraw = (...calls) => call("withdraw", { reason: "Keep it.", calls });

test("a withdrawn call is not made by its fallback", async () => {
  const cheque = tool({ name: "cheque", effect: "once", approval: true, run: () => "sent" });
  const refund = { approval: false, retries: 0, fallbacks: [cheque], run: () => unavailable("Down.") };
  const steps = [REFUND, withdraw("w1-1"), "Stopped.", "Stopped."];
  const { app, say } = await deskWith(steps, { refund });
  expect(await say("Refund A1.")).toMatchObject({ asks: [{ subject: "cheque" }] });
  await say("Never mind.");
  expect(await app.asks()).toEqual([]);
});

test("a withdrawn call is not made when its turn is retried", async () => {
  const { app, chat, refund, say } = await deskWith([withdraw("w1-1"), "Stopped."]);
  const run = await chat.send(
    flow({ name: "pay" })
      .step("refund", refund, { input: ({ input }) => input })
      .returns("refund"),
    { order: "A1", amount: 30 },
  );
  expect(await run.outcome()).toMatchObject({ status: "waiting" });
  await say("Never mind.");
  await run.outcome();
  await run.retry();
  expect(await run.outcome()).toMatchObject({ status: "failed", error: { code: "withdrawn" } });
  expect(await app.asks()).toEqual([]);
});

test("a call that was under way when it was withdrawn is not tried again", async () => {
  const [sent, bank] = [gate(), gate()];
  let tries = 0;
  const run = async () => {
    tries += 1;
    sent.open();
    await bank.passed;
    unavailable("Down.");
  };
  const steps = [REFUND, withdraw("w1-1"), "Too late.", "It was not made."];
  const { chat, desk, say } = await deskWith(steps, { refund: { approval: false, retries: 1, run } });
  const first = await chat.send(desk, "Refund A1.");
  await sent.passed;
  await say("Never mind.");
  bank.open();
  await first.outcome();
  expect(tries).toBe(1);
});

test("a tool's name withdraws its calls that are too many to be listed", async () => {
  const { app, chat, refund, model, say } = await deskWith([withdraw("refund"), "Stopped."]);
  const items = () => Array.from({ length: 22 }, (_, amount) => ({ order: "A1", amount }));
  const all = flow({ name: "all", limits: { concurrency: 30 } })
    .each("refunds", refund, { items })
    .returns("refunds");
  await (await chat.send(all, {})).outcome();
  await say("Never mind.");
  expect(model.calls[0].prompt).toContain("2 more of its calls are not listed");
  expect(model.calls[1].messages.at(-1).text).toContain("w1-22 refund");
  expect(await app.asks()).toEqual([]);
});

test("a call that an earlier turn has pending is not asked for again", async () => {
  const { app, model, say } = await deskWith([REFUND, REFUND, "It is on its way."]);
  await say("Refund A1.");
  expect(await say("Please refund it.")).toMatchObject({ status: "done", missing: [] });
  expect(model.calls[2].messages.at(-1).text).toContain("already waiting");
  expect(await app.asks()).toHaveLength(1);
});

test("nor is one that the same turn has withdrawn", async () => {
  const { app, say } = await deskWith([REFUND, withdraw(), REFUND, "It is off."]);
  await say("Refund A1.");
  expect(await say("Never mind.")).toMatchObject({ status: "done", missing: [] });
  expect(await app.asks()).toEqual([]);
});
