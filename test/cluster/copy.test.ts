import { tool } from "convoke";
import { expect, test } from "vitest";
import { servicesOf } from "../../src/runtime/app/app.js";
import { createKey } from "../../src/server/index.js";
import { copyStore } from "../../src/store/copy.js";
import { gate, openApp, tempFile, tempStore } from "../support/apps.js";
import { queryPostgres } from "../support/databases.js";

const echo = tool({ name: "echo", effect: "read", run: (input) => input });
const LONG = "nul \0, lone \ud83d, 退款 ".repeat(5000);

test("a copy has every row, and its waiting runs and business keys go on", async () => {
  const paid = [];
  const refund = tool({
    name: "refund",
    effect: "once",
    approval: (id) => id === "B",
    dedupe: String,
    run: (id) => paid.push(id),
  });
  const [from, to] = [tempFile(), tempStore()];
  const laptop = await openApp({ store: from, runs: [echo, refund] });
  const finish = async (app, runnable, input, id?) => (await app.start(runnable, input, { id })).outcome();
  await Promise.all(Array.from({ length: 40 }, (_, index) => finish(laptop, echo, index)));
  await finish(laptop, echo, LONG, "long");
  await finish(laptop, refund, "A");
  await finish(laptop, refund, "B");
  await createKey(laptop, { user: "ana", roles: ["admin"] });
  const contents = (app) =>
    Promise.all([
      app.runs(),
      app.asks(),
      app.overview(),
      servicesOf(app).store.db.selectFrom("api_keys").selectAll().execute(),
    ]);
  const before = await contents(laptop);
  await laptop.close();

  expect(await copyStore(from, to)).toMatchObject({ runs: 43, asks: 1, blobs: 1, writes: 1, api_keys: 1 });
  const app = await openApp({ store: to, runs: [echo, refund] });
  expect(await contents(app)).toEqual(before);
  expect((await (await app.run("long")).outcome()).output).toBe(LONG);
  expect((await (await app.approve(before[1][0].id, { by: "ana" })).outcome()).status).toBe("done");
  await finish(app, refund, "A");
  expect(paid).toEqual(["A", "B"]);

  await expect(copyStore(from, to)).rejects.toMatchObject({
    code: "conflict",
    message: expect.stringContaining("not empty"),
  });
});

test("a store whose runs are being driven is not copied", async () => {
  const [from, to] = [tempFile(), tempStore()];
  const done = gate();
  const app = await openApp({ store: from });
  await app.start(tool({ name: "slow", effect: "read", run: () => done.passed }));
  // However slow this machine is, the lease is then current.
  const { leases } = servicesOf(app).store;
  const renew = leases.renew;
  leases.renew = (owner, keys) => renew(owner, keys, Date.now() + 600_000);
  await expect
    .poll(async () => (await servicesOf(app).store.lists.unfinished())[0].due_at, { timeout: 40_000 })
    .toBeGreaterThan(Date.now() + 60_000);

  await expect(copyStore(from, to)).rejects.toMatchObject({
    code: "conflict",
    message: expect.stringContaining("Stop it"),
  });
  expect(await queryPostgres(to, "select from runs")).toEqual([]);
  done.open();
});

test("a missing source and a target that is not PostgreSQL are refused", async () => {
  await expect(copyStore(tempFile(), tempStore())).rejects.toMatchObject({ code: "not-found" });
  await expect(copyStore(import.meta.filename, tempFile())).rejects.toMatchObject({ code: "bad-usage" });
});

test("a copy has a requester's facts, and what they deleted stays deleted", async () => {
  const [from, to] = [tempFile(), tempStore()];
  const laptop = await openApp({ store: from, runs: [echo] });
  const ann = { tenant: "default", requester: "ann" };
  const say = async (text) =>
    (await laptop.start(echo, text, { thread: "a", requester: { id: "ann" } })).outcome();
  await say("I like tea.");
  await laptop.memory(ann).clear();
  await say("I like coffee.");
  const fact = { topic: "drink", text: "nul \0 咖啡", at: Date.now() + 1, source: {} };
  await servicesOf(laptop).store.facts.keep(ann, fact);
  await laptop.close();

  expect(await copyStore(from, to)).toMatchObject({ facts: 1, forgettings: 1 });
  const memory = (await openApp({ store: to })).memory(ann);
  expect(await memory.facts()).toMatchObject([{ text: fact.text }]);
  expect(await memory.search("like")).toMatchObject([{ text: "I like coffee." }]);
});
