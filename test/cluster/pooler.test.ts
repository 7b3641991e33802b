import { randomBytes } from "node:crypto";
import { open, remote, tool } from "convoke";
import { sql } from "kysely";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { servicesOf } from "../../src/runtime/app/app.js";
import { migrate } from "../../src/store/formats/migrations.js";
import { postgresDatabase } from "../../src/store/sql/postgres.js";
import { postgresAddress } from "../../src/store/sql/postgres-address.js";
import { serveQueue } from "../../src/worker/index.js";
import { ending } from "../remote/support.js";
import { openApp, tempStore } from "../support/apps.js";
import { installed, queryPostgres, startPgBouncer } from "../support/databases.js";

/** An empty database, so that Convoke's schema and BullMQ's are both made through the pooler. */
async function newDatabase() {
  const name = `d${randomBytes(6).toString("hex")}`;
  await queryPostgres(inject("postgres"), `create database ${name}`);
  return String(Object.assign(new URL(inject("postgres")), { pathname: name }));
}

async function pooled(settings) {
  const direct = await newDatabase();
  const pooler = await startPgBouncer(direct, settings);
  onTestFinished(pooler.close);
  return { direct, store: pooler.url };
}

async function schemasWithTables(database) {
  const own = "pg_tables where schemaname not in ('pg_catalog', 'information_schema')";
  const rows = await queryPostgres(database, `select distinct schemaname from ${own} order by 1`);
  return rows.map(({ schemaname }) => schemaname);
}

async function settingOf(app, name) {
  return (await sql`select current_setting(${name}) as value`.execute(servicesOf(app).store.db)).rows[0]
    .value;
}

describe.skipIf(!installed.pgbouncer)("through PgBouncer", () => {
  test.each([
    ["as it is installed", {}],
    ["told to ignore `options`", { ignore_startup_parameters: "options" }],
  ])("in session mode, %s, the store and the queue work in their own schemas", async (_, settings) => {
    const { direct, store } = await pooled({ default_pool_size: 60, ...settings });
    const runs = [remote({ name: "pay", queue: "payments", approval: true })];
    const starter = await openApp({ store, runs, drive: "own" });
    const run = await starter.start("pay", 5);
    const { asks } = await run.outcome();
    await starter.close();

    const pay = tool({ name: "pay", effect: "once", run: (cents) => `Paid ${cents}.` });
    const worker = await serveQueue(pay, { queue: "payments", store });
    onTestFinished(() => worker.close({ grace: 100 }));
    await openApp({ store, runs });
    // This app drives nothing, so the run reaches the other one as a job.
    const approver = await openApp({ store, runs, drive: "none" });
    expect((await ending(await approver.approve(asks[0].id, { by: "p" }))).output).toBe("Paid 5.");
    expect(await schemasWithTables(direct)).toEqual(["bullmq", "convoke"]);
  });

  test("Convoke's settings and the URL's own reach the session", async () => {
    const { store } = await pooled({});
    const options = encodeURIComponent(String.raw`-c statement_timeout=7000 --DateStyle=ISO,\ DMY`);
    const app = await openApp({ store: `${store}?schema=shop&options=${options}`, drive: "none" });
    const names = ["search_path", "idle_in_transaction_session_timeout", "statement_timeout", "datestyle"];
    expect(await Promise.all(names.map((name) => settingOf(app, name)))).toEqual([
      "shop",
      "5s",
      "7s",
      "ISO, DMY",
    ]);
  });

  test("transaction mode is refused with its remedy, and makes no table", async () => {
    const { direct, store } = await pooled({
      pool_mode: "transaction",
      ignore_startup_parameters: "options",
    });
    await expect(open({ store })).rejects.toThrow("pool_mode = session");
    expect(await schemasWithTables(direct)).toEqual([]);
  });
});

test("no table is made on a connection that has lost its settings", async () => {
  const direct = await newDatabase();
  const { db } = postgresDatabase(postgresAddress(direct));
  onTestFinished(() => db.destroy());
  await sql`reset all`.execute(db);
  await expect(migrate(db, "shop")).rejects.toThrow("has lost its settings");
  expect(await schemasWithTables(direct)).toEqual([]);
});

test.each([
  ["-c search_path=shop,public", "Use ?schema=NAME"],
  ["-e", "must be settings"],
  ["-c no_such_setting=1", "no_such_setting"],
])("the options %s are refused", async (options, advice) => {
  const store = `${tempStore()}&options=${encodeURIComponent(options)}`;
  await expect(open({ store })).rejects.toThrow(advice);
});
