import { agent, tool } from "convoke";
import { expect, test, vi } from "vitest";
import { gate, openApp } from "../support/apps.js";
import { call, deskWith, REFUND, reply, WITHDRAW } from "./desk.js";

/** A step that says when it has been reached, and then waits to be let go. */
function paused(step) {
  const [reached, go] = [gate(), gate()];
  const play = () => {
    reached.open();
    return go.passed.then(() => step);
  };
  return { play, reached: reached.passed, go: go.open };
}

test("a turn that another process has stopped withdraws nothing", async () => {
  const second = paused(WITHDRAW);
  const { app, options, chat, desk, say } = await deskWith([REFUND, second.play]);
  await say("Refund A1.");
  const run = await chat.send(desk, "Hm.");
  await second.reached;
  await (await (await openApp({ store: options.store, drive: "none" })).run(run.id)).cancel();
  second.go();
  expect(await run.outcome()).toMatchObject({ status: "cancelled" });
  await app.close();
  expect(await (await openApp({ store: options.store, drive: "none" })).asks()).toHaveLength(1);
});

test("a turn that has been sent a later reply is not stopped by an earlier message", async () => {
  const [asking, withdrawing, answering] = [
    paused(call("ask_requester", { question: "Which order?" })),
    paused(WITHDRAW),
    paused(reply("A1 it is.")),
  ];
  const { app, chat, refund } = await deskWith([
    call("look"),
    asking.play,
    withdrawing.play,
    answering.play,
    "Stopped.",
  ]);
  const look = tool({ name: "look", effect: "read", run: () => "Two orders." });
  const clerk = agent({
    name: "clerk",
    model: "m",
    instructions: "Help.",
    tools: [look, refund],
    questions: true,
  });
  const first = await chat.send(clerk, "Refund my order.");
  await asking.reached;
  const second = await chat.send(clerk, "Never mind.");
  await withdrawing.reached;
  asking.go();
  await vi.waitFor(async () => expect(await app.asks()).toHaveLength(1));
  await app.answer((await app.asks())[0].id, { by: "ann", value: "On second thoughts, A1." });
  await answering.reached;
  withdrawing.go();
  await second.outcome();
  answering.go();
  expect(await first.outcome()).toMatchObject({ status: "done", output: "A1 it is." });
});
