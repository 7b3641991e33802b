import { refuse, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it } from "vitest";
import { openApp, tempStore } from "../support/apps.js";

import { startServer } from "../support/server.js";

const look = tool({
  name: "look",
  effect: "read",
  run: (input) => (input.text === "Find #W0" ? refuse("not-found", "None.") : input),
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

const passOn = () => ({ text: "$input" });

async function acceptAll(app): Promise<void> {
  for (const { id } of await app.learning().templates()) await app.learning().accept(id, { by: "ann" });
}

describe("a plan that succeeded", () => {
  it.each(["look", "cancel"])(
    "is reused, with %s, only for a wording that a person accepted",
    async (member) => {
      const { app, send, sourceOf } = await desk(passOn, member);
      expect([await sourceOf("Close the month"), await sourceOf("Close the month")]).toEqual([
        "lead",
        "lead",
      ]);
      expect(await app.learning().templates()).toMatchObject([
        { status: "proposed", wordings: [{ text: "Close the month", planned: 2 }] },
      ]);
      await acceptAll(app);
      const again = " close  the\nMONTH.";
      expect(await send(again)).toMatchObject({ source: "cache", output: { text: again } });
      for (const other of ["Close the year", "Close the year", "Do not close the month", "Close the month?"])
        expect(await sourceOf(other), other).toBe("lead");
    },
  );

  it.each([
    ["holds the name", (text) => ({ city: text.split(" ").at(-1) }), 0],
    ["passes the request on", passOn, 1],
  ])("for Paris never serves Siemens, where it %s", async (_, inputOf, kept) => {
    const { app, sourceOf } = await desk(inputOf);
    await sourceOf("Tell me about Paris");
    expect(await app.learning().templates()).toHaveLength(kept);
    await acceptAll(app);
    expect(await sourceOf("Tell me about Siemens")).toBe("lead");
  });

  it("is not kept where the lead also read a file", async () => {
    const { app, send } = await desk(() => ({ payee: "ann" }));
    await send("Who is to be paid?", { files: [{ name: "bill.txt", data: Buffer.from("Pay ann.") }] });
    expect(await app.learning().templates()).toEqual([]);
  });

  it("stays within its tenant and its contracts, and goes when it is reset", async () => {
    const { app, sourceOf, store } = await desk(passOn);
    await sourceOf("Find it");
    await acceptAll(app);
    expect([await sourceOf("Find it"), await sourceOf("Find it", { tenant: "other" })]).toEqual([
      "cache",
      "lead",
    ]);
    expect(await (await desk(passOn, "look", { store, learning: false })).sourceOf("Find it")).toBe("lead");
    expect(await (await desk(passOn, "look", { store, members: [look] })).sourceOf("Find it")).toBe("lead");
    expect(await app.learning().templates()).toMatchObject([{ status: "proposed" }]);
    await app.learning().reset();
    expect(await app.learning().templates()).toEqual([]);
  });

  it("stays when a tool refuses one requester", async () => {
    const owned = tool({
      name: "look",
      effect: "read",
      run: ({ text }, { requester }) =>
        text && requester?.id === "eve" ? refuse("no-orders", "None.") : "Found.",
    });
    const { app, sourceOf } = await desk(passOn, "look", { members: [owned] });
    await sourceOf("Find my orders");
    await acceptAll(app);
    for (const id of ["eve", "ann"])
      expect(await sourceOf("Find my orders", { requester: { id } })).toBe("cache");
  });

  it("is dropped when it fails", async () => {
    const { app, sourceOf } = await desk(passOn);
    await sourceOf("find #w0");
    await acceptAll(app);
    expect(await sourceOf("Find #W0")).toBe("cache");
    expect(await app.learning().templates()).toEqual([]);
  });

  it("is no longer proposed after a bad rating, but stays if a person accepted it", async () => {
    const m = scriptedModel(() => ({
      json: { tasks: [{ task_id: "t1", assignee: "look", input: {} }], returns: "t1" },
    }));
    const server = await startServer({
      models: { m },
      runs: [team({ name: "desk", lead: { model: "m" }, members: [look] })],
    });
    const [ann, learning] = [await server.as("ann", "requester"), server.app.learning({ tenant: "acme" })];
    const first = await ann.run("desk", "One");
    await learning.accept((await learning.templates())[0].id, { by: "bo" });
    for (const { id } of [first, await ann.run("desk", "Two")])
      await ann.post(`/v1/runs/${id}/feedback`, { rating: "bad" });
    expect(await learning.templates()).toMatchObject([{ wordings: [{ text: "One" }] }]);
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
