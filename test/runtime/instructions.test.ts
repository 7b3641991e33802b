import { agent, flow, router, team, tool } from "convoke";
import { caseFromRun } from "convoke/eval";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it, vi } from "vitest";
import { requests } from "../routing/requests.js";
import { openApp } from "../support/apps.js";

const firstLine = ({ system }) => system.split("\n")[0];
const byShop = ({ context }) => `You work for ${context.shop}.`;
const byPerson = ({ requester }) => `You serve ${requester.id}.`;
const north = { context: { shop: "north" } };
const south = { context: { shop: "south" } };

/** Its model answers with its instructions. */
async function appOf(runnable, models = {}) {
  const m = scriptedModel(firstLine);
  const app = await openApp({ models: { m, ...models }, runs: [runnable] });
  const start = (options = {}, input = "Hello") => app.start(runnable, input, options);
  const answer = async (options?, input?) => (await (await start(options, input)).outcome()).output;
  return { app, m, start, answer };
}

const clerk = (options = {}) => agent({ name: "clerk", model: "m", instructions: byShop, ...options });

describe("a run's context", () => {
  it("reaches guards and tools, each as a copy, and is empty by default", async () => {
    const seen = [];
    const spoil = (_, { context }) => {
      seen.push({ ...context });
      context.shop = "spoiled";
    };
    const { answer } = await appOf(
      tool({ name: "look", effect: "read", guards: { input: spoil, output: spoil }, run: spoil }),
    );
    await answer(north);
    await answer();
    expect(seen).toEqual([...Array(3).fill(north.context), {}, {}, {}]);
  });

  it("is shown to no model", async () => {
    const { m, answer } = await appOf(clerk({ instructions: "Help." }));
    await answer(north);
    expect(m.calls[0].prompt).not.toContain("north");
  });

  it("is part of a start's identity", async () => {
    const { start } = await appOf(clerk());
    await start({ id: "r", context: { shop: "north", tier: 1 } });
    expect((await start({ id: "r", context: { tier: 1, shop: "north" }, timeZone: "Asia/Tokyo" })).id).toBe(
      "r",
    );
    for (const other of [south, {}])
      await expect(start({ id: "r", ...other })).rejects.toMatchObject({ code: "conflict" });
  });

  it.each([
    [{ text: "店".repeat(6000) }, "over the limit of 16 KB"],
    [{ seen: new Map() }, "which JSON cannot carry"],
    [new Date(0), "must be a JSON object"],
    [["north"], 'a list for "context"'],
  ])("is refused unless it is a small JSON object (%#)", async (context, message) => {
    const { app, start } = await appOf(clerk());
    await expect(start({ context })).rejects.toThrow(message);
    expect(await app.runs()).toEqual([]);
  });

  it("can come from a schedule, whose zone gives the date", async () => {
    const m = scriptedModel(() => "Done.");
    const often = { run: clerk(), cron: "* * * * * *", timezone: "Asia/Shanghai", ...north };
    await openApp({ models: { m }, schedules: { often } });
    await vi.waitUntil(() => m.calls.length > 0, 30_000);
    expect(m.calls[0].prompt).toMatch(
      /^You work for north.*Follow your instructions.*Asia\/Shanghai time\)$/s,
    );
  });

  it("is kept by a fork, a recording and a case", async () => {
    const { app, start } = await appOf(clerk());
    const run = await start(north);
    await run.outcome();
    expect((await (await app.fork(run.id, { from: "clerk" })).outcome()).output).toBe("You work for north.");
    const rehearsal = { recording: await run.recording(), offline: true };
    expect((await (await start({ rehearsal })).outcome()).alerts).toEqual([]);
    expect((await (await start({ rehearsal, ...south })).outcome()).alerts).toMatchObject([
      { code: "diverged" },
    ]);
    expect(await caseFromRun(app, run.id)).toMatchObject(north);
  });
});

