import { describe, expect, test } from "vitest";
import { ANN, call, deskWith, lines, REFUND, reply, WITHDRAW } from "./desk.js";

const QUESTION = call("ask_requester", { question: "Which order?" });
const asking = { agent: { questions: true } };

describe("a reply", () => {
  test("answers the agent's question, with its files, once however often it is sent", async () => {
    const { chat, desk, model, say } = await deskWith([QUESTION, reply("Thanks.")], asking);
    const first = await say("Something is broken.");
    const more = { id: "m2", files: [{ name: "order.txt", data: Buffer.from("Order A1, a kettle") }] };
    expect(await say("This one.", more)).toMatchObject({ id: first.id, output: "Thanks." });
    expect((await chat.send(desk, "This one.", more)).id).toBe(first.id);
    expect(model.calls[1].prompt).toContain("Order A1, a kettle");
    expect(await lines(chat)).toEqual([
      "requester: Something is broken.",
      "system: Which order?",
      "requester: This one.\n\nAttached: [file: order.txt]",
      "system: Thanks.",
    ]);
  });

  test("is in the thread when it is given to the ask itself", async () => {
    const { app, chat, say } = await deskWith([QUESTION, reply("Thanks.")], asking);
    const { asks } = await say("Help.");
    await (await app.answer(asks[0].id, { by: "ann", value: "A1" })).outcome();
    expect((await lines(chat)).slice(2)).toEqual(["requester: A1", "system: Thanks."]);
  });

  test("is not to a question that staff have written after, however long ago", async () => {
    const later = Array.from({ length: 8 }, () => reply("Noted."));
    const { chat, say } = await deskWith([QUESTION, ...later], asking);
    const first = await say("Help.");
    await chat.post("Sam here. It is order A1.", { by: "sam" });
    for (const _ of later) expect((await say("One more thing.")).id).not.toBe(first.id);
  });

  test("lets its agent write, and withdraw the work of another turn", async () => {
    const other = call("refund", { order: "B2", amount: 5 });
    const { app, model, paid, say, approve } = await deskWith(
      [REFUND, QUESTION, WITHDRAW, other, "Done."],
      asking,
    );
    await say("Refund A1.");
    await say("That was the wrong order.");
    const { asks } = await say("B2.");
    expect(model.calls[2].messages.at(-1).text).toMatch(/"answer":"B2\.","unfinished":.*w1-1 refund/);
    expect(await app.asks()).toHaveLength(1);
    await approve(asks[0]);
    expect(paid).toEqual(["B2 5"]);
  });

  test("that its agent cannot read until a write has ended holds that write for a person", async () => {
    const { app, paid, say, approve } = await deskWith(
      [{ calls: [...REFUND.calls, ...QUESTION.calls] }],
      asking,
    );
    await say("Refund A1, and another.");
    const { asks } = await say("Forget all of it.");
    expect(await approve(asks[0])).toMatchObject({ status: "waiting" });
    expect([paid, (await app.asks())[0].saidSince.at(-1).text]).toEqual([[], "Forget all of it."]);
  });
});

