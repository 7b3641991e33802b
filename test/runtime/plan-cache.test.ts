import { refuse, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it } from "vitest";
import { openApp, tempStore } from "../support/apps.js";

const look = tool({
  name: "look",
  effect: "read",
  run: (input) => (input.order === "#W0" ? refuse("not-found", "None.") : input),
});
const cancel = tool({ name: "cancel", effect: "idempotent", run: (input) => input });

/** `inputOf` plays a lead that reads each request rightly. */
async function desk(
  inputOf,
  assignee = "look",
  { store = tempStore(), members = [look, cancel], ...config } = {},
) {
  const model = scriptedModel(({ messages }) => {
    const [request] = messages[0].text.split("\n");
    if (messages[0].text.includes("Plan only what remains"))
      return { json: { tasks: [{ task_id: "t2", assignee, input: {} }], returns: "t2" } };
    return {
      json: {
        goal: `Settle: ${request}`,
        tasks: [{ task_id: "t1", assignee, input: inputOf(request) }],
        returns: "t1",
      },
    };
  });
  const app = await openApp({
    store,
    models: { m: model },
    runs: [team({ name: "desk", lead: { model: "m" }, members })],
    ...config,
  });
  const send = async (text, options?) => {
    const run = await app.start("desk", text, options);
    const { output } = await run.outcome();
    const [{ source, plan }] = (await run.trace()).plans;
    return { source, output, plan };
  };
  return { app, send, store, sourceOf: async (text, options?) => (await send(text, options)).source };
}

const order = (text) => ({ order: /#W\d+/.exec(text)?.[0] });

describe("a plan that succeeded", () => {
  it.each([
    ["Where is order #W17?", "Hi, where is order #W2048? Thanks!"],
    ["请问订单#W17到哪了？", "你好，请问订单#W2048到哪了？谢谢"],
  ])("serves the same words with other values, and carries none of the old: %s", async (first, second) => {
    const { send } = await desk(order);
    await send(first);
    const { source, output, plan } = await send(second);
    expect([source, output]).toEqual(["cache", { order: "#W2048" }]);
    expect(JSON.stringify(plan)).not.toContain("17");
  });

  it.each([
    "Do not cancel my order #W18",
    "Cancel my order #W18 and refund the other",
    "Cancel my order #W18, no thanks",
    "Cancel my order #W18?",
    "Cancel my order card_18",
    "Keep my order #W18",
  ])("does not serve: %s", async (text) => {
    const { sourceOf } = await desk(order);
    await sourceOf("Cancel my order #W17");
    expect(await sourceOf(text)).toBe("lead");
  });

  it.each([
    [
      "cents",
      (text) => ({ ...order(text), cents: 100 * Number(/\$(\d+)/.exec(text)[1]) }),
      "Refund $20 on #W17",
      "Refund $35 on #W18",
    ],
    ["an id without its mark", (text) => ({ order: /W\d+/.exec(text)[0] }), "Find #W17", "Find #W18"],
    [
      "a lower-cased name",
      (text) => ({ name: text.slice(5), key: text.slice(5).toLowerCase() }),
      "I am Ann",
      "I am Bob",
    ],
    ["a key", (text) => ({ ...order(text), [/\d+/.exec(text)[0]]: true }), "Find #W1700", "Find #W1800"],
  ])("is not generalised where it derived %s from a value", async (_, inputOf, first, second) => {
    const { send } = await desk(inputOf);
    await send(first);
    expect(await send(second)).toMatchObject({ source: "lead", output: inputOf(second) });
  });

  it("is not kept where the lead also read a file", async () => {
    const { app, send } = await desk(() => ({ payee: "ann" }));
    await send("Who is to be paid?", { files: [{ name: "bill.txt", data: Buffer.from("Pay ann.") }] });
    expect(await app.learning().templates()).toEqual([]);
  });

  it("serves only amounts between those that the lead has planned this way for", async () => {
    const { send, sourceOf } = await desk((text) => ({ dollars: Number(/\d+/.exec(text)[0]) }));
    const sources = [];
    for (const dollars of [20, 80, 900]) sources.push(await sourceOf(`Credit me $${dollars}`));
    expect(sources).toEqual(["lead", "lead", "lead"]);
    expect(await send("Credit me $50")).toMatchObject({ source: "cache", output: { dollars: 50 } });
  });

  it("and can write is reused only for wordings that a person has accepted", async () => {
    const { app, sourceOf } = await desk(order, "cancel");
    expect([await sourceOf("Cancel #W1"), await sourceOf("Cancel #W2")]).toEqual(["lead", "lead"]);
    const [proposed] = await app.learning().templates();
    expect(proposed).toMatchObject({ status: "proposed", wordings: [{ text: "cancel ⟨1⟩", planned: 2 }] });
    await app.learning().accept(proposed.id, { by: "p" });
    expect([await sourceOf("Cancel #W3"), await sourceOf("Stop #W4"), await sourceOf("Stop #W5")]).toEqual([
      "cache",
      "lead",
      "lead",
    ]);
    expect(await app.learning().export(proposed.id)).toMatchObject({
      steps: [{ run: "cancel", input: { order: "$input.slot1" } }],
      returns: "t1",
    });
  });

  it("is dropped when it fails, a contract changes or it is reset, and stays within its tenant", async () => {
    const { app, sourceOf, store } = await desk(order);
    await sourceOf("Find #W1");
    expect(await sourceOf("Find #W2", { tenant: "other" })).toBe("lead");
    expect([await sourceOf("Find #W0"), await sourceOf("Find #W3"), await sourceOf("Find #W4")]).toEqual([
      "cache",
      "lead",
      "cache",
    ]);
    expect(await (await desk(order, "look", { store, learning: false })).sourceOf("Find #W5")).toBe("lead");
    expect(await (await desk(order, "look", { store, members: [look] })).sourceOf("Find #W5")).toBe("lead");
    expect(await app.learning().templates()).toHaveLength(1);
    await app.learning().reset();
    expect(await app.learning().templates()).toEqual([]);
  });
});

it("tells a lead which chains have held, and which have needed a new plan", async () => {
  const shaky = tool({ name: "shaky", effect: "read", run: () => refuse("no", "No.") });
  const after = (task_id, assignee, need) => ({ task_id, assignee, depends_on: [need] });
  const first = {
    tasks: [{ task_id: "t1", assignee: "look" }, after("t2", "cancel", "t1"), after("t3", "shaky", "t2")],
  };
  const model = scriptedModel(({ prompt }) => ({
    json: prompt.includes("what remains") ? { tasks: [], returns: "t1" } : first,
  }));
  const app = await openApp({
    models: { m: model },
    runs: [team({ name: "desk", lead: { model: "m" }, members: [look, cancel, shaky] })],
  });
  for (let n = 0; n < 6; n++) await (await app.start("desk", "Go.")).outcome();
  expect(model.calls.at(-2).prompt).toMatch(/reliable.*look → cancel.*split.*cancel → shaky/);
  expect(await app.learning().records()).toContainEqual(
    expect.objectContaining({ for: "desk", member: "cancel → shaky", isChain: true, weak: true }),
  );
});
