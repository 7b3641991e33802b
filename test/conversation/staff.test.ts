import { expect, test } from "vitest";
import { gate, untilAborted } from "../support/apps.js";
import { call, deskWith, lines, REFUND, reply } from "./desk.js";

test("while staff have a thread no model answers, and afterwards one sees what was said", async () => {
  const { app, chat, model, say } = await deskWith([reply("Hello."), reply("Glad to hear it.")]);
  await say("Hi.");
  await chat.takeOver({ by: "sam" });
  expect(await say("Is anyone there?")).toMatchObject({
    status: "cancelled",
    stopped: { why: "staff", by: "sam" },
  });
  const [entry] = await app.asks();
  expect(entry).toMatchObject({ kind: "takeover", thread: "oc_1", requester: "ann" });
  expect(entry.saidSince.at(-1).text).toBe("Is anyone there?");
  await expect(app.approve(entry.id, { by: "sam" })).rejects.toThrow(/hand it back/);
  await chat.post("It ships today.", { by: "sam" });
  expect([model.calls.length, await chat.staff()]).toEqual([1, { by: "sam" }]);
  await chat.handBack({ by: "sam" });
  expect([await app.asks(), await chat.staff()]).toEqual([[], undefined]);
  await say("Thanks.");
  expect(model.calls[1].prompt).toMatch(/Is anyone there\?.*\(Staff member sam\) It ships today/s);
});

test("taking over stops a turn that was about to answer", async () => {
  const asked = gate();
  const hang = ({ signal }) => {
    asked.open();
    return untilAborted(signal);
  };
  const { chat, desk } = await deskWith([hang]);
  const run = await chat.send(desk, "Hi.");
  await asked.passed;
  await chat.takeOver({ by: "sam" });
  expect(await run.outcome()).toMatchObject({ status: "cancelled" });
  expect(await lines(chat)).toEqual(["requester: Hi."]);
});

test("an agent can ask for staff", async () => {
  const steps = [call("hand_over", { reason: "She wants a person." }), reply("A colleague will write.")];
  const { app, chat, say } = await deskWith(steps, { agent: { handOver: { to: "support" } } });
  expect(await say("A human, please.")).toMatchObject({ output: "A colleague will write." });
  expect(await app.asks({ to: "support" })).toMatchObject([
    { kind: "takeover", message: expect.stringContaining("She wants a person.") },
  ]);
  expect(await chat.staff()).toEqual({ wanted: true });
  expect(await say("Hello?")).toMatchObject({ stopped: { why: "staff" } });
});

test("what the requester tells staff holds a waiting write until a person has read it", async () => {
  const { chat, paid, say, approve } = await deskWith([REFUND]);
  const { asks } = await say("Refund A1.");
  await chat.takeOver({ by: "sam" });
  await say("Never mind the refund.");
  expect(await approve(asks[0])).toMatchObject({ status: "waiting" });
  expect(paid).toEqual([]);
});

test("a post that is sent again with its id counts once", async () => {
  const { chat } = await deskWith([]);
  const post = (text) => chat.post(text, { by: "sam", id: "p1" });
  await Promise.all([post("It ships today."), post("It ships today.")]);
  await expect(post("It ships tomorrow.")).rejects.toMatchObject({ code: "conflict" });
  expect(await lines(chat)).toEqual(["staff: It ships today."]);
});
