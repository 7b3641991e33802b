import { agent, flow, team, tool, wait } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { gate, openApp, runOnce, tempStore, untilAborted } from "../support/apps.js";
import { chunk, startModelServer } from "../support/model-server.js";

const Payment = z.object({ cents: z.number() });
const payThat = (run, more = {}) => tool({ name: "pay", effect: "once", input: Payment, run, ...more });
const paying = (cents) => ({ name: "pay", input: { cents } });
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

describe("approval of a once tool that says nothing", () => {
  const tasks = [{ task_id: "t1", assignee: "pay", input: { cents: 5 } }];
  const pay = payThat(() => "paid");
  const desk = team({ name: "desk", lead: { model: "m" }, members: [pay] });

  it.each([
    [
      "is needed when an agent calls it",
      agent({ name: "a", model: "m", tools: [pay] }),
      [{ calls: [paying(5)] }],
      {},
      "waiting",
    ],
    ["is needed in a lead's plan", desk, [{ json: { tasks } }], {}, "waiting"],
    ["is not needed in the caller's plan", desk, [], { plan: { tasks, returns: "t1" } }, "done"],
    ["is not needed in a flow", flow({ name: "f" }).step("a", pay).returns("a"), [], {}, "done"],
  ])("%s", async (_, runnable, steps, start, status) => {
    const { outcome } = await runOnce(runnable, { cents: 5 }, { models: { m: scriptedModel(steps) } }, start);
    expect(outcome.status).toBe(status);
  });
});

