import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { expectRefusal, project } from "../support/cli.js";
import { startModelServer } from "../support/model-server.js";
import { desk } from "./desk.js";

describe("the commands that only read", () => {
  it("never create a store", async () => {
    const { cli, json, dir } = desk();
    expect((await json("runs")).value).toEqual([]);
    expect((await json("inbox")).value).toEqual([]);
    expectRefusal(await cli("show", "r1"), 'There is no run "r1"');
    expectRefusal(await cli("runs", "--store", "typo.db"), "There is no store at typo.db");
    expectRefusal(await cli("check", "--store", "typo.db"), "There is no store at typo.db");
    expect(readdirSync(dir).sort()).toEqual(["convoke.yaml", "functions.mjs"]);
  });

  it("need no project when given a store, and list it page by page", async () => {
    const source = desk();
    for (const id of ["r1", "r2"]) await source.cli("run", "echo", "hi", "--id", id);
    const { cli, json } = project();
    const store = ["--store", join(source.dir, ".convoke/runs.db")];
    const first = await cli("runs", "--limit", "1", ...store);
    expect(first.stdout).toMatch(/^r2 +echo +done .* hi$/m);
    expect(first.stderr).toContain("--after r2");
    expect((await json("runs", "--after", "r2", ...store)).value).toMatchObject([{ id: "r1" }]);
    expectRefusal(await cli("runs"), "convoke init");
  });
});

describe("show", () => {
  it("gives the plan, its repairs, and each task's status, time and tokens", async () => {
    const tasks = [{ task_id: 1, assignee: "price", input: {} }];
    const server = await startModelServer((_, index) =>
      index === 0 ? { json: { goal: "Quote", tasks } } : "$5.",
    );
    onTestFinished(server.close);
    const { cli, write } = desk();
    write(".env", `MODEL_URL=${server.baseURL}`);
    await cli("run", "led", "How much?", "--id", "r1");
    const { stdout } = await cli("show", "r1");
    expect(stdout).toMatch(/Goal +Quote/);
    expect(stdout).toMatch(/Repairs +Renamed task 1/);
    expect(stdout).toMatch(/^led +done +[\d.]+ m?s +30$/m);
    expect(stdout).toMatch(/t1 \(price\) +done +[\d.]+ m?s/);
    expect((await cli("show", "r1", "led/plan-1/t1")).stdout).toContain('"cents": 500');
    expectRefusal(await cli("show", "r1", "led/plan-1/t2"), 'Did you mean "led/plan-1/t1"?');
    expect((await cli("show", "r1", "led")).stdout).toMatch(/Rests on[\s\S]*led\/plan-1\/t1 \(price\)/);
  });
});

it("a thread's model calls can be read back, and their cost totalled", async () => {
  const server = await startModelServer((_, index) => `Reply ${index}.`);
  onTestFinished(server.close);
  const { cli, json, write } = desk();
  write(".env", `MODEL_URL=${server.baseURL}`);
  for (const id of ["r1", "r2"]) await cli("run", "clerk", `Request ${id}.`, "--id", id, "--thread", "t");
  expect((await cli("show", "r2", "turn-1")).stdout).toMatch(/Shown +instructions, \d+ bytes/);
  expect((await cli("show", "r2", "turn-1", "--prompt")).stdout).toMatch(
    /Request r1[\s\S]*Request r2[\s\S]*Reply +Reply 1/,
  );
  expect((await cli("cost", "--by", "run")).stdout).toMatch(/^Total +2 +20 +0 +10 +0 +\$0\.0040$/m);
  expect((await json("cost", "--by", "agent")).value).toMatchObject([{ key: "clerk", modelCalls: 2 }]);
});

describe("prune", () => {
  it("deletes only the runs that ended long enough ago", async () => {
    const { cli, json } = desk();
    await cli("run", "echo", "hi");
    await cli("run", "parcel", "--id", "open");
    expect((await json("prune")).value).toEqual({ pruned: 0 });
    expectRefusal(await cli("prune", "--older-than", "30"), "a duration such as");
    expect((await json("prune", "--older-than", "0s")).value).toEqual({ pruned: 1 });
    expect((await json("runs")).value).toMatchObject([{ id: "open" }]);
  });
});

it("a router's decision is shown with its reason, and can be corrected", async () => {
  const { cli } = desk();
  await cli("run", "front", "What does it cost?", "--id", "r1");
  expect((await cli("show", "r1")).stdout).toMatch(/^front .* to echo, by rules: It is the only candidate/m);
  expectRefusal(await cli("correct", "r1", "ecko"), "ecko");
  expect((await cli("correct", "r1", "price", "--by", "on-duty")).code).toBe(0);
  expect((await cli("show", "r1", "front")).stdout).toMatch(/Corrected +to price, by on-duty/);
});
