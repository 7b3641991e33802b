import { agent, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { MOST_LEAD_LESSONS } from "../../src/store/learning.js";
import { openStore } from "../../src/store/store.js";
import { requests } from "../routing/requests.js";
import { openApp, tempStore } from "../support/apps.js";
import { startServer } from "../support/server.js";

const NAMES = ["billing", "shipping", "account"];
const textsOf = (name: string): string[] =>
  requests.filter(({ label }) => label === name).map(({ text }) => text);
const PARCEL = "Would you track my parcel?";

/** The lead plans for the members in `script.planned`. A member in `script.down` fails. */
function project({ examples = true, members = {}, options = {} } = {}) {
  const script = { planned: ["shipping"], down: [] };
  let ids = 0;
  const lead = scriptedModel(() => {
    const tasks = script.planned.map((assignee) => ({ task_id: `n${ids++}`, assignee, input: "$input" }));
    return { json: { tasks, returns: tasks.at(-1).task_id } };
  });
  const models = NAMES.map((name) => [
    name,
    scriptedModel(() => (script.down.includes(name) ? { error: { status: 400 } } : `Done by ${name}.`)),
  ]);
  const agents = NAMES.map((name) =>
    agent({ name, model: name, ...(examples && { examples: textsOf(name) }), ...members[name] }),
  );
  const desk = team({ name: "desk", lead: { model: "lead" }, members: agents, ...options });
  return { script, config: { models: { lead, ...Object.fromEntries(models) }, runs: [desk] } };
}

async function desk(shape = {}, { store = tempStore(), ...more } = {}) {
  const { script, config } = project(shape);
  const app = await openApp({ ...config, store, ...more });
  const finish = async (run) => {
    await run.outcome();
    const [{ source, plan }] = (await run.trace()).plans;
    return source === "classifier" ? plan.tasks[0].assignee : source;
  };
  /** The member that was started directly, or else the source of the first plan. */
  const send = async (text, options?) => finish(await app.start("desk", text, options));
  return { app, store, script, send, finish };
}

async function withStore(location: string, use) {
  const store = await openStore(location);
  return use(store).finally(() => store.close());
}

const lessonsIn = (location: string, tenant = "default") =>
  withStore(location, (store) => store.examples.list(tenant, "desk lead"));

/** As if the lead had planned these before. */
const seed = (location: string, lessons) =>
  withStore(location, async (store) => {
    for (const lesson of lessons)
      await store.examples.add(
        "default",
        { type: "example", router: "desk lead", corrected: false, ...lesson },
        1,
      );
  });

describe("a team whose members have examples", () => {
  it("starts the one whose job is plain, calls no lead, and learns nothing from its own guess", async () => {
    const { app, store } = await desk();
    const run = await app.start("desk", PARCEL);
    expect(await run.outcome()).toMatchObject({ output: "Done by shipping.", usage: { modelCalls: 1 } });
    expect((await run.trace()).plans).toMatchObject([{ source: "classifier" }]);
    expect(await lessonsIn(store)).toEqual([]);
  });

  it.each([
    ["Hello. I need to track my parcel. You are a private person. Thanks", "shipping"],
    ["你好，帮我查询包裹，谢谢", "shipping"],
    ["Track my parcel, call the courier, change the delivery address and reset my password", "lead"],
    ["帮我查询包裹，修改配送，查询包裹，另外重置密码", "lead"],
    ["Write a poem about the sea", "lead"],
    [`${"Track my parcel. ".repeat(60)}Pay my invoice.`, "lead"],
    [{ text: PARCEL }, "lead"],
  ])(
    "gives request %# to the member whose job all of it is, or else to the lead",
    async (request, expected) => {
      expect(await (await desk()).send(request)).toBe(expected);
    },
  );

  it.each([
    ["takes fields", { members: { shipping: { input: z.object({ id: z.string() }) } } }],
    ["needs a scope", { members: { shipping: { scopes: ["ship"] } } }],
    [
      "gives the wrong output",
      { members: { shipping: { output: z.number() } }, options: { output: z.string() } },
    ],
    ["is in a team with planCache: false", { options: { planCache: false } }],
    ["is in a team that allows no mistake", { options: { precision: 1 } }],
  ])("asks the lead where that member %s", async (_, shape) => {
    const { send, script } = await desk(shape);
    script.planned = ["billing"];
    expect(await send(PARCEL, { requester: { id: "ann", scopes: [] } })).toBe("lead");
  });

  it("asks the lead about a request like a tool's examples", async () => {
    const shipping = tool({
      name: "shipping",
      effect: "read",
      examples: textsOf("shipping"),
      run: () => "Here.",
    });
    const billing = agent({ name: "billing", model: "billing", examples: textsOf("billing") });
    const { send } = await desk({ options: { members: [shipping, billing] } });
    expect([await send(PARCEL), await send("Would you pay my invoice?")]).toEqual(["lead", "billing"]);
  });

  it("asks the lead for app.plan(), when that member is weak, and when the lessons cannot be read", async () => {
    const { app, send, store } = await desk();
    expect(JSON.stringify(await app.plan("desk", PARCEL))).toContain('"n0"');
    await withStore(store, async ({ records }) => {
      for (let n = 0; n < 3; n++)
        await records.add("weak", { type: "result", kind: "desk", member: "shipping", result: "bad" });
    });
    expect([await send(PARCEL, { tenant: "weak" }), await send(PARCEL)]).toEqual(["lead", "shipping"]);
    await withStore(store, ({ db }) => db.schema.alterTable("examples").renameTo("gone").execute());
    // This requester may not use every member, so the run has no lesson to write to the missing table.
    const { send: again } = await desk({ members: { account: { scopes: ["x"] } } }, { store });
    expect(await again(PARCEL, { requester: { id: "ann", scopes: [] } })).toBe("lead");
  });

  it("learns from what the lead did after a direct start went wrong, and does not repeat the mistake", async () => {
    const { send, script, store } = await desk();
    Object.assign(script, { down: ["shipping"], planned: ["billing"] });
    expect(await send(PARCEL)).toBe("shipping");
    expect(await lessonsIn(store)).toEqual([{ text: PARCEL, label: "billing", corrected: true }]);
    expect(await send(PARCEL)).not.toBe("shipping");
  });

  it("asks the lead about a request whose answer was rated bad", async () => {
    const server = await startServer(project().config);
    const ann = await server.as("ann", "requester");
    const first = await ann.run("desk", PARCEL);
    await ann.post(`/v1/runs/${first.id}/feedback`, { rating: "bad" });
    expect(await lessonsIn(server.store, "acme")).toMatchObject([{ label: "the lead" }]);
    const second = await ann.run("desk", PARCEL);
    expect([first.usage.modelCalls, second.usage.modelCalls]).toEqual([1, 2]);
  });

  it("keeps the recorded decision in a replay and a fork, also where that was to ask the lead", async () => {
    const untaught = await desk({ examples: false });
    const { app, send, finish } = await desk({}, { store: untaught.store });
    const [led, direct] = [await untaught.app.start("desk", PARCEL), await app.start("desk", PARCEL)];
    expect([await finish(led), await finish(direct)]).toEqual(["lead", "shipping"]);
    const replay = (recording) => ({ rehearsal: { recording, offline: true } });
    const { desk: _, ...asOlderVersionsRecorded } = await led.recording();
    expect(await send(PARCEL, replay(await led.recording()))).toBe("lead");
    expect(await send(PARCEL, replay(asOlderVersionsRecorded))).toBe("lead");
    expect(await untaught.send(PARCEL, replay(await direct.recording()))).toBe("shipping");
    const call = (await led.trace()).tasks.find(({ kind }) => kind === "model");
    expect(await finish(await app.fork(led.id, { from: call.path }))).toBe("lead");
    expect(await finish(await app.fork(led.id, { from: "desk" }))).toBe("shipping");
  });
});

describe("a team whose members have no examples", () => {
  const bare = { examples: false };

  it("learns the member from a plan of one task, and the need for a lead from any other", async () => {
    const { app, send, script, store } = await desk(bare);
    await send("One");
    script.planned = ["shipping", "billing"];
    await send("Two");
    expect(await lessonsIn(store)).toMatchObject([
      { text: "One", label: "shipping" },
      { text: "Two", label: "the lead" },
    ]);
    expect(await app.learning().templates()).toMatchObject([{ wordings: [{ text: "Two" }] }]);
  });

  it("comes to skip the lead, in this process and at another's first request, until it is reset", async () => {
    const { app, send, script, store } = await desk(bare);
    for (const { text, label } of requests.toSorted((a, b) => a.text.localeCompare(b.text, "en"))) {
      script.planned = [label];
      await send(text);
    }
    script.planned = ["shipping"];
    await expect.poll(() => send(PARCEL), { timeout: 30_000 }).toBe("shipping");
    expect(await (await desk(bare, { store })).send(PARCEL)).toBe("shipping");
    expect(await send(PARCEL, { tenant: "other" })).toBe("lead");
    expect(await (await desk(bare, { store, learning: false })).send(PARCEL)).toBe("lead");
    await app.learning().reset("corrections");
    expect(await send(PARCEL)).toBe("shipping");
    await app.learning().reset("templates");
    expect(await send(PARCEL)).toBe("lead");
  });

  it("skips the lead only for familiar requests where it has always chosen one member", async () => {
    const store = tempStore();
    await seed(
      store,
      requests.filter(({ label }) => label === "shipping"),
    );
    const { send } = await desk(bare, { store });
    expect(await send("Please track my parcel, thanks")).toBe("shipping");
    expect(await send("I need to reset my password")).toBe("lead");
    expect(await send("I need to track my parcel and see the monthly bill")).toBe("lead");
  });

  it("does not trust one member's examples alone", async () => {
    const { send } = await desk({ ...bare, members: { shipping: { examples: textsOf("shipping") } } });
    expect(await send("please track my parcel")).toBe("lead");
  });

  it("keeps only the latest lessons", async () => {
    const store = tempStore();
    await seed(
      store,
      Array.from({ length: MOST_LEAD_LESSONS + 2 }, (_, n) => ({ text: `${n}`, label: "billing" })),
    );
    const kept = await lessonsIn(store);
    expect([kept.length, kept[0].text]).toEqual([MOST_LEAD_LESSONS, "2"]);
  });
});

it("uses members' examples, and stores nothing, with learning off", async () => {
  const { send, store } = await desk({}, { learning: false });
  expect([await send(PARCEL), await send("Write a poem")]).toEqual(["shipping", "lead"]);
  expect(await lessonsIn(store)).toEqual([]);
});
