import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { team } from "convoke";
import { scriptedModel } from "convoke/testing";
import { expect, it, onTestFinished } from "vitest";
import { ending, startHub, until } from "./support.js";

const python = process.env.CONVOKE_PYTHON;
const cwd = fileURLToPath(new URL("../../workers/python", import.meta.url));
if (!python) {
  const skipped =
    "CONVOKE_PYTHON names no Python with the worker's packages, so the Python worker is not tested.";
  if (process.env.CONVOKE_SKIP_NOTHING) throw new Error(skipped);
  process.stderr.write(`${skipped}\n`);
}

function startReplica(hub: string, key: string) {
  const child = spawn(python, ["-m", "tests.replica", hub, key], { cwd, stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const keys = [];
  createInterface(child.stdout).on("line", (line) => keys.push(line));
  return { child, keys, exited: once(child, "exit") };
}

it.skipIf(!python)(
  "a Python worker joins, is planned for and is killed mid-task, and a replica finishes the run while it drains",
  { timeout: 180_000 },
  async () => {
    const tasks = [{ task_id: "t1", assignee: "tracker", input: { tracking_no: "SF-1001" } }];
    let shown = "";
    const lead = scriptedModel((request) => {
      shown = JSON.stringify(request);
      return { json: { tasks, returns: "t1" } };
    });
    const desk = team({ name: "desk", lead: { model: "lead" }, admit: { tags: ["logistics"] } });
    const { app, url, builder, agent } = await startHub({ runs: [desk], models: { lead } });
    const replicas = [startReplica(url, builder.key), startReplica(url, builder.key)];
    const statuses = async () =>
      (await agent("tracker"))?.registered.replicas.map(({ status }) => status).join();
    await until(async () => (await statuses()) === "healthy,healthy");

    const run = await app.start(desk, "Where is SF-1001?", { tenant: "acme" });
    expect((await run.outcome()).status).toBe("waiting");
    expect(shown).toContain("Says where a parcel is.");
    const victim = await until(() => replicas.find(({ keys }) => keys.length > 0));
    const survivor = replicas.find((replica) => replica !== victim);
    victim.child.kill("SIGKILL");

    await until(() => survivor.keys.length > 0);
    survivor.child.kill("SIGTERM");
    await until(async () => (await statuses()) === "draining");
    survivor.child.stdin.write("go\n");
    expect(await ending(run)).toMatchObject({ status: "done", output: { status: "delivered" } });
    expect((await run.trace()).tasks.find(({ name }) => name === "tracker").attempts).toBe(2);
    expect(survivor.keys).toEqual(victim.keys);
    await survivor.exited;
    expect(await statuses()).toBe("");
  },
);