describe("an approval", () => {
  it("carries its addressee and arguments, and is decided by a process with no code", async () => {
    const store = tempStore();
    const pay = payThat(({ cents }) => cents, {
      approval: ({ cents }) => cents > 100 && { to: "lead", within: "48h" },
    });
    const { app, run } = await runOnce(pay, { cents: 500 }, { store });
    const inbox = await openApp({ store, drive: "none" });
    const [ask] = await inbox.asks({ to: "lead" });
    expect(ask).toMatchObject({ kind: "approval", subject: "pay", input: { cents: 500 }, run: run.id });
    expect(Date.parse(ask.expiresAt) - Date.parse(ask.openedAt)).toBeCloseTo(48 * 3_600_000, -3);
    expect((await (await inbox.approve(ask.id, { by: "on-duty" })).outcome()).output).toBe(500);
    expect((await run.trace()).tasks[0].decisions).toMatchObject([{ verdict: "approved", by: "on-duty" }]);
    expect((await (await app.start(pay, { cents: 5 })).outcome()).status).toBe("done");
  });

  it("row 7: binds to its arguments: an edit is checked, runs, and makes a stale approval fail", async () => {
    const run = vi.fn(({ cents }) => cents);
    const { app, outcome } = await runOnce(payThat(run, { approval: true }), { cents: 500 });
    const [{ id }] = outcome.asks;
    await expect(app.approve(id, { by: "p", input: { cents: "many" } })).rejects.toMatchObject({
      code: "bad-input",
    });
    const edited = await app.approve(id, { by: "p", input: { cents: 300 } });
    await expect(app.approve(id, { by: "q" })).rejects.toThrow("already approved by p");
    expect([(await edited.outcome()).output, run.mock.calls.length]).toEqual([300, 1]);
  });

  it("row 2: holds up only its own call, of three in one turn", async () => {
    const read = vi.fn(() => "seen");
    const pay = vi.fn(() => "paid");
    const tools = [payThat(pay), tool({ name: "read", effect: "read", run: read })];
    const model = scriptedModel([
      { calls: [{ name: "read", input: { n: 1 } }, paying(5), { name: "read", input: { n: 2 } }] },
      "Done.",
    ]);
    const { app, outcome } = await runOnce(agent({ name: "a", model: "m", tools }), "Go.", {
      models: { m: model },
    });
    expect([read.mock.calls.length, pay.mock.calls.length]).toEqual([2, 0]);
    await (await app.approve(outcome.asks[0].id, { by: "p" })).outcome();
    expect([read.mock.calls.length, pay.mock.calls.length]).toEqual([2, 1]);
    model.assertDone();
  });

  it("row 9: reaches its own call when several are answered out of order", async () => {
    const steps = flow({ name: "steps" })
      .each(
        "all",
        payThat(({ cents }) => cents, { approval: true }),
        { items: "$input", optional: true },
      )
      .returns("all");
    const { app, run, outcome } = await runOnce(
      steps,
      [1, 2, 3].map((cents) => ({ cents })),
    );
    const [a, b, c] = outcome.asks;
    await app.approve(c.id, { by: "p", input: { cents: 30 } });
    await app.reject(a.id, { by: "p", reason: "No." });
    await app.approve(b.id, { by: "p" });
    expect((await run.outcome()).output).toEqual([null, 2, 30]);
  });

  it("row 10: shows at the top from three teams deep, and resumes that call only", async () => {
    const model = scriptedModel(({ system }) => {
      const assignee = /Members:\n- (\w+)/.exec(system)[1];
      return { json: { tasks: [{ task_id: "t1", assignee, input: { cents: 5 } }], returns: "t1" } };
    });
    const top = ["c", "b", "a"].reduce(
      (member, name) => team({ name, lead: { model: "m" }, members: [member] }),
      payThat(() => "paid"),
    );
    const { app, outcome } = await runOnce(top, "Go.", { models: { m: model } });
    expect(outcome.asks).toMatchObject([{ path: "a/plan-1/t1/plan-1/t1/plan-1/t1" }]);
    expect((await (await app.approve(outcome.asks[0].id, { by: "p" })).outcome()).output).toBe("paid");
    expect(model.calls).toHaveLength(3);
  });

  it("row 11: once rejected, is not asked for again, and the model is told the reason", async () => {
    const run = vi.fn();
    const model = scriptedModel([{ calls: [paying(5)] }, { calls: [paying(5)] }, "I may not."]);
    const { app, outcome } = await runOnce(agent({ name: "a", model: "m", tools: [payThat(run)] }), "Go.", {
      models: { m: model },
    });
    const rejected = await app.reject(outcome.asks[0].id, { by: "p", reason: "Out of policy." });
    expect((await rejected.outcome()).output).toBe("I may not.");
    expect(model.calls[2].messages.at(-1).text).toContain("Out of policy.");
    expect(run).not.toHaveBeenCalled();
  });

  it("escalates when its time is up, and then expires without approving", async () => {
    const run = vi.fn();
    const approval = { to: "lead", within: 600, escalateTo: "boss" };
    const started = await runOnce(payThat(run, { approval }), { cents: 5 });
    await vi.waitFor(async () => expect(await started.app.asks({ to: "boss" })).toHaveLength(1), 5000);
    await vi.waitFor(async () => expect((await started.run.outcome()).error?.code).toBe("expired"), 5000);
    expect(run).not.toHaveBeenCalled();
  });

  it("cannot be given after its expiry, though no process saw that pass", async () => {
    const store = tempStore();
    const { app, outcome } = await runOnce(
      payThat(vi.fn(), { approval: { within: 300 } }),
      { cents: 5 },
      { store },
    );
    await app.close();
    await pause(320);
    const later = await openApp({ store, drive: "none" });
    await expect(later.approve(outcome.asks[0].id, { by: "p" })).rejects.toThrow("expired");
  });

  it("belongs to its tenant", async () => {
    const { app, outcome } = await runOnce(
      payThat(vi.fn(), { approval: true }),
      { cents: 5 },
      {},
      { tenant: "a" },
    );
    expect(await app.asks()).toEqual([]);
    await expect(app.approve(outcome.asks[0].id, { by: "p", tenant: "b" })).rejects.toMatchObject({
      code: "not-found",
    });
  });
});

