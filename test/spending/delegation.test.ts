import { agent, flow, remote, restore, tool, wait } from "convoke";
import { describe, expect, it, vi } from "vitest";
import { servicesOf } from "../../src/runtime/app/app.js";
import { appendLocked, loadRun } from "../../src/runtime/append.js";
import { Feed } from "../../src/runtime/feed.js";
import { callBack, ending, SECRET, scriptedWorker, startHub } from "../remote/support.js";
import { openApp, tempStore, untilAborted } from "../support/apps.js";
import { client } from "../support/server.js";
import { ledgerOf, longest, never, provider, sum, tokensIn, until } from "./provider.js";

const writer = agent({ name: "writer", model: "m", maxOutputTokens: 1000 });

/** A hub, and a remote agent "asker" whose scripted worker accepts each task. The test then asks in its name. */
async function hubWith(config, options = {}) {
  const worker = await scriptedWorker(() => ({ status: "accepted" }));
  const named = (name) => remote({ name, url: worker.url, secret: SECRET, effect: "idempotent", ...options });
  const [asker, middle] = [named("asker"), named("middle")];
  const store = tempStore();
  const { app } = await startHub({ ...config, store, runs: [asker, middle, ...config.runs] });
  const ask = async (name, input, { wait = 30, nth = 1 } = {}) => {
    const { callback } = await worker.got("task", nth);
    return (await client(callback.delegate_url, callback.token).post(`?wait=${wait}`, { name, input })).body;
  };
  const statusOf = async (id) => (await (await app.run(id)).summary()).status;
  return { app, store, worker, asker, ask, statusOf };
}

describe("a run that a worker asks for spends from the asking run's budget", () => {
  const billOf = ({ requests }) => sum(requests, (request) => tokensIn(request) + request.body.max_tokens);

  it("however many are asked for at once, and is in the ledger once", async () => {
    const server = await provider(longest);
    const { app, ask } = await hubWith({ runs: [writer], models: { m: server.model() } });
    const run = await app.start("asker", null, { limits: { tokens: 4000 } });
    const replies = await Promise.all([..."abcdefgh"].map((input) => ask("writer", input)));
    expect(new Set(replies.map(({ error }) => error?.code))).toEqual(new Set([undefined, "over-budget"]));
    expect(billOf(server)).toBeLessThanOrEqual(4000);
    const ledger = await ledgerOf(app);
    expect(ledger.inputTokens + ledger.outputTokens).toBe(billOf(server));
    expect((await run.trace()).usage).toEqual({ ...ledger, usd: expect.closeTo(ledger.usd, 9) });
  });

  it("also from two levels down, and from a limit inside that run", async () => {
    const server = await provider(longest);
    const { app, asker, ask } = await hubWith({ runs: [writer], models: { m: server.model() } });
    const inner = flow({ name: "inner", limits: { usd: 0.01 } })
      .step("one", asker)
      .returns("one");
    const run = await app.start(flow({ name: "outer" }).step("inner", inner).returns("inner"), null);
    await ask("middle", null, { wait: 0 });
    expect((await ask("writer", "a", { nth: 2 })).status).toBe("done");
    expect((await ask("writer", "b", { nth: 2 })).error.code).toBe("over-budget");
    const { usage } = await run.trace();
    expect([usage.modelCalls, server.requests.length]).toEqual([1, 1]);
    expect(usage.usd).toBeLessThanOrEqual(0.01);
  });

  it("so its model needs a price, if that budget is in money", async () => {
    const server = await provider(longest);
    const { app, ask } = await hubWith({ runs: [writer], models: { m: server.model({ price: undefined }) } });
    await app.start("asker", null, { limits: { usd: 1 } });
    expect([(await ask("writer", "a")).error.code, server.requests]).toEqual(["bad-config", []]);
  });
});

describe("a run that a worker asks for ends with the asking task", () => {
  const slow = tool({ name: "slow", effect: "read", run: (_, { signal }) => untilAborted(signal) });

  it("when another process cancels it, at any depth, and what was sent is charged", async () => {
    const server = await provider(never);
    const { app, store, ask, statusOf } = await hubWith({ runs: [writer], models: { m: server.model() } });
    const run = await app.start("asker", null);
    const middle = await ask("middle", null, { wait: 0 });
    const last = await ask("writer", "a", { wait: 0, nth: 2 });
    await until(() => server.requests.length > 0);
    await (await (await openApp({ store, drive: "none" })).run(run.id)).cancel();
    await until(async () => (await run.trace()).usage.modelCalls === 1);
    expect([await statusOf(middle.id), await statusOf(last.id)]).toEqual(["cancelled", "cancelled"]);
  });

  it("when the process that cancels it dies at once", async () => {
    const { app, ask, statusOf } = await hubWith({ runs: [slow] });
    await app.start("asker", null, { id: "parent" });
    const { id } = await ask("slow", null, { wait: 0 });
    // A feed with no observers stands for a process that does nothing after its commit.
    const services = { ...servicesOf(app), feed: new Feed() };
    const { key } = await services.store.journal.find({ tenant: "default", id: "parent" });
    await appendLocked(services, await loadRun(services, key), () => [
      { type: "task.stopped", path: "asker", abort: true },
    ]);
    await until(async () => (await statusOf(id)) !== "running");
    expect(await statusOf(id)).toBe("cancelled");
  });

  it("when its worker answers without waiting for it", async () => {
    const { app, worker, ask } = await hubWith({ runs: [slow] });
    const run = await app.start("asker", null);
    const { id } = await ask("slow", null, { wait: 0 });
    await callBack(await worker.got("task"), { status: "done", output: 1 });
    expect([(await ending(run)).status, (await ending(await app.run(id))).status]).toEqual([
      "done",
      "cancelled",
    ]);
  });

  it("and is held by a restore, since a retry of that task would take it up again", async () => {
    const refund = flow({ name: "refund" })
      .step("back", wait({ name: "back", signal: "parcel" }))
      .step("pay", tool({ name: "pay", effect: "once", run: () => "R-1" }), { needs: ["back"] })
      .returns("pay");
    const { app, store, worker, ask } = await hubWith({ runs: [refund] });
    const run = await app.start("asker", null);
    const { id } = await ask("refund", null, { wait: 0 });
    await callBack(await worker.got("task"), { status: "refused", code: "no", message: "No." });
    await until(async () => (await (await app.run(id)).summary()).status === "cancelled");
    await (await app.start(refund)).cancel();
    await app.close();
    expect((await restore({ store })).held.map((held) => held.id)).toEqual([run.id, id]);
  });

  it("and goes on when that task is retried, without repeating a write that was cut off", async () => {
    const paying = vi.fn((_, { signal }) => untilAborted(signal));
    const pay = tool({ name: "pay", effect: "once", run: paying });
    const { app, worker, ask } = await hubWith({ runs: [pay] });
    const run = await app.start("asker", null);
    const { id } = await ask("pay", null, { wait: 0 });
    await until(() => paying.mock.calls.length > 0);
    await callBack(await worker.got("task"), { status: "refused", code: "no", message: "No." });
    expect([(await ending(run)).status, (await ending(await app.run(id))).status]).toEqual([
      "failed",
      "cancelled",
    ]);
    await run.retry();
    expect(await ask("pay", null, { nth: 2 })).toMatchObject({ id, status: "waiting" });
    expect(await app.asks()).toMatchObject([{ run: id, kind: "outcome-unknown" }]);
    expect(paying).toHaveBeenCalledOnce();
  });
});
