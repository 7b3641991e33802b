import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { open } from "convoke";
import { describe, type TestContext, test, vi } from "vitest";
import { gate, newSchema } from "../support/apps.js";
import { type Handler, startModelServer } from "../support/model-server.js";
import { startService } from "./service.js";
import { spawnWorker } from "./workers.js";

const PATIENCE = { timeout: 100_000, interval: 50 };
const OVER_TWO_LEASES_MS = 7000;
const never = new Promise(() => {});

/** A store, the service behind the tools, and an app that only watches and decides. */
async function stage({ onTestFinished }: TestContext, tools = {}, model?: Handler) {
  const dir = mkdtempSync(join(tmpdir(), "convoke-"));
  const store = newSchema() ?? join(dir, "runs.db");
  const calls: string[] = [];
  const service = await startService((name, worker, input) => {
    calls.push(`${worker} ${name}`);
    return tools[name]?.(worker, input) ?? `${name} done`;
  });
  const server = model && (await startModelServer(model));
  const app = await open({ store, drive: "none" });
  const workers: ReturnType<typeof spawnWorker>[] = [];
  onTestFinished(async () => {
    await Promise.all([...workers.map((worker) => worker.kill()), app.close(), server?.close()]);
    service.close();
    rmSync(dir, { recursive: true });
  });
  return {
    app,
    store,
    calls,
    requests: server?.requests,
    outcome: async (id = "r") => (await app.run(id)).outcome(),
    async spawn(name: string) {
      const worker = spawnWorker({
        store,
        settings: { service: service.url, name, modelURL: server?.baseURL },
      });
      workers.push(worker);
      await worker.call("open");
      return worker;
    },
  };
}

function until(holds: () => unknown) {
  return vi.waitUntil(holds, PATIENCE);
}

/** A scripted model that makes these calls in its first turn, and then stops. */
function calling(names: string[], reasoning?: string): Handler {
  return ({ body }) =>
    body.messages.at(-1).role === "tool" ? "Settled." : { reasoning, calls: names.map((name) => ({ name })) };
}

