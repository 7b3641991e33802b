import { flow, tool } from "convoke";
import { expect, onTestFinished, test, vi } from "vitest";
import { gate } from "../support/apps.js";
import { startPostgres } from "../support/databases.js";
import { startServer } from "../support/server.js";

test("while the database is down a server is not ready, and keeps the result that it was given", {
  timeout: 180_000,
}, async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.close);
  const [entered, paid] = [gate(), gate<string>()];
  const calls = [];
  const pay = tool({
    name: "pay",
    effect: "once",
    run: () => calls.push("pay") && (entered.open() ?? paid.passed),
  });
  const ship = tool({
    name: "ship",
    effect: "once",
    dedupe: String,
    run: (receipt) => calls.push("ship") && receipt,
  });
  const order = flow({ name: "order" })
    .step("pay", pay)
    .step("ship", ship, { needs: ["pay"] })
    .returns("ship");
  const { app, as, stop } = await startServer({ store: postgres.url, runs: [order] });
  const monitor = await as("probe", "monitor");
  const run = await app.start(order);
  await entered.passed;

  await postgres.crash();
  paid.open("receipt 17");
  expect([(await monitor.get("/healthz")).status, (await monitor.get("/readyz")).status]).toEqual([200, 503]);
  await postgres.start();

  await vi.waitUntil(async () => (await monitor.get("/readyz")).status === 200, { timeout: 60_000 });
  await vi.waitUntil(async () => (await run.summary()).status !== "running", { timeout: 60_000 });
  expect(await run.outcome()).toMatchObject({ status: "done", output: "receipt 17" });
  expect(calls).toEqual(["pay", "ship"]);

  await postgres.crash();
  await stop();
});
