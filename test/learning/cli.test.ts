import { expect, it } from "vitest";
import { project } from "../support/cli.js";

const MODULE = `
import { scriptedModel } from "convoke/testing";
export const echo = (input) => input;
export const scripted = scriptedModel(() => ({ json: {
  tasks: [
    { task_id: "t1", assignee: "find", input: { order: "$input" } },
    { task_id: "t2", assignee: "cancel", input: { order: "$t1.order" } },
  ],
  returns: "t2",
} }));`;

const YAML = `module: ./code.mjs
models: { m: scripted }
tools:
  find: { effect: read, run: echo }
  cancel: { effect: idempotent, run: echo }
teams:
  desk: { lead: { model: m }, members: [find, cancel] }
`;

it("lists, accepts and forgets a template, which exported loads and runs as a flow", async () => {
  const { cli, json, write } = project({ "convoke.yaml": YAML, "code.mjs": MODULE });
  await cli("run", "desk", "Cancel order W17");
  const { stdout } = await cli("templates");
  expect(stdout).toMatch(/desk, proposed, can write\n.*Cancel order W17.*\n.*t1: find/);
  const [id] = stdout.split(" ");
  await cli("templates", "accept", id, "--by", "ann");
  const reused = await json("run", "desk", "cancel order W17");
  expect(reused.value).toMatchObject({ output: { order: "cancel order W17" }, usage: { modelCalls: 0 } });

  write("convoke.yaml", YAML + (await cli("templates", "export", id, "--name", "cancel_order")).stdout);
  const flow = await json("run", "cancel_order", "W19");
  expect(flow.value).toMatchObject({ status: "done", output: { order: "W19" } });

  expect((await cli("records")).stdout).toMatch(/desk +find → cancel +1\.0 +0\.0 +100%/);
  expect((await cli("templates", "drop", id, "--tenant", "other")).code).toBe(2);
  await cli("forget", "templates");
  expect((await json("templates")).value).toEqual([]);
}, 180_000);
