import { flow, open, tool, wait } from "convoke";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { gate, openApp, tempFile, tempStore, untilAborted } from "../support/apps.js";
import { freePort, installed, startRedis } from "../support/databases.js";

const until = (holds: () => unknown) => vi.waitUntil(holds, { timeout: 40_000, interval: 50 });
const job = (run) => tool({ name: "job", effect: "read", run });
const statusOf = async (app, id: string) => (await (await app.run(id)).summary()).status;

for (const queue of ["postgres", "redis"] as const) {
  describe.runIf(installed[queue])(`a cluster whose queue is on ${queue}`, () => {
    let redis: Awaited<ReturnType<typeof startRedis>> | undefined;
    beforeAll(async () => {
      if (queue === "redis") redis = await startRedis();
    }, 60_000);
    afterAll(() => redis?.close());

    /** Gives a way to add workers to one new store. */
    function cluster() {
      const store = tempStore();
      return (runs, options = {}) => openApp({ store, runs, redis: redis?.url, ...options });
    }

    test("spreads runs over the workers that have room, and none takes more than maxRuns", async () => {
      const join = cluster();
      const go = gate();
      const held = { a: 0, b: 0, c: 0 };
      const hold = (name) => job(() => ++held[name] && go.passed.then(() => name));
      const [a] = await Promise.all(
        ["a", "b", "c"].map((name) => join([hold(name)], { maxRuns: 2, maxQueued: 8 })),
      );
      const runs = [];
      for (let count = 0; count < 9; count++) runs.push(await a.start("job"));

      await until(() => held.a + held.b + held.c >= 6);
      expect([held, await a.queueDepth()]).toEqual([{ a: 2, b: 2, c: 2 }, 3]);
      go.open();
      await Promise.all(runs.map((run) => run.outcome()));
      expect(held.a + held.b + held.c).toBe(9);
    });

    test("refuses a tenant whose queue is full, and no other", async () => {
      const app = await cluster()([job((_, { signal }) => untilAborted(signal))], {
        maxRuns: 1,
        maxQueued: 1,
      });
      await app.start("job");
      await app.start("job");
      await expect(app.start("job")).rejects.toMatchObject({ code: "overloaded" });
      await app.start("job", null, { tenant: "other" });
    });

    test("takes a quiet tenant's run before most of a busy one's", async () => {
      const join = cluster();
      const front = await join([job((_, { signal }) => untilAborted(signal))], { maxRuns: 1, drive: "own" });
      await front.start("job");
      for (const tenant of [...Array(30).fill("busy"), "quiet"]) await front.start("job", null, { tenant });

      const order = [];
      await join([job((_, { tenant }) => order.push(tenant))], { maxRuns: 1 });
      await until(() => order.length === 31);
      expect(order.indexOf("quiet")).toBeLessThan(3);
    });

    test("wakes a timer on another worker, and not early", async () => {
      const join = cluster();
      const nap = (name) =>
        flow({ name: "nap" })
          .step("rest", wait({ name: "rest", for: 1500 }))
          .step(
            "job",
            job(() => ({ name, at: Date.now() })),
            { needs: ["rest"] },
          )
          .returns("job");
      const [first, second] = await Promise.all([join([nap("first")]), join([nap("second")])]);
      const began = Date.now();
      await first.start("nap", null, { id: "r" });
      await first.close();

      await until(async () => (await statusOf(second, "r")) === "done");
      const { output } = await (await second.run("r")).outcome();
      expect(output.name).toBe("second");
      expect(output.at - began).toBeGreaterThanOrEqual(1500);
    });

    test("lets a call land when its worker closes, and goes on elsewhere", async () => {
      const join = cluster();
      const [entered, paid] = [gate(), gate<string>()];
      const order = (name) =>
        flow({ name: "order" })
          .step("pay", tool({ name: "pay", effect: "once", run: () => entered.open() ?? paid.passed }))
          .step(
            "job",
            job((receipt) => `${name} shipped ${receipt}`),
            { needs: ["pay"] },
          )
          .returns("job");
      const [old, young] = await Promise.all([join([order("old")]), join([order("young")])]);
      await old.start("order", null, { id: "r" });
      await entered.passed;
      const closed = old.close();
      paid.open("17");
      await closed;

      await until(async () => (await statusOf(young, "r")) === "done");
      expect((await (await young.run("r")).outcome()).output).toBe("young shipped 17");
    });

    test("streams and cancels a run from a process that does not drive it", async () => {
      const join = cluster();
      const aborted = gate();
      const worker = await join([job((_, { signal }) => untilAborted(signal).finally(aborted.open))]);
      const viewer = await join([], { drive: "none" });
      const run = await viewer.run((await worker.start("job")).id);

      const updates = [];
      for await (const update of run.watch()) if (updates.push(update) === 1) await run.cancel();
      await aborted.passed;
      expect(updates.at(-1).outcome.status).toBe("cancelled");
    });

    describe("during a deploy", () => {
      const version = (step: string) =>
        flow({ name: "order" })
          .step("gate", tool({ name: "gate", effect: "once", approval: true, run: () => null }))
          .step("last", tool({ name: step, effect: "read", run: () => step }), { needs: ["gate"] })
          .returns("last");

      async function waiting(join) {
        const young = await join([version("new_tool")]);
        const { asks } = await (await young.start("order", null, { id: "r" })).outcome();
        return { young, ask: asks[0].id, old: await join([version("old_tool")]) };
      }

      test("a worker that lacks a run's code leaves it, unblocked, for one that has it", async () => {
        const { old, ask } = await waiting(cluster());
        const run = await old.approve(ask, { by: "ana" });
        expect(await run.outcome()).toMatchObject({ status: "done", output: "new_tool" });
        expect(JSON.stringify(await run.history())).not.toContain("run.blocked");
      });

      test("a run whose code nobody has is shown as blocked, and goes on when it comes", async () => {
        const join = cluster();
        const { young, old, ask } = await waiting(join);
        await young.close();
        const { error } = await (await old.approve(ask, { by: "ana" })).outcome();
        expect(error).toMatchObject({ code: "missing-code", message: expect.stringContaining("new_tool") });

        await join([version("new_tool")]);
        await until(async () => (await statusOf(old, "r")) === "done");
      });
    });
  });
}

describe("redis", () => {
  test("is refused beside a SQLite store", async () => {
    const opening = open({ store: tempFile(), redis: "redis://127.0.0.1" });
    await expect(opening).rejects.toMatchObject({
      code: "bad-config",
      message: expect.stringContaining("PostgreSQL"),
    });
  });

  test("that is down is named, without its password", async () => {
    const redis = `redis://:hush-hush@127.0.0.1:${await freePort()}`;
    const error = await open({ store: tempStore(), redis }).catch((thrown) => thrown);
    expect(error.message).toMatch(/redis:\/\/:\*\*\*@127.0.0.1.*ECONNREFUSED/);
  });
});