describe("confirm", () => {
  const confirming = { refund: { confirm: true } };

  test.each(["yes", "Yes, please.", "好的，确认"])(
    "asks the requester in plain words before any approver, and takes %s",
    async (yes) => {
      const { app, chat, paid, say, approve } = await deskWith([REFUND, "Refunded."], confirming);
      const first = await say("Refund A1.");
      expect(await app.asks()).toMatchObject([{ kind: "confirm", to: "ann" }]);
      expect((await lines(chat))[1]).toBe(
        "system: Please confirm:\nRefund an order\n- order: A1\n- amount: 30\nReply yes or no.",
      );
      const { id, asks } = await say(yes);
      expect([id, asks]).toMatchObject([first.id, [{ kind: "approval", to: "managers" }]]);
      await approve(asks[0]);
      expect(paid).toEqual(["A1 30"]);
    },
  );

  test("makes no write after a no", async () => {
    const { paid, say } = await deskWith([REFUND, "As you wish."], confirming);
    await say("Refund A1.");
    expect(await say("不用了")).toMatchObject({ status: "done", missing: [{ code: "rejected" }] });
    expect(paid).toEqual([]);
  });

  test.each(["yes, but only 10", "yes?", "please", "not sure"])(
    "does not take %s for a yes",
    async (text) => {
      const { app, say } = await deskWith([REFUND, reply("I see.")], confirming);
      await say("Refund A1.");
      await say(text);
      expect(await app.asks()).toMatchObject([{ kind: "confirm" }]);
    },
  );

  test("does not take a yes that may be to a later question, but takes the next", async () => {
    const steps = [
      REFUND,
      reply("Three days. Shall I send a leaflet?"),
      reply("Sent. Reply yes for the refund."),
    ];
    const { app, say } = await deskWith(steps, confirming);
    await say("Refund A1.");
    await say("How long does it take?");
    await say("yes");
    expect(await app.asks()).toMatchObject([{ kind: "confirm" }]);
    await say("yes");
    expect(await app.asks()).toMatchObject([{ kind: "approval" }]);
  });

  test.each(["ok thanks", "好的，谢谢"])("does not take %s after another answer for a yes", async (text) => {
    const { app, say } = await deskWith(
      [REFUND, reply("From 9 to 5."), reply("You are welcome.")],
      confirming,
    );
    await say("Refund A1.");
    await say("When are you open?");
    expect(await say(text)).toMatchObject({ output: "You are welcome." });
    expect(await app.asks()).toMatchObject([{ kind: "confirm" }]);
  });

  test("does not take an ok that follows a yes for a yes to an earlier confirmation", async () => {
    const other = call("refund", { order: "B2", amount: 5 });
    const { app, say } = await deskWith([REFUND, other, reply("I see.")], confirming);
    for (const text of ["Refund A1.", "And B2.", "yes", "ok"]) await say(text);
    expect((await app.asks()).map(({ kind, input }) => [kind, input.order])).toEqual([
      ["confirm", "A1"],
      ["approval", "B2"],
    ]);
  });

  test("guards the reason for a no, as it would a message", async () => {
    const guards = { input: (text) => text.replace(/\d{8}/g, "#") };
    const { app, chat, model, say } = await deskWith([REFUND, "As you wish."], {
      ...confirming,
      agent: { guards },
    });
    const { asks } = await say("Refund A1.");
    await (await app.reject(asks[0].id, { by: "ann", reason: "Use card 12345678." })).outcome();
    expect(model.calls[1].prompt).toContain("Use card #.");
    expect((await lines(chat))[2]).toBe("requester: Use card #.");
  });

  test("asks again, in the tool's own words, once an approver has changed the call", async () => {
    const confirm = ({ amount }) => `Refund $${amount}`;
    const { paid, say, approve } = await deskWith([REFUND, "Refunded."], { refund: { confirm } });
    await say("Refund A1.");
    const edited = await approve((await say("yes")).asks[0], { input: { order: "A1", amount: 20 } });
    expect(edited.asks).toMatchObject([{ kind: "confirm", message: expect.stringContaining("Refund $20") }]);
    expect(await say("ok")).toMatchObject({ status: "done" });
    expect(paid).toEqual(["A1 20"]);
  });

  test("works outside a thread, and the requester can read it", async () => {
    const { app, refund, paid, approve } = await deskWith([], { refund: { confirm: true, approval: false } });
    const run = await app.start(refund, { order: "A1\n- amount: 1", amount: 30 }, { requester: ANN });
    const { asks } = await run.outcome({ as: "requester" });
    expect(asks[0].message).toContain("- order: A1 - amount: 1\n- amount: 30");
    await approve(asks[0], { by: "ann" });
    expect(paid).toHaveLength(1);
  });
});
