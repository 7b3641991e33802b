import { agent, flow, refuse, remote, router, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it } from "vitest";
import { taskOf } from "../../src/worker/index.js";
import { gate, runOnce, tempStore } from "../support/apps.js";
import { client } from "../support/server.js";
import { ending, SECRET, scriptedWorker, serve, startHub, until } from "./support.js";

const front = router({ name: "front", admit: { tags: ["helper"] } });
const helper = (run, more = {}) =>
  tool({ name: "helper", description: "Helps.", tags: ["helper"], effect: "read", run, ...more });
const fixed = async (runnable, options = {}, serving = {}) =>
  remote({
    name: runnable.name,
    url: (await serve(runnable, serving)).url,
    secret: SECRET,
    retries: 0,
    ...options,
  });

describe("serveWorker", () => {
  it("serves an agent with its own model, and lists its contract", async () => {
    const hub = await startHub({ runs: [front] });
    const tools = [helper(() => 1)];
    const poet = agent({
      name: "poet",
      description: "Rhymes.",
      tags: ["helper"],
      version: "2",
      model: "own",
      tools,
    });
    await hub.join(poet, { config: { models: { own: scriptedModel(() => "A rose.") } } });
    expect(await hub.agent("poet")).toMatchObject({
      effect: "read",
      version: "2",
      model: "own",
      uses: ["helper"],
    });
    expect((await ending(await hub.app.start(front, "A poem.", { tenant: "acme" }))).output).toBe("A rose.");
  });

  it("finishes what it holds before it leaves", async () => {
    const hub = await startHub({ runs: [front] });
    const work = gate();
    const worker = await hub.join(
      helper(() => work.passed),
      { answerWithin: 1 },
    );
    const run = await hub.app.start(front, "Help.", { tenant: "acme" });
    await run.outcome();
    const closed = worker.close();
    await until(async () => (await hub.agent("helper")).registered.replicas[0].status === "draining");
    work.open("Helped.");
    await closed;
    expect([(await ending(run)).output, (await hub.agent("helper")).registered.replicas]).toEqual([
      "Helped.",
      [],
    ]);
  });

  it("registers again when the hub has forgotten it, and throws when the hub says no", async () => {
    const hub = await startHub();
    await hub.join(
      helper(() => 1),
      { heartbeat: 300 },
    );
    await hub.admin.send("DELETE", "/v1/agents/helper");
    await until(() => hub.agent("helper"));
    await expect(
      hub.join(
        helper(() => 1),
        { key: (await hub.as("v", "viewer")).key },
      ),
    ).rejects.toThrow("role agent");
  });

  it("does not call it a refusal when an earlier step has written", async () => {
    const pay = tool({ name: "pay", effect: "once", run: () => "paid" });
    const ship = tool({ name: "ship", effect: "read", run: () => refuse("no-stock", "None left.") });
    const order = flow({ name: "order" })
      .step("pay", pay)
      .step("ship", ship, { needs: ["pay"] })
      .returns("ship");
    expect((await runOnce(await fixed(order))).outcome.asks[0].kind).toBe("outcome-unknown");
  });

  it("never skips an approval of its own: it refuses, or with a store waits for someone there", async () => {
    let calls = 0;
    const guarded = helper(() => ++calls, { effect: "once", approval: true });
    expect([(await runOnce(await fixed(guarded))).outcome.error.code, calls]).toEqual(["needs-person", 0]);

    const store = tempStore();
    const { app } = await startHub();
    const run = await app.start(await fixed(guarded, {}, { config: { store } }), null);
    const inbox = (await startHub({ store, drive: "none" })).app;
    const ask = await until(async () => (await inbox.asks())[0]);
    await inbox.approve(ask.id, { by: "lead" });
    expect((await ending(run)).output).toBe(1);
  });
});

describe("asking the hub for more work", () => {
  /** Three workers, each of which hands its work to the next. */
  async function ring(next) {
    const seen = [];
    const runs = await Promise.all(
      ["ab", "bc", "ca"].map(([name, to]) => {
        const run = (input, context) => {
          seen.push(taskOf(context));
          return taskOf(context).delegate(to, next(input));
        };
        return fixed(tool({ name, effect: "read", run }), { effect: "read" });
      }),
    );
    const { app } = await startHub({ runs });
    // A worker is not shown another run's raw error, only which run has it.
    const causeOf = async (run) => {
      const { error } = await ending(run);
      const below = /in the run "(.*?)"/.exec(error.message)?.[1];
      return below ? causeOf(await app.run(below)) : error;
    };
    const error = await causeOf(await app.start("a", 0));
    return {
      error,
      steps: seen.map(({ type, depth }) => type + depth),
      chains: new Set(seen.map((one) => one.chain_id)),
    };
  }

  it("refuses a loop of three workers, naming it", async () => {
    const { error, steps, chains } = await ring((input) => input);
    expect(error.message).toContain("a -> b -> c -> a");
    expect([steps, chains.size]).toEqual([["a0", "b1", "c2"], 1]);
  });

  it("stops at a depth of 3 when the work keeps changing", async () => {
    const { error, steps } = await ring((input) => input + 1);
    expect(error.message).toContain("handed on 3 times");
    expect(steps).toEqual(["a0", "b1", "c2", "a3"]);
  });

  it("acts for the task's tenant and requester, once for each request, and within their scopes and its effect", async () => {
    let calls = 0;
    const who = tool({
      name: "who",
      effect: "read",
      run: (_, { tenant, requester }) => [tenant, requester, ++calls],
    });
    const vault = tool({ name: "vault", effect: "read", scopes: ["vault"], run: () => 1 });
    const pay = tool({ name: "pay", effect: "once", run: () => 1 });
    const worker = await scriptedWorker(() => ({ status: "accepted" }));
    const asker = remote({ name: "asker", url: worker.url, secret: SECRET, effect: "read" });
    const { app } = await startHub({ runs: [asker, who, vault, pay] });
    const requester = { id: "ann", scopes: ["orders"] };
    await app.start(asker, null, { tenant: "acme", requester });
    const { callback } = await worker.got("task");
    const ask = (name) => client(callback.delegate_url, callback.token).post("?wait=30", { name });
    for (const _ of [1, 2]) expect((await ask("who")).body.output).toEqual(["acme", requester, 1]);
    const statuses = await Promise.all(
      ["vault", "pay", "nobody"].map(async (name) => (await ask(name)).status),
    );
    expect(statuses).toEqual([403, 403, 404]);
  });
});
