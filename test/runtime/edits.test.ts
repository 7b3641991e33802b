import { agent, flow, refuse, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { runOnce } from "../support/apps.js";

const ASKED = { items: ["lamp", "desk"], to: "visa" };
const EDITED = { items: ["lamp"], to: "gift-card" };

function shop(more = {}) {
  const run = vi.fn(({ to }) =>
    to === "gift-crad" ? refuse("no-such-card", "There is no such card.") : "R-1",
  );
  const input = z.object({ items: z.array(z.string()), to: z.string() });
  const refund = tool({ name: "refund", effect: "once", approval: { to: "boss" }, input, run, ...more });
  const sent = [];
  const email = tool({
    name: "email",
    effect: "once",
    approval: false,
    input: z.object({ text: z.string() }),
    run: ({ text }) => sent.push(text),
  });
  return { refund, email, sent, run };
}
const wrapped = (refund) => flow({ name: "wrapped" }).step("pay", refund).returns("pay");
const writer = agent({ name: "writer", model: "m", instructions: "Tell the customer." });
const clerk = (...tools) => agent({ name: "clerk", model: "m", instructions: "Help.", tools });
const desk = (...members) => team({ name: "desk", lead: { model: "m" }, members });
const calls = (...made) => ({ calls: made.map(([name, input]) => ({ name, input })) });
const paying = { task_id: "t1", assignee: "refund", input: ASKED };

async function edited(runnable, steps = [], input = ASKED) {
  const m = scriptedModel(steps);
  const { app, run, outcome } = await runOnce(runnable, input, { models: { m } });
  await app.approve(outcome.asks[0].id, { by: "boss", input: EDITED });
  const ended = await run.outcome();
  m.assertDone();
  return { ...ended, lastPrompt: m.calls.at(-1)?.prompt };
}

describe("whoever words the answer is told of an edit", () => {
  const FOLLOWERS = {
    "the agent that asked": ({ refund }) => [clerk(refund), [calls(["refund", ASKED]), "Told."]],
    "an agent that called a flow": ({ refund }) => [
      clerk(wrapped(refund)),
      [calls(["wrapped", ASKED]), "Told."],
    ],
    "a later step of a flow": ({ refund }) => [
      flow({ name: "top" })
        .step("pay", wrapped(refund))
        .step("tell", writer, { needs: ["pay"], input: "$input" })
        .returns("tell"),
      ["Told."],
    ],
    "a later member": ({ refund }) => [
      desk(refund, writer),
      [
        {
          json: { tasks: [paying, { task_id: "t2", assignee: "writer", depends_on: ["t1"] }], returns: "t2" },
        },
        "Told.",
      ],
    ],
    "the lead, where a member did not wait for the call": ({ refund }) => [
      desk(refund, writer),
      [
        { json: { tasks: [paying, { task_id: "t2", assignee: "writer" }], returns: "t2" } },
        "Both are refunded.",
        "Told.",
      ],
    ],
    "the lead, where its plan had spelled the answer out": ({ refund }) => [
      desk(refund),
      [{ json: { tasks: [paying], returns: { receipt: "$t1", to: "visa" } } }, "Told."],
    ],
  };
  it.each(Object.entries(FOLLOWERS))("%s", async (_, follower) => {
    const { output, writes, lastPrompt } = await edited(...follower(shop()));
    expect(output).toBe("Told.");
    expect(lastPrompt).toContain(JSON.stringify(EDITED));
    expect(writes).toMatchObject([{ tool: "refund", input: EDITED, editedBy: "boss" }]);
  });

  it("a flow's own code, through inputOf", async () => {
    const top = flow({ name: "top" })
      .step("pay", shop().refund)
      .returns((_, { inputOf }) => inputOf("pay"));
    expect((await edited(top)).output).toEqual(EDITED);
  });
});

describe("a write that a model worded before the edit is not made", () => {
  it("in the same turn", async () => {
    const { refund, email, sent } = shop();
    await edited(clerk(refund, email), [
      calls(["refund", ASKED], ["email", { text: "Both, to your Visa." }]),
      calls(["email", { text: "The lamp, to your gift card." }]),
      "Told.",
    ]);
    expect(sent).toEqual(["The lamp, to your gift card."]);
  });

  it("in a flow that the same turn called", async () => {
    const { refund, email, sent } = shop();
    const notify = flow({ name: "notify", input: z.object({ text: z.string() }) })
      .step("send", email)
      .returns("send");
    await edited(clerk(refund, notify), [
      calls(["refund", ASKED], ["notify", { text: "Both, to your Visa." }]),
      calls(["notify", { text: "The lamp, to your gift card." }]),
      "Told.",
    ]);
    expect(sent).toEqual(["The lamp, to your gift card."]);
  });

  it("in the same plan", async () => {
    const { refund, email, sent } = shop();
    const mailing = (text, more) => ({ task_id: "t2", assignee: "email", input: { text }, ...more });
    await edited(desk(refund, email), [
      { json: { tasks: [paying, mailing("Both, to your Visa.", { depends_on: ["t1"] })] } },
      { json: { tasks: [mailing("The lamp, to your gift card.")] } },
      "Told.",
    ]);
    expect(sent).toEqual(["The lamp, to your gift card."]);
  });
});

describe("an edit that is refused returns to its editor", () => {
  const typo = ({ to }) => void (to === "gift-crad" && refuse("no-such-card", "There is no such card."));
  it.each([
    ["by the tool", {}],
    ["by its guard", { guards: { input: typo } }],
    ["by its approval rule", { approval: (input) => typo(input) ?? { to: "boss" } }],
  ])("%s", async (_, more) => {
    const { refund, run: paid } = shop(more);
    const { app, run, outcome } = await runOnce(wrapped(refund), ASKED);
    const mistyped = { ...EDITED, to: "gift-crad" };
    await app.approve(outcome.asks[0].id, { by: "boss", input: mistyped });
    const [again] = (await run.outcome()).asks;
    expect(again).toMatchObject({ kind: "approval", to: "boss", input: mistyped });
    expect(again.message).toContain("There is no such card.");
    // Approved as it is, it meets the same checks again.
    await app.approve(again.id, { by: "boss" });
    await app.approve((await run.outcome()).asks[0].id, { by: "boss", input: EDITED });
    expect(await run.outcome()).toMatchObject({ status: "done", writes: [{ input: EDITED }] });
    if (more.guards) expect(paid).toHaveBeenCalledTimes(1);
  });

  it("while a refusal of the first arguments is the call's answer", async () => {
    const asked = { ...ASKED, to: "gift-crad" };
    const { app, run, outcome } = await runOnce(wrapped(shop().refund), asked);
    await app.approve(outcome.asks[0].id, { by: "boss", input: asked });
    expect((await run.outcome()).error.code).toBe("no-such-card");
  });
});
