import { expect, onTestFinished, test } from "vitest";
import { tempStore } from "../support/apps.js";
import { expectRefusal, project } from "../support/cli.js";
import { installed, startRedis } from "../support/databases.js";

const CONFIG = `
import { existsSync } from "node:fs";
import { tool } from "convoke";
const pay = tool({ name: "pay", effect: "once", approval: true, async run() {
  console.log("paying");
  while (!existsSync("released")) await new Promise((resolve) => setTimeout(resolve, 10));
  return "paid";
} });
export default { runs: [pay] };`;

test("a waiting run is copied to PostgreSQL, and finished by a worker that drains on SIGTERM", {
  timeout: 180_000,
}, async () => {
  const files = project({ "convoke.config.mjs": CONFIG });
  const store = tempStore();
  const { asks } = (await files.json("run", "pay", "--id", "r", "--store", "runs.db")).value;
  const copied = await files.cli("copy", "--from", "runs.db", "--to", store);
  expect(copied).toMatchObject({ code: 0, stdout: expect.stringContaining("Copied 1 run") });

  const worker = files.start(["worker"], { env: { CONVOKE_STORE: store } });
  // With no project beside it, this only records the decision.
  await project().cli("approve", asks[0].id, "--store", store);
  await worker.shows("paying");
  worker.child.kill("SIGTERM");
  await worker.shows("Stopping");
  files.write("released", "");
  const ended = await worker.ended;

  expect(ended.code).toBe(0);
  expect(JSON.stringify([copied, ended])).not.toContain(new URL(store).password);
  expect((await files.json("runs", "--store", store)).stdout).toContain('"done"');
  expectRefusal(await files.cli("worker", "--grace", "soon"), "duration");
});

test.skipIf(!installed.redis)("the built worker takes a run from Redis", async () => {
  const redis = await startRedis();
  onTestFinished(redis.close);
  const files = project({ "convoke.config.mjs": CONFIG, released: "" });
  const store = tempStore();
  const { asks } = (await files.json("run", "pay", "--store", store)).value;
  const worker = files.start(["worker", "--store", store, "--redis", redis.url]);
  await project().cli("approve", asks[0].id, "--store", store);
  await worker.shows("paying");
});
