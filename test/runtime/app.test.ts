import { agent, flow, open, team, tool, wait } from "convoke";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { gate, openApp, runOnce, tempStore, untilAborted } from "../support/apps.js";

const echo = tool({ name: "echo", effect: "read", run: (input) => input });

describe("starting", () => {
  it("the same id twice gives the same run, and with another input a conflict", async () => {
    const run = vi.fn((input) => input);
    const app = await openApp({ runs: [tool({ name: "pay", effect: "once", run })] });
    const runs = await Promise.all(
      [
        { a: 1, b: 2 },
        { b: 2, a: 1 },
      ].map((input) => app.start("pay", input, { id: "工单-1" })),
    );
    expect(await runs[1].outcome()).toEqual(await runs[0].outcome());
    expect(run).toHaveBeenCalledTimes(1);
    await expect(app.start("pay", { a: 2 }, { id: "工单-1" })).rejects.toMatchObject({ code: "conflict" });
    expect((await (await app.start("pay", 3, { id: "工单-1", tenant: "other" })).outcome()).output).toBe(3);
  });

  const deep = Array.from({ length: 101 }).reduce((inner) => [inner], 0);
  it.each([
    ["breaks the schema", { n: "x" }, "bad-input", /n: expected number/],
    ["is over 10 MB", { n: 1, text: "字".repeat(4_000_000) }, "too-large", /10 MB/],
    ["is nested too deep", { n: 1, deep }, "too-large", /100 levels/],
    ["holds NaN", { n: Number.NaN }, "bad-input", /NaN at n/],
  ])("stores nothing if the input %s", async (_, input, code, message) => {
    const strict = tool({ name: "strict", effect: "read", input: z.object({ n: z.number() }), run: () => 1 });
    const app = await openApp();
    await expect(app.start(strict, input)).rejects.toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
    expect(await app.runs()).toEqual([]);
  });

  it("names the near miss, the missing model and the unknown option", async () => {
    const app = await openApp({ runs: [echo, agent({ name: "a", model: "smart" })] });
    await expect(app.start("ecko")).rejects.toThrow('Did you mean "echo"?');
    await expect(app.start("a")).rejects.toThrow(/agent "a".*smart/);
    await expect(app.start(echo, 1, { limit: {} })).rejects.toThrow('Did you mean "limits"?');
  });

  it("row 5: refuses two things of one name, naming both", async () => {
    const desk = team({ name: "desk", lead: { model: "m" }, members: [agent({ name: "echo", model: "m" })] });
    await expect(open({ runs: [echo, desk], store: ":memory:" })).rejects.toThrow(
      'Two things are named "echo": the tool in "runs", and the agent in team "desk".',
    );
  });
});

it("lists runs newest first, in pages", async () => {
  const app = await openApp({ runs: [echo] });
  for (const id of ["a", "b", "c"]) await (await app.start(echo, id, { id })).outcome();
  expect((await app.runs({ limit: 2 })).map(({ id }) => id)).toEqual(["c", "b"]);
  expect(await app.runs({ after: "b" })).toMatchObject([{ id: "a", status: "done", request: "a" }]);
});

describe("closing", () => {
  it("lets calls in flight land, starts no more, and leaves the run for the next process", async () => {
    const held = gate<string>();
    const [first, second] = [vi.fn(() => held.passed), vi.fn((input) => input)];
    const steps = flow({ name: "steps" })
      .step("a", tool({ name: "a", effect: "once", run: first }))
      .step("b", tool({ name: "b", effect: "once", run: second }), { needs: ["a"] })
      .returns("b");
    const config = { runs: [steps], store: tempStore() };
    const app = await openApp(config);
    const run = await app.start(steps);
    const waiting = expect(run.outcome()).rejects.toMatchObject({ code: "closed" });
    const closed = app.close();
    setTimeout(held.open, 20, "paid");
    await Promise.all([closed, waiting]);
    expect(second).not.toHaveBeenCalled();
    await openApp(config);
    await vi.waitFor(() => expect(second).toHaveBeenCalledWith("paid", expect.anything()));
    expect(first).toHaveBeenCalledTimes(1);
  });

  it("refuses a grace that is no duration, and stays open", async () => {
    const app = await openApp({ runs: [echo], store: tempStore() });
    await expect(app.close({ grace: "soon" })).rejects.toThrow(/grace.*duration/);
    expect(await app.runs()).toEqual([]);
    await app.close({ grace: 0 });
    await expect(app.runs()).rejects.toMatchObject({ code: "closed" });
  });

  it("gives up on a call after its grace, which leaves a once call in doubt", async () => {
    const config = {
      runs: [tool({ name: "a", effect: "once", run: (_, c) => untilAborted(c.signal) })],
      store: tempStore(),
    };
    const app = await openApp(config);
    const { id } = await app.start("a");
    await app.close({ grace: 20 });
    expect((await (await (await openApp(config)).run(id)).outcome()).asks).toMatchObject([
      { kind: "outcome-unknown" },
    ]);
  });
});

describe("row 30: after a deploy, a waiting run", () => {
  const go = wait({ name: "go", signal: "go" });
  const payTool = (more = {}) => tool({ name: "pay", effect: "once", run: () => "paid", ...more });
  const version = (pay, first = echo) =>
    flow({ name: "steps" })
      .step("a", first)
      .step("b", go, { needs: ["a"] })
      .step("c", pay, { needs: ["b"], input: {} })
      .returns("c");

  async function deploy(next, previous = version(payTool())) {
    const store = tempStore();
    const old = await runOnce(previous, null, { store }, { requester: { id: "u1" } });
    await old.app.close();
    const app = await openApp({ runs: [next], store });
    const stranded = await app.stranded();
    const run = await app.run(old.run.id);
    await run.signal("go");
    return { store, stranded, run, outcome: await run.outcome() };
  }

  it("finishes on today's code, though what it has already used is gone", async () => {
    const { outcome, stranded } = await deploy(
      version(payTool({ run: () => "new" }), tool({ name: "other", effect: "read", run: () => 1 })),
    );
    expect([outcome.output, stranded]).toEqual(["new", []]);
  });

  it.each([
    ["is missing", { name: "pay2" }, 'tool "pay" is not defined'],
    ["has another effect", { effect: "idempotent" }, 'had the effect "once"'],
  ])("is blocked, as the check foretold, if a tool %s, until the code is back", async (_, change, reason) => {
    const { outcome, stranded, store, run } = await deploy(version(payTool(change)));
    expect(outcome).toMatchObject({ status: "blocked", error: { message: expect.stringContaining(reason) } });
    expect(stranded).toMatchObject([{ id: run.id, reason: outcome.error.message }]);
    await openApp({ runs: [version(payTool())], store });
    await vi.waitFor(async () => expect((await run.outcome()).output).toBe("paid"), 5000);
  });

  it("is held to the stricter of old and new permissions", async () => {
    const [strict, lax] = [version(payTool({ approval: true })), version(payTool({ approval: false }))];
    expect((await deploy(strict, lax)).outcome.status).toBe("waiting");
    expect((await deploy(lax, strict)).outcome.status).toBe("waiting");
    expect((await deploy(version(payTool({ scopes: ["refunds"] })))).outcome.error?.code).toBe("forbidden");
  });
});
