import * as convoke from "convoke";
import * as testing from "convoke/testing";
import { expect, test } from "vitest";
import { format1With } from "../fixtures/frozen.js";
import { slotsProject } from "../fixtures/slots-project.js";
import { openApp } from "../support/apps.js";

async function upgraded(more = {}) {
  const store = await format1With("templates");
  const app = await openApp({ ...slotsProject(convoke, testing), store, drive: "own", ...more });
  const listed = async () => (await app.learning().templates()).filter(({ team }) => team === "desk");
  return {
    app,
    listed,
    find: async (text: string) => (await listed()).find(({ wordings }) => wordings[0].text.includes(text)),
    async sourceOf(text: string) {
      const run = await app.start("desk", text);
      await run.outcome();
      return (await run.trace()).plans[0].source;
    },
  };
}

test("keeps every template of format 1, and retires those that held or ignored a request's values", async () => {
  const { listed } = await upgraded();
  const all = await listed();
  expect(
    Object.fromEntries(all.map(({ wordings, status }) => [wordings[0].text.toLowerCase(), status])),
  ).toEqual({
    "tell me about ⟨1⟩": "retired",
    "credit ⟨1⟩ to order ⟨2⟩": "retired",
    "find the red kettle": "retired",
    "where is ⟨…⟩?": "retired",
    "close the month": "in-use",
    "show what is late": "proposed",
  });
  expect(all.find(({ status }) => status === "in-use").wordings).toMatchObject([
    { planned: 2, acceptedBy: "ann" },
  ]);
});

test("serves what was accepted, and never what is retired", async () => {
  const { app, find, sourceOf } = await upgraded();
  expect(await sourceOf("Close the month.")).toBe("cache");
  for (const text of [
    "Tell me about Siemens",
    "Credit 50 to order #W20",
    "credit ⟨1⟩ to order ⟨2⟩",
    "Show what is late",
  ])
    expect(await sourceOf(text), text).toBe("lead");
  await app.learning().accept((await find("late")).id, { by: "bo" });
  expect(await sourceOf("Show what is late")).toBe("cache");
  await expect(app.learning().accept((await find("kettle")).id, { by: "bo" })).rejects.toThrow(/retired/);
});

test("exports a retired template with its slots as the flow's input", async () => {
  const { app, find } = await upgraded();
  const template = await find("credit");
  expect(template).toMatchObject({ reused: 1, wordings: [{ planned: 2, acceptedBy: "ann" }] });
  expect(await app.learning().export(template.id)).toMatchObject({
    input: {
      properties: { slot1: { type: "number", description: "It was planned for 20 to 80." } },
      required: ["slot1", "slot2", "text3", "request"],
    },
    steps: [
      {
        run: "pay",
        input: {
          amount: "$input.slot1",
          order: "$input.slot2",
          note: "$input.text3",
          asked: "$input.request",
        },
      },
    ],
  });
});

test("keeps retired templates when the team changes", async () => {
  const look = convoke.tool({ name: "look", effect: "read", run: () => null });
  const { listed, sourceOf } = await upgraded({
    runs: [convoke.team({ name: "desk", lead: { model: "lead" }, members: [look] })],
  });
  await sourceOf("Anything");
  expect((await listed()).map(({ status }) => status).sort()).toEqual([
    "proposed",
    ...Array(4).fill("retired"),
  ]);
});