describe("a wait", () => {
  const back = wait({ name: "back", signal: "parcel-back", output: z.object({ intact: z.boolean() }) });

  it("parks the run until its signal, whose name and value are checked", async () => {
    const { run, outcome } = await runOnce(back);
    expect(outcome).toMatchObject({ status: "waiting", waits: [{ signal: "parcel-back" }] });
    await expect(run.signal("parcel-bak")).rejects.toThrow('Did you mean "parcel-back"?');
    await expect(run.signal("parcel-back", {})).rejects.toThrow("intact");
    await run.signal("parcel-back", { intact: true });
    expect((await run.outcome()).output).toEqual({ intact: true });
  });

  it("keeps signals that come early, each for its own key", async () => {
    const first = gate();
    const steps = flow({ name: "steps" })
      .step("first", tool({ name: "first", effect: "read", run: () => first.passed }))
      .each("parcels", back, { needs: ["first"], items: () => [{ key: "A" }, { key: "B" }] })
      .returns("parcels");
    const run = await (await openApp()).start(steps);
    await run.signal("parcel-back:B", { intact: false });
    await run.signal("parcel-back:A", { intact: true });
    first.open();
    expect((await run.outcome()).output).toEqual([{ intact: true }, { intact: false }]);
  });

  it("expires", async () => {
    const { run } = await runOnce(wait({ name: "w", signal: "s", within: 50 }));
    await vi.waitFor(async () => expect((await run.outcome()).error?.code).toBe("expired"), 5000);
  });

  it("sits out a short pause, and parks for a long one", async () => {
    expect((await runOnce(wait({ name: "w", for: 30 }))).outcome.status).toBe("done");
    const { outcome } = await runOnce(wait({ name: "w" }), { until: "2099-01-01T08:00:00+08:00" });
    expect(outcome.waits).toEqual([{ path: "w", until: "2099-01-01T00:00:00.000Z" }]);
    expect((await runOnce(wait({ name: "w" }), { until: "2099-01-01 08:00" })).outcome.error?.code).toBe(
      "bad-input",
    );
  });
});

describe("row 14: cancelling", () => {
  it.each(["this", "another"])(
    "from %s app aborts every call, starts none and closes asks",
    async (which) => {
      const signals = [];
      const after = vi.fn();
      const model = scriptedModel([{ text: "Never.", delayMs: 60_000 }]);
      const hang = tool({
        name: "hang",
        effect: "read",
        run: (_, { signal }) => signals.push(signal) && untilAborted(signal),
      });
      const steps = flow({ name: "steps" })
        .step("a", hang)
        .step("b", agent({ name: "talker", model: "m" }))
        .step("c", payThat(after, { approval: true }), { input: { cents: 5 } })
        .step("d", tool({ name: "after", effect: "read", run: after }), { needs: ["a"] })
        .returns("d");
      const store = tempStore();
      const app = await openApp({ store, models: { m: model } });
      const run = await app.start(steps, "Go.");
      await vi.waitFor(() => expect(model.calls).toHaveLength(1), 5000);
      await (which === "this" ? run : await (await openApp({ store })).run(run.id)).cancel({ by: "p" });
      expect(await run.outcome()).toMatchObject({ status: "cancelled", asks: [] });
      expect([signals[0].aborted, model.calls[0].signal.aborted, await app.asks()]).toEqual([true, true, []]);
      expect(after).not.toHaveBeenCalled();
    },
  );

  it("still records a write that lands late, and its business key", async () => {
    const late = gate<string>();
    const pay = vi.fn(() => late.passed);
    const app = await openApp({ runs: [payThat(pay, { dedupe: () => "A" })] });
    const run = await app.start("pay", { cents: 5 });
    await vi.waitFor(() => expect(pay).toHaveBeenCalled());
    await run.cancel();
    await run.outcome();
    late.open("receipt");
    await vi.waitFor(async () =>
      expect((await run.trace()).tasks).toMatchObject([{ status: "cancelled", output: "receipt" }]),
    );
    expect((await (await app.start("pay", { cents: 5 })).outcome()).output).toBe("receipt");
    expect(pay).toHaveBeenCalledTimes(1);
  });

  it("keeps the text that had been shown", async () => {
    const server = await startModelServer(() => ({ events: [chunk({ content: "So far" })], after: "hang" }));
    onTestFinished(server.close);
    const app = await openApp({ models: { m: { baseURL: server.baseURL, model: "x" } } });
    const run = await app.start(agent({ name: "talker", model: "m" }), "Go.");
    for await (const update of run.watch()) if (update.type === "text") await run.cancel();
    await vi.waitFor(async () => expect((await run.trace()).tasks[1].partialText).toBe("So far"));
  });
});
