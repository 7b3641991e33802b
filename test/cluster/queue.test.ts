import { open, remote, tool } from "convoke";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { serveQueue, taskOf } from "../../src/worker/index.js";
import { spawnWorker } from "../crash/workers.js";
import { gate, openApp, runOnce, tempFile, tempStore, untilAborted } from "../support/apps.js";
import { installed, queryPostgres, startRedis } from "../support/databases.js";
import { expectNoCard, QUOTING, RESULTS } from "../support/results.js";

const until = (holds: () => unknown) => vi.waitUntil(holds, { timeout: 100_000, interval: 50 });

/** A hub with one member on a queue, and a way to add that queue's workers. */
async function hub(options = {}) {
  const store = tempStore();
  const app = await openApp({
    store,
    runs: [remote({ name: "job", queue: "jobs", effect: "read", ...options })],
  });
  const serve = async (run, more = {}, name = "job") => {
    const worker = await serveQueue(tool({ name, effect: "read", run }), { queue: "jobs", store, ...more });
    onTestFinished(() => worker.close({ grace: 100 }));
    return worker;
  };
  const queued = (count: number) =>
    until(async () => (await queryPostgres(store, "select from queue_tasks")).length === count);
  return { app, store, serve, queued };
}

async function ending(run) {
  for await (const { outcome } of run.watch({ follow: true }))
    if (outcome && (outcome.status !== "waiting" || outcome.asks.length > 0)) return outcome;
}

describe("a member that is served from a queue", { timeout: 180_000 }, () => {
  test("gets a task that was sent while it was down, with the protocol's fields", async () => {
    const { app, serve, queued } = await hub();
    const run = await app.start("job", "parcel", { tenant: "acme" });
    expect((await run.outcome()).status).toBe("waiting");

    await serve((input, context) => ({
      input,
      tenant: taskOf(context).tenant,
      attempt: taskOf(context).attempt,
    }));
    expect((await ending(run)).output).toEqual({ input: "parcel", tenant: "acme", attempt: 1 });
    await queued(0);
  });

  test.each(RESULTS)(
    "has %s of its results checked by the hub, whose code it lacks",
    async (_, result, expected) => {
      const { app, store, serve } = await hub({ ...QUOTING, name: "job" });
      await serve((_, { doubt }) => {
        if (result.confidence) doubt(result.confidence, result.summary);
        return result.output;
      });
      expect(await ending(await app.start("job"))).toMatchObject(expected);
      await expectNoCard(app);
      expect(await queryPostgres(store, "select from unchecked_results")).toEqual([]);
    },
  );

  test("takes large values, which its jobs only refer to", async () => {
    const { app, store, serve } = await hub();
    const [entered, go] = [gate(), gate()];
    const text = "nul \0 退款".repeat(100_000);
    await serve((input) => entered.open() ?? go.passed.then(() => input), { capacity: 1 });
    const runs = [await app.start("job", text), await app.start("job", text)];
    await entered.passed;
    const jobs =
      "select length(data::text) as size from bullmq.job where name = 'look' and queue like '%' || (select id from cluster) || '%'";
    await until(async () => (await queryPostgres(store, jobs)).length > 0);
    for (const { size } of await queryPostgres(store, jobs)) expect(size).toBeLessThan(300);
    go.open();
    for (const run of runs) expect((await ending(run)).output === text).toBe(true);
  });

  for (const queue of ["postgres", "redis"] as const) {
    test.runIf(installed[queue])(
      `scales by adding workers, and each task is done once, on ${queue}`,
      async () => {
        const redis = queue === "redis" ? await startRedis() : undefined;
        onTestFinished(() => redis?.close());
        const { app, serve } = await hub();
        const [go, begun] = [gate(), []];
        const work = (name) => (input) => begun.push({ name, input }) && go.passed.then(() => input);
        await Promise.all(["a", "b"].map((name) => serve(work(name), { capacity: 2, redis: redis?.url })));
        const runs = await Promise.all([0, 1, 2, 3, 4, 5].map((input) => app.start("job", input)));

        await until(() => begun.length >= 4);
        expect(begun.map(({ name }) => name).sort()).toEqual(["a", "a", "b", "b"]);
        go.open();
        expect((await Promise.all(runs.map(ending))).map(({ output }) => output)).toEqual([0, 1, 2, 3, 4, 5]);
        expect(begun).toHaveLength(6);
      },
    );
  }

  test("stops a task that is cancelled, and never begins one that was still waiting", async () => {
    const { app, serve, queued } = await hub();
    const early = await app.start("job", "early");
    await early.outcome();
    await early.cancel();
    await queued(0);

    const [begun, aborted] = [[], gate()];
    await serve((input, { signal }) => begun.push(input) && untilAborted(signal).finally(aborted.open));
    const late = await app.start("job", "late");
    await until(() => begun.length > 0);
    await late.cancel();
    await aborted.passed;
    expect(begun).toEqual(["late"]);
  });

  test.concurrent.for([
    ["read", { status: "done", output: "second" }],
    ["once", { status: "waiting", asks: [{ kind: "outcome-unknown" }] }],
  ])("whose worker dies in a %s task ends as %j", async ([effect, expected], { expect, onTestFinished }) => {
    const store = tempStore();
    const app = await open({ store, runs: [remote({ name: "job", queue: "jobs", effect })] });
    onTestFinished(() => app.close());
    const run = await app.start("job");
    const project = new URL("queue-project.ts", import.meta.url);
    await spawnWorker({ store, project, settings: { store, name: "job", effect } }).exited;

    const worker = await serveQueue(tool({ name: "job", effect, run: () => "second" }), {
      queue: "jobs",
      store,
    });
    onTestFinished(() => worker.close());
    expect(await ending(run)).toMatchObject(expected);
  });

  test("is refused by a worker that serves something else", async () => {
    const { app, serve } = await hub();
    await serve(() => null, {}, "other");
    expect((await ending(await app.start("job"))).error).toMatchObject({ code: "unknown-type" });
  });

  test("needs PostgreSQL, and one place to be", async () => {
    const { outcome } = await runOnce(remote({ name: "job", queue: "jobs" }), null, { store: tempFile() });
    expect(outcome.error.message).toContain("needs a store on PostgreSQL");
    expect(() => remote({ name: "job", queue: "jobs", url: "http://127.0.0.1" })).toThrow('only "queue"');
    const job = tool({ name: "job", effect: "read", run: () => null });
    await expect(serveQueue(job, { queue: "jobs", store: "runs.db" })).rejects.toThrow("postgres://");
  });
});