describe("instructions that a function writes", () => {
  it("are those of a chooser, a lead and an agent", async () => {
    const chooser = scriptedModel([{ json: { reason: "", choices: ["desk"] } }]);
    const lead = scriptedModel([
      { json: { tasks: [{ task_id: "t1", assignee: "clerk", description: "Look." }] } },
      "Done.",
    ]);
    const as =
      (role) =>
      async ({ context, requester, tenant }) =>
        `${role} ${context.shop} ${requester.id} ${tenant}`;
    const members = [clerk({ instructions: as("Agent") })];
    const desk = team({ name: "desk", lead: { model: "lead", instructions: as("Lead") }, members });
    const other = agent({ name: "other", model: "m" });
    const front = router({
      name: "front",
      model: "chooser",
      instructions: as("Chooser"),
      members: [desk, other],
    });
    const { m, answer } = await appOf(front, { chooser, lead });
    expect(await answer({ ...north, requester: { id: "ann" }, tenant: "acme" })).toBe("Done.");
    expect([...chooser.calls, ...lead.calls, ...m.calls].map(firstLine)).toEqual(
      ["Chooser", "Lead", "Lead", "Agent"].map((role) => `${role} north ann acme`),
    );
  });

  it("are written once for a task, and its prompts are rebuilt from the journal", async () => {
    let count = 0;
    const twice = scriptedModel([{ calls: [{ name: "look", input: {} }] }, "Done."]);
    const tools = [tool({ name: "look", effect: "read", run: () => 1 })];
    const { start } = await appOf(clerk({ model: "twice", tools, instructions: () => `Draft ${++count}.` }), {
      twice,
    });
    const run = await start();
    await run.outcome();
    expect([...twice.calls, await run.prompt("clerk/turn-2")].map(firstLine)).toEqual(
      Array(3).fill("Draft 1."),
    );
    expect(count).toBe(1);
  });

  it.each([
    [() => undefined, 'The "instructions" of "clerk" gave undefined, not text.'],
    [() => Promise.reject(new Error("No such shop")), "No such shop"],
  ])("fail the task before any model is called (%#)", async (instructions, message) => {
    const { m, start } = await appOf(clerk({ instructions }));
    expect((await (await start()).outcome()).error).toMatchObject({ code: "code-error", message });
    expect(m.calls).toEqual([]);
  });

  it("have one prompt version for all contexts, and another for another function", async () => {
    const versionOf = async (instructions, options) => {
      const run = await (await appOf(clerk({ instructions }))).start(options);
      await run.outcome();
      return (await run.trace()).tasks.find(({ kind }) => kind === "model").promptVersion;
    };
    const version = await versionOf(byShop, north);
    expect(await versionOf(byShop, south)).toBe(version);
    expect(await versionOf(({ context }) => `Sell for ${context.shop}.`, north)).not.toBe(version);
  });
});

describe("what was made under other instructions", () => {
  const cache = { for: "1h", shared: true };
  const inFlow = (part) => flow({ name: "outer", cache }).step("only", part).returns("only");
  const [ann, bo] = ["ann", "bo"].map((id) => ({ requester: { id } }));

  it.each([
    ["an agent", (instructions) => clerk({ cache, instructions })],
    ["an agent with checks", (instructions) => clerk({ cache, instructions, checks: [() => true] })],
    ["a flow around it", (instructions) => inFlow(clerk({ instructions }))],
  ])("is not served from the shared cache of %s", async (_, make) => {
    const { m, answer } = await appOf(make(byPerson));
    expect([await answer(ann), await answer(bo), await answer(ann)]).toEqual(
      ["ann", "bo", "ann"].map((id) => `You serve ${id}.`),
    );
    expect(m.calls).toHaveLength(2);
    const shops = await appOf(make(byShop));
    expect([await shops.answer(north), await shops.answer(south)]).toEqual([
      "You work for north.",
      "You work for south.",
    ]);
  });

  it("though requesters with the same instructions share an entry", async () => {
    const { m, answer } = await appOf(clerk({ cache }));
    await answer({ ...north, ...ann });
    expect(await answer({ ...north, ...bo })).toBe("You work for north.");
    expect(m.calls).toHaveLength(1);
  });

  it("nor does a tool's cached result cross contexts", async () => {
    const { answer } = await appOf(
      tool({ name: "shop", effect: "read", cache, run: (_, { context }) => context.shop }),
    );
    expect([await answer(north), await answer(south)]).toEqual(["north", "south"]);
  });

  it.each([
    ["text", "Plan.", "classifier", 1],
    ["a function", byShop, "lead", 0],
  ])("a lead whose instructions are %s", async (_, instructions, source, templates) => {
    const tasks = [{ task_id: "t1", assignee: "stock", input: {} }];
    const lead = scriptedModel(() => ({ json: { tasks, returns: "t1" } }));
    const agents = ["billing", "shipping", "account"].map((name) => {
      const examples = requests.filter(({ label }) => label === name).map(({ text }) => text);
      return agent({ name, model: "m", examples });
    });
    const members = [...agents, tool({ name: "stock", effect: "read", run: () => 7 })];
    const { app, start, answer } = await appOf(
      team({ name: "desk", lead: { model: "lead", instructions }, members }),
      { lead },
    );
    const run = await start(north, "Would you track my parcel?");
    await run.outcome();
    expect((await run.trace()).plans[0].source).toBe(source);
    expect(await answer(north, "Zebra quilt inventory")).toBe(7);
    expect(await app.learning().templates()).toHaveLength(templates);
  });
});
