import { agent, refuse, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it, vi } from "vitest";
import { gate } from "../support/apps.js";
import { startDesk } from "./desk.js";

describe("/metrics", () => {
  it("counts planning, members, tools, first tries, replans, interventions, tokens and cost", async () => {
    const find = tool({
      name: "find",
      effect: "read",
      run: (id) => (id === "a" ? Promise.reject(refuse("No.")) : id),
    });
    const planFor = (id) => ({
      json: { tasks: [{ task_id: id, assignee: "find", input: id }], returns: id },
      usage: { inputTokens: 900, outputTokens: 100 },
    });
    const m = {
      model: scriptedModel([planFor("a"), planFor("b")], { name: "priced" }),
      price: { input: 2, output: 2 },
    };
    const crew = team({ name: "crew", lead: { model: "m" }, members: [find] });
    const admin = await (await startDesk({ runs: [crew], models: { m } })).as("admin", "admin");
    for (const [name, input] of [
      ["crew", "Go."],
      ["desk", "Go."],
      ["pay", { cents: 1 }],
    ])
      await admin.run(name, input);
    const lines = (await admin.get("/metrics")).body.replace(/tenant="acme",?|^convoke_/gm, "").split("\n");
    expect(lines).toEqual(
      expect.arrayContaining([
        'planning_seconds_count{team="crew"} 2',
        'member_seconds_count{member="writer",status="done"} 1',
        'tool_calls_total{tool="find",status="failed"} 1',
        'tool_calls_total{tool="find",status="done"} 1',
        'runs_total{name="crew",status="done"} 1',
        'replans_total{team="crew"} 1',
        'interventions_total{kind="approval"} 1',
        'tokens_total{model="scripted",direction="input"} 200',
        'cost_usd_total{model="priced"} 0.004',
        'http_seconds_count{route="POST /v1/runs",status="200"} 3',
      ]),
    );
    expect(lines.filter((line) => line.startsWith("runs_first_try"))).toEqual([
      'runs_first_try_total{name="desk"} 1',
    ]);
  });

  it("shows a tenant its own series, and a monitor every tenant's and the process's", async () => {
    const held = gate();
    const { as } = await startDesk({
      maxRuns: 1,
      runs: [tool({ name: "slow", effect: "read", run: () => held.passed })],
    });
    const [acme, other] = [await as("a", "admin"), await as("o", "admin", { tenant: 'o"ther' })];
    for (let count = 0; count < 3; count++) await acme.post("/v1/runs", { name: "slow" });
    await other.get("/v1/me");
    const series = async (caller) =>
      (await caller.get("/metrics")).body.split("\n").filter((line) => /^\w/.test(line));
    const others = await series(other);
    expect(others.length).toBeGreaterThan(0);
    expect(others.filter((line) => !line.includes('tenant="o\\"ther"'))).toEqual([]);
    expect(await series(await as("m", "monitor"))).toEqual(
      expect.arrayContaining(['convoke_queue_depth{tenant="acme"} 2', expect.stringMatching(/^nodejs_heap/)]),
    );
    held.open();
  });
});

it("logs a failure with its run and task path, and none of the run's data", async () => {
  const { as, logs } = await startDesk();
  const ann = await as("ann", "requester");
  await ann.run("broken", "card 4111", { id: "T-1" });
  await ann.run("desk", "card 4111", { id: "T-2" });
  for (const line of [
    { msg: "run.ended", tenant: "acme", run: "T-1", path: "broken", status: "failed" },
    { msg: "task.done", run: "T-2", path: "desk/plan-1/t1" },
    { msg: "request", run: "T-1", route: "POST /v1/runs", user: "ann", status: 200 },
  ]) {
    expect(logs).toContainEqual(expect.objectContaining(line));
  }
  expect(JSON.stringify(logs)).not.toContain("card 4111");
});

it("gives each tenant its own overview and cost", async () => {
  const { as } = await startDesk();
  const [acme, other] = [await as("a", "admin"), await as("o", "admin", { tenant: "other" })];
  await acme.run("desk", "Go.");
  await acme.run("broken");
  expect((await acme.get("/v1/overview?days=7")).body.total).toMatchObject({ runs: 2, done: 1, failed: 1 });
  const { rows } = (await acme.get("/v1/cost")).body;
  expect(rows).toContainEqual(expect.objectContaining({ key: "writer", modelCalls: 1, inputTokens: 100 }));
  expect([
    (await other.get("/v1/overview")).body.total.runs,
    (await other.get("/v1/cost")).body.rows,
  ]).toEqual([0, []]);
});

it("shows a viewer every contract with its health, and a requester only what can be started", async () => {
  vi.stubEnv("DEEPSEEK_API_KEY", "");
  const { as } = await startDesk({ runs: [agent({ name: "keyless", model: "deepseek/deepseek-chat" })] });
  const agentsOf = async (role) => {
    const { agents } = (await (await as("u", role)).get("/v1/agents")).body;
    return Object.fromEntries(agents.map((one) => [one.name, one]));
  };
  const [full, outside] = [await agentsOf("viewer"), await agentsOf("requester")];
  vi.unstubAllEnvs();
  expect(full).toMatchObject({
    desk: {
      kind: "team",
      exposed: true,
      uses: ["writer", "echo"],
      model: "lead",
      health: { status: "healthy" },
    },
    inner: { exposed: false, effect: "read", scopes: ["orders:read"] },
    keyless: { health: { status: "unavailable", reason: expect.stringContaining("DEEPSEEK_API_KEY") } },
  });
  expect([outside.inner, outside.desk.uses, outside.keyless.health]).toEqual([
    undefined,
    [],
    { status: "unavailable" },
  ]);
  expect(outside.pay.input.required).toEqual(["cents"]);
  expect(JSON.stringify(full)).not.toContain("Be brief.");
});
