import { router, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { allowsWorker } from "../../src/define/hub-config.js";
import { servicesOf } from "../../src/runtime/app/app.js";
import { gate, openApp } from "../support/apps.js";
import { ending, HEARTBEAT_MS, registration, scriptedWorker, startHub } from "./support.js";

const front = router({ name: "front", admit: { tags: ["helper"] } });
const acme = { tenant: "acme" };
const statusesOf = (agent) => agent.registered.replicas.map(({ status }) => status);

async function withReplicas(contract, ...answers) {
  const hub = await startHub({ runs: [front] });
  const workers = await Promise.all(answers.map(scriptedWorker));
  const register = (index, more = {}, changes = {}) =>
    hub.builder.post(
      "/v1/agents",
      registration(
        "helper",
        { ...contract, ...changes },
        { replica: `r${index}`, url: workers[index].url, ...more },
      ),
    );
  for (const index of workers.keys()) await register(index);
  const start = () => hub.app.start(front, "Help.", acme);
  return { ...hub, workers, register, start, ask: async () => (await start()).outcome() };
}
const says = (output) => () => ({ status: "done", output });

it("row 8: an agent that registers later passes the same gateway, and needs the same approval", async () => {
  const tasks = [{ task_id: "t1", assignee: "pay", input: { cents: 5 } }];
  const lead = scriptedModel(() => ({ json: { tasks, returns: "t1" } }));
  const desk = team({ name: "desk", lead: { model: "lead" }, admit: { tags: ["money"] } });
  const { app, join, builder } = await startHub({ runs: [desk], models: { lead } });
  const paid = [];
  await join(
    tool({
      name: "pay",
      description: "Pays.",
      tags: ["money"],
      effect: "once",
      run: ({ cents }) => paid.push(cents),
    }),
  );
  const waiver = await builder.post("/v1/agents", registration("pay", { approval: false }));
  expect([waiver.status, waiver.body.error.message]).toEqual([400, expect.stringContaining("cannot waive")]);

  const run = await app.start(desk, "Pay five cents.", acme);
  const [ask] = (await run.outcome()).asks;
  expect([ask.kind, paid]).toEqual(["approval", []]);
  await app.approve(ask.id, { by: "lead", ...acme });
  expect([(await ending(run)).status, paid]).toEqual(["done", [5]]);
});

describe("registering", () => {
  it("takes neither another owner's name nor the config's, and holds for one tenant", async () => {
    const { as, builder, agent } = await startHub({ runs: [front] });
    const rival = await as("rival", "agent");
    const status = async (who, name) => (await who.post("/v1/agents", registration(name))).status;
    expect([await status(builder, "helper"), await status(builder, "front")]).toEqual([201, 409]);
    await builder.send("DELETE", "/v1/agents/helper?replica=r1");
    expect(await status(rival, "helper")).toBe(409);
    expect((await rival.send("DELETE", "/v1/agents/helper")).status).toBe(404);
    expect(await status(await as("rival", "agent", { tenant: "other" }), "helper")).toBe(201);
    expect(await agent("helper")).toMatchObject({
      effect: "once",
      health: { status: "unavailable" },
      registered: { owner: "builder" },
    });
    await builder.send("DELETE", "/v1/agents/helper");
    expect(await status(rival, "helper")).toBe(201);
  });

  it("is closed until the config says where workers may be", async () => {
    const { builder } = await startHub({ hub: undefined });
    const { status, body } = await builder.post("/v1/agents", registration("helper"));
    expect([status, body.error.message]).toEqual([403, expect.stringContaining("hub.workers")]);
  });

  it.each([
    ["https://a.agents.example/run", true],
    ["https://a.agents.example:443", true],
    ["http://192.0.2.7:8000", true],
    ["http://a.agents.example", false],
    ["https://a.agents.example:8443", false],
    ["https://a.b.agents.example", false],
    ["https://a.agents.example.other.example", false],
    ["https://a.agents.example@other.example", false],
    ["https://a-agents.example", false],
    ["http://192.0.2.example:8000", false],
  ])("matches origins whole: %s is allowed: %s", (url, allowed) => {
    expect(allowsWorker({ workers: ["https://*.agents.example", "http://192.0.2.*:*"] }, url)).toBe(allowed);
  });

  it("refuses a contract that is too large or whose schemas could stall the hub", async () => {
    const { builder, agent } = await startHub();
    const ref = (name) => ({ $ref: `#/$defs/${name}` });
    const doubling = Array.from({ length: 40 }, (_, at) => [
      `d${at}`,
      at ? { allOf: [ref(`d${at - 1}`), ref(`d${at - 1}`)] } : {},
    ]);
    for (const [contract, words] of [
      [{ examples: Array(100).fill("x".repeat(1000)) }, "64 KB"],
      [{ input: { type: "strnig" } }, "not a valid JSON Schema"],
      [{ input: { ...ref("d39"), $defs: Object.fromEntries(doubling) } }, "over 1000 parts"],
      [{ input: { ...ref("a"), $defs: { a: ref("a") } } }, "recursive"],
      [{ output: { $ref: "#/default", default: { pattern: "a" } } }, "$defs"],
      [{ output: { $async: true, type: "string" } }, "$async"],
      [{ description: "Helps.\nAnd more." }, "one line"],
      [{ name: "constructor" }, "reserved"],
    ]) {
      expect(
        (await builder.post("/v1/agents", registration("helper", contract))).body.error?.message,
      ).toContain(words);
    }
    await builder.post("/v1/agents", registration("helper", { input: { type: "string", pattern: "^a+$" } }));
    expect((await agent("helper")).input).toEqual({ type: "string" });
  });

  it("is seen by another process, whose list stays the same array until something changes", async () => {
    const { builder, store } = await startHub();
    const { remotes } = servicesOf(await openApp({ store }));
    expect(await remotes.list("acme")).toEqual([]);
    await builder.post("/v1/agents", registration("helper", { examples: ["Help me"] }));
    const list = await remotes.list("acme");
    expect(list).toMatchObject([{ spec: { name: "helper" }, examples: ["Help me"], healthy: true }]);
    await builder.post("/v1/agents", registration("helper", { examples: ["Help me"] }, { replica: "r2" }));
    await builder.post("/v1/agents/helper/heartbeat", { replica: "r1" });
    expect(await remotes.list("acme")).toBe(list);
    await builder.post("/v1/agents/helper/drain");
    expect([(await remotes.list("acme"))[0].healthy, await remotes.list("other")]).toEqual([false, []]);
  });

  it("takes heartbeats from a tenant that is over its rate limit", async () => {
    const { builder } = await startHub({ server: { requestsPerMinute: { "*": 1 } } });
    await builder.post("/v1/agents", registration("helper"));
    expect((await builder.post("/v1/agents/helper/drain")).status).toBe(429);
    expect((await builder.post("/v1/agents/helper/heartbeat", { replica: "r1" })).body.status).toBe(
      "healthy",
    );
  });
});

describe("replicas", () => {
  it("take turns, and one that holds more work or is draining is passed over", async () => {
    let holds = false;
    const { ask, builder } = await withReplicas(
      { effect: "read" },
      () => (holds ? { status: "accepted" } : says("a")()),
      says("b"),
    );
    const outputs = async () => [(await ask()).output, (await ask()).output];
    expect(await outputs()).toEqual(["a", "b"]);
    holds = true;
    expect([...(await outputs()), ...(await outputs())]).toEqual([undefined, "b", "b", "b"]);
    holds = false;
    await builder.post("/v1/agents/helper/drain", { replica: "r1" });
    expect(await outputs()).toEqual(["a", "a"]);
  });

  it("one that cannot take work costs no attempt, is taken out, and comes back", async () => {
    let broken = true;
    const flaky = (_, response) => (broken ? void response.writeHead(404).end() : says("a")());
    const { ask, agent, workers } = await withReplicas({ retries: 0 }, flaky, says("b"));
    expect((await ask()).output).toBe("b");
    expect(statusesOf(await agent("helper"))).toEqual(["unhealthy", "healthy"]);
    expect([(await ask()).output, (await ask()).output, workers[0].of("task").length]).toEqual(["b", "b", 1]);
    broken = false;
    const { now } = Date;
    const later = vi.spyOn(Date, "now").mockImplementation(() => now() + HEARTBEAT_MS);
    onTestFinished(() => later.mockRestore());
    expect(statusesOf(await agent("helper"))).toEqual(["healthy", "healthy"]);
    expect([(await ask()).output, (await ask()).output].sort()).toEqual(["a", "b"]);
  });

  it("a write that a dead one had accepted goes to a person, not to another", async () => {
    const { start, workers, register } = await withReplicas({}, () => ({ status: "accepted" }), says("b"));
    const run = await start();
    await run.outcome();
    await register(0, { heartbeat_ms: 100 });
    expect((await ending(run)).asks).toMatchObject([
      { kind: "outcome-unknown", message: expect.stringContaining("has gone") },
    ]);
    expect(workers[1].of("task")).toEqual([]);
  });

  it("a run that met a read does not call what has since become a write", async () => {
    const first = gate();
    const { start, workers, register } = await withReplicas({ effect: "read" }, () => first.passed);
    const run = await start();
    await workers[0].got("task");
    await register(0, {}, { effect: "once" });
    first.open({ status: "failed", message: "Restarting." });
    expect([(await run.outcome()).error.code, workers[0].of("task").length]).toEqual(["contract-changed", 1]);
  });
});
