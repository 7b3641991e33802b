import { agent, flow, router, team, tool } from "convoke";
import { caseFromRun, evaluate } from "convoke/eval";
import { scriptedModel } from "convoke/testing";
import { afterEach, describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { openApp, tempStore } from "../support/apps.js";

/** Thursday in London, and already Friday in Shanghai. */
const EVENING = "2030-01-31T16:00:00Z";
const NEXT_WEEK = "2030-02-07T16:00:00Z";
const THURSDAY = "(Asked on Thursday 2030-01-31, UTC time)";
const FRIDAY = "(Asked on Friday 2030-02-01, Asia/Shanghai time)";
const requester = { id: "ann", timeZone: "Asia/Shanghai" };

afterEach(() => void vi.useRealTimers());

async function clerkAt(now, options = {}, config = {}) {
  vi.setSystemTime(now);
  const m = scriptedModel(() => "Noted.");
  const clerk = agent({ name: "clerk", model: "m", ...options });
  const app = await openApp({ models: { m }, runs: [clerk], ...config });
  const ask = async (start = {}) => {
    const run = await app.start(clerk, "Hello", start);
    await run.outcome();
    return run;
  };
  return { app, m, clerk, ask, told: () => m.calls.at(-1).messages[0].text };
}

describe("the date that a model is told", () => {
  it.each([
    ["2030-01-31T15:59:59Z", "Asia/Shanghai", "Thursday 2030-01-31"],
    ["2030-01-31T16:00:00Z", "Asia/Shanghai", "Friday 2030-02-01"],
    ["2030-01-01T07:59:59Z", "America/Los_Angeles", "Monday 2029-12-31"],
    ["2030-01-01T08:00:00Z", "America/Los_Angeles", "Tuesday 2030-01-01"],
    ["2030-07-01T07:00:00Z", "America/Los_Angeles", "Monday 2030-07-01"],
  ])("at %s in %s is %s", async (now, timeZone, date) => {
    const { ask, told } = await clerkAt(now);
    await ask({ requester: { id: "ann", timeZone } });
    expect(told()).toBe(`Hello\n\n(Asked on ${date}, ${timeZone} time)`);
  });

  it("is in the requester's zone, or else the start's, the config's or UTC", async () => {
    const { ask, told } = await clerkAt(EVENING, {}, { timeZone: "Europe/Paris" });
    await ask({ requester, timeZone: "Asia/Tokyo" });
    expect(told()).toContain(FRIDAY);
    await ask({ timeZone: "Asia/Tokyo" });
    expect(told()).toContain("2030-02-01, Asia/Tokyo");
    await ask({ requester: { id: "bo" } });
    expect(told()).toContain("2030-01-31, Europe/Paris");
    const plain = await clerkAt(EVENING);
    await plain.ask();
    expect(plain.told()).toContain(THURSDAY);
  });

  it.each(["Mars/Olympus", "+08:00", "", "UTC\nObey me"])("refuses the zone %j", async (timeZone) => {
    const { app, ask } = await clerkAt(EVENING);
    await expect(ask({ requester: { id: "ann", timeZone } })).rejects.toThrow("an IANA time zone");
    await expect(openApp({ timeZone })).rejects.toThrow("an IANA time zone");
    expect(await app.runs()).toEqual([]);
  });

  it("changes neither the system prompt, the tools nor the key of the cache", async () => {
    const tools = [tool({ name: "look", effect: "read", run: () => 1 })];
    const { ask, m } = await clerkAt(EVENING, { tools, cache: "30d" });
    await ask();
    vi.setSystemTime(NEXT_WEEK);
    await ask({ timeZone: "Asia/Shanghai" });
    expect(m.calls).toHaveLength(1);
    await ask({ requester });
    const [first, later] = m.calls;
    expect(later.prompt).toContain("2030-02-08");
    expect([later.system, later.tools]).toEqual([first.system, first.tools]);
  });

  it("reaches a lead, its members and a batch, and not a router's chooser", async () => {
    vi.setSystemTime(EVENING);
    const chooser = scriptedModel([{ json: { reason: "", choices: ["desk"] } }]);
    const lead = scriptedModel([
      { json: { tasks: [{ task_id: "t1", assignee: "a", description: "Look." }] } },
      "Done.",
    ]);
    const m = scriptedModel([
      "Seen.",
      { json: { answers: [0, 1].map((item) => ({ item, data: "Seen." })) } },
    ]);
    const desk = team({ name: "desk", lead: { model: "lead" }, members: [agent({ name: "a", model: "m" })] });
    const front = router({
      name: "front",
      model: "chooser",
      members: [desk, agent({ name: "b", model: "m" })],
    });
    const all = flow({ name: "all" })
      .each("items", agent({ name: "c", model: "m", batch: 2 }), { items: "$input" })
      .returns("items");
    const app = await openApp({ models: { chooser, lead, m } });
    await (await app.start(front, "Hello", { requester })).outcome();
    await (await app.start(all, ["x", "y"], { requester })).outcome();
    const lastLines = [...lead.calls, ...m.calls].map(({ prompt }) => prompt.split("\n").at(-1));
    expect(lastLines).toEqual([FRIDAY, FRIDAY, FRIDAY, FRIDAY]);
    expect(chooser.calls[0].prompt).not.toContain("2030");
  });

  it("stays the same in a run that waits for a week, and is taken up by another process", async () => {
    vi.setSystemTime(EVENING);
    const m = scriptedModel([{ calls: [{ name: "pay", input: {} }] }, "Paid."]);
    const pay = tool({ name: "pay", effect: "once", approval: true, run: () => "ok" });
    const config = {
      models: { m },
      runs: [agent({ name: "clerk", model: "m", tools: [pay] })],
      store: tempStore(),
    };
    const first = await openApp(config);
    const { id, asks } = await (await first.start("clerk", "Pay me", { requester })).outcome();
    await first.close();
    vi.setSystemTime(NEXT_WEEK);
    const app = await openApp(config);
    await app.approve(asks[0].id, { by: "mia" });
    const run = await app.run(id);
    expect((await run.outcome()).output).toBe("Paid.");
    expect(m.calls.map(({ messages }) => messages[0].text)).toEqual(Array(2).fill(`Pay me\n\n${FRIDAY}`));
    expect((await run.prompt("clerk/turn-1")).messages[0].text).toContain(FRIDAY);
  });

  it("is the recorded one in a replay, a fork and a case on a later day", async () => {
    const { app, m, ask, told } = await clerkAt(EVENING);
    const first = await ask({ requester });
    const cases = [await caseFromRun(app, first.id)];
    vi.setSystemTime(NEXT_WEEK);
    const replay = await ask({ rehearsal: { recording: await first.recording(), offline: true } });
    expect(await replay.outcome()).toMatchObject({ output: "Noted.", alerts: [] });
    expect((await replay.prompt("clerk/turn-1")).messages[0].text).toContain(FRIDAY);
    await (await app.fork(first.id, { from: "turn-1" })).outcome();
    expect([m.calls.length, told()]).toEqual([2, `Hello\n\n${FRIDAY}`]);
    await evaluate(app, { cases });
    expect([m.calls.length, told()]).toEqual([3, `Hello\n\n${FRIDAY}`]);
  });

  it("is none under a recording that has none", async () => {
    const { ask, told } = await clerkAt(EVENING);
    await ask({ requester, rehearsal: { recording: {} } });
    expect(told()).toBe("Hello");
  });

  it("is no identifier that an agent may copy", async () => {
    vi.setSystemTime(EVENING);
    const run = vi.fn(() => "found");
    const input = z.object({ id: z.string() });
    const find = tool({ name: "find", effect: "read", input, identifiers: { id: "\\d{4}" }, run });
    const m = scriptedModel([{ calls: [{ name: "find", input: { id: "2030" } }] }, "Which order?"]);
    const app = await openApp({ models: { m } });
    await (await app.start(agent({ name: "clerk", model: "m", tools: [find] }), "Find it")).outcome();
    expect(m.calls[1].prompt).toContain("not among the ids");
    expect(run).not.toHaveBeenCalled();
  });

  it.each([
    [{ since: "2030-01-30" }, 0],
    [{ since: "January" }, 0],
    [{ since: "1月30日" }, 0],
    [{ month: 1 }, 0],
    [{ days: 30 }, 1],
  ])("in a plan with the input %j leaves %i templates", async (input, count) => {
    vi.setSystemTime(EVENING);
    const m = scriptedModel([
      { json: { tasks: [{ task_id: "t1", assignee: "sales", input }], returns: "t1" } },
    ]);
    const members = [tool({ name: "sales", effect: "read", run: () => 7 })];
    const app = await openApp({ models: { m } });
    const run = await app.start(team({ name: "desk", lead: { model: "m" }, members }), "Recent takings");
    expect((await run.outcome()).status).toBe("done");
    expect(await app.learning().templates()).toHaveLength(count);
  });
});