// Most of each test is waiting for a lease to lapse, so they wait together.
describe.concurrent("real processes", { timeout: 240_000 }, () => {
  test("kill -9 during one call of an agent's turn redoes nothing, and asks about that call", async (context) => {
    const { expect } = context;
    const { app, calls, requests, spawn, outcome } = await stage(
      context,
      { pay: () => never },
      calling(["look", "pay"]),
    );
    const first = await spawn("first");
    await first.call("start", "clerk", "Pay up.", { id: "r" });
    const looked = async () =>
      (await (await app.run("r")).trace()).tasks.some(
        ({ name, status }) => name === "look" && status === "done",
      );
    await until(async () => calls.includes("first pay") && (await looked()));
    await first.kill();

    await spawn("second");
    const { asks } = await outcome();
    expect(asks).toMatchObject([{ kind: "outcome-unknown", subject: "pay" }]);
    await app.answer(asks[0].id, { by: "ana", value: "receipt 17" });

    expect(await outcome()).toMatchObject({ status: "done", output: "Settled." });
    expect(calls.toSorted()).toEqual(["first look", "first pay"]);
    expect(requests).toHaveLength(2);
    expect(requests[1].body.messages.slice(-2).map(({ content }) => content)).toEqual([
      expect.stringContaining("look done"),
      expect.stringContaining("receipt 17"),
    ]);
  });

  test("row 3: of two processes that approve at once, one wins, and the tool runs once", async (context) => {
    const { expect } = context;
    const { app, calls, spawn, outcome } = await stage(context);
    const workers = await Promise.all([spawn("0"), spawn("1")]);
    const ids = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"];
    for (const id of ids) {
      await workers[0].call("start", "refund", null, { id });
      const [ask] = (await outcome(id)).asks;
      const replies = await Promise.allSettled(
        workers.map((worker, index) => worker.call("approve", ask.id, { by: `person ${index}` })),
      );
      const winner = replies.findIndex(({ status }) => status === "fulfilled");
      expect(replies[1 - winner].reason).toMatchObject({
        code: "conflict",
        message: expect.stringContaining(`already approved by person ${winner}`),
      });
      expect((await outcome(id)).status).toBe("done");
      expect((await (await app.run(id)).trace()).tasks[0].decisions).toMatchObject([
        { by: `person ${winner}` },
      ]);
    }
    expect(calls).toHaveLength(ids.length);
  });

  test("row 4: a call that outlasts the lease is not taken over", async (context) => {
    const { expect } = context;
    const { calls, spawn, outcome } = await stage(context, { pay: () => sleep(OVER_TWO_LEASES_MS, "paid") });
    const [owner] = await Promise.all([spawn("owner"), spawn("rival")]);
    await owner.call("start", "order", null, { id: "r" });

    expect(await outcome()).toMatchObject({ status: "done", asks: [] });
    expect(calls).toEqual(["owner pay", "owner ship"]);
  });

  test("row 6: after a rejection and a restart, the tool never runs", async (context) => {
    const { expect } = context;
    const { app, calls, requests, spawn, outcome } = await stage(context, {}, calling(["refund"]));
    const first = await spawn("first");
    await first.call("start", "clerk", "Refund me.", { id: "r" });
    const [ask] = (await outcome()).asks;
    await first.call("reject", ask.id, { by: "ana", reason: "Past the 30 days." });
    await first.kill();

    const second = await spawn("second");
    await expect(second.call("approve", ask.id, { by: "bo" })).rejects.toMatchObject({ code: "conflict" });
    expect((await outcome()).status).toBe("done");
    expect(requests.at(-1).body.messages.at(-1).content).toContain("Past the 30 days.");
    expect(await app.asks()).toEqual([]);
    expect(calls).toEqual([]);
  });

  test("row 22: a model's reasoning is sent back to it after a restart", async (context) => {
    const { expect } = context;
    const reasoning = "The parcel is lost, so a refund is due.";
    const { app, requests, spawn, outcome } = await stage(context, {}, calling(["refund"], reasoning));
    const first = await spawn("first");
    await first.call("start", "clerk", "Refund me.", { id: "r" });
    const [ask] = (await outcome()).asks;
    await first.kill();
    await app.approve(ask.id, { by: "ana" });

    await spawn("second");
    expect((await outcome()).status).toBe("done");
    expect(requests).toHaveLength(2);
    expect(requests[1].body.messages.find(({ role }) => role === "assistant").reasoning_content).toBe(
      reasoning,
    );
  });

  test("an owner paused past its lease is fenced: its late result is kept, and it starts nothing", async (context) => {
    const { expect } = context;
    const paid = gate<string>();
    const { app, store, calls, spawn, outcome } = await stage(context, { pay: () => paid.passed });
    const owner = await spawn("owner");
    await owner.call("start", "order", null, { id: "r" });
    await until(() => calls.length > 0);
    // Paused inside a transaction, it would hold SQLite's one write lock, and nobody could take over.
    const lock = existsSync(store) ? new Database(store, { timeout: PATIENCE.timeout }) : undefined;
    lock?.exec("begin immediate");
    owner.signal("SIGSTOP");
    await sleep(100);
    lock?.close();

    await spawn("heir");
    expect((await outcome()).asks).toMatchObject([{ kind: "outcome-unknown", subject: "pay" }]);
    paid.open("receipt 17");
    owner.signal("SIGCONT");
    await until(async () => (await app.asks()).length === 0);

    expect((await outcome()).status).toBe("done");
    const { tasks } = await (await app.run("r")).trace();
    expect(tasks[1]).toMatchObject({ id: "pay", output: "receipt 17", attempts: 1, decisions: [] });
    expect(calls).toEqual(["owner pay", expect.stringMatching(/ ship$/)]);
  });

  test("a run that keeps killing its worker is blocked, and the run beside it finishes", async (context) => {
    const { expect } = context;
    const poisoned = (worker: string) => calls.includes(`${worker} poison`);
    // The innocent call lasts a second, and never returns to a process that has taken the poison.
    const look = async (worker: string) => {
      await (worker === "0" ? never : sleep(1000));
      return poisoned(worker) ? never : "found";
    };
    const { app, calls, spawn, outcome } = await stage(context, { look });
    let worker = await spawn("0");
    await worker.call("start", "look", null, { id: "innocent" });
    await worker.call("start", "poison", null, { id: "guilty" }).catch(() => {});

    const settled = Promise.all([outcome("guilty"), outcome("innocent")]);
    for (let deaths = 1; await Promise.race([worker.exited, settled.then(() => false)]); deaths++) {
      expect(deaths).toBeLessThan(10);
      worker = await spawn(String(deaths));
    }

    expect(await settled).toMatchObject([
      { status: "blocked", error: { code: "crash-loop", message: expect.stringContaining("during poison") } },
      { status: "done", output: "found" },
    ]);
    expect(await app.runs({ status: "blocked" })).toMatchObject([{ id: "guilty" }]);
  });
});
