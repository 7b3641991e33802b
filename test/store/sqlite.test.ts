import { readFileSync, statSync, writeFileSync } from "node:fs";
import Database from "better-sqlite3";
import { open, tool } from "convoke";
import { describe, expect, onTestFinished, test } from "vitest";
import { configOf } from "../crash/project.js";
import { spawnWorker } from "../crash/workers.js";
import { gate, openApp, tempDir, tempStore } from "../support/apps.js";
import { storeSuite } from "./suite.js";

async function query(file: string, sql: string) {
  const database = new Database(file);
  try {
    const statement = database.prepare(sql);
    if (statement.reader) return statement.all();
    statement.run();
    return [];
  } finally {
    database.close();
  }
}

function storeError(...words: string[]) {
  return { code: "store", message: expect.toSatisfy((text) => words.every((word) => text.includes(word))) };
}

describe("SQLite", () => {
  storeSuite({ newLocation: tempStore, query, bytes: async (file) => statSync(file).size });
});

describe("a SQLite file", () => {
  test("that is not a database is refused, and left as it was", async () => {
    const store = tempStore();
    const text = "order,cents\nA-17,4200\n".repeat(100);
    writeFileSync(store, text);
    await expect(open({ store })).rejects.toMatchObject(
      storeError(store, "not a database", "Name a Convoke store"),
    );
    expect(readFileSync(store, "utf8")).toBe(text);
  });

  test("that holds someone else's tables is refused, and left as it was", async () => {
    const store = tempStore();
    await query(store, "create table orders (id text)");
    const before = readFileSync(store);
    await expect(open({ store })).rejects.toMatchObject(storeError(store, '"orders"', "not a Convoke store"));
    expect(readFileSync(store)).toEqual(before);
  });

  test("that is a folder is refused", async () => {
    const store = tempDir();
    await expect(open({ store })).rejects.toMatchObject(storeError(store, "names a file"));
  });

  test("that is locked fails the call, and loses neither a run nor a result", async () => {
    const store = tempStore();
    const [entered, paid] = [gate(), gate<string>()];
    let payments = 0;
    const run = () => {
      payments += 1;
      entered.open();
      return paid.passed;
    };
    const pay = tool({ name: "pay", effect: "once", run });
    const app = await openApp({ store, runs: [pay] });
    const before = await app.start(pay, null, { id: "before" });
    await entered.passed;

    const lock = new Database(store);
    lock.exec("begin immediate");
    paid.open("receipt 17");
    const replies = await Promise.allSettled([before.outcome(), app.start(pay, null, { id: "during" })]);
    lock.close();

    for (const { reason } of replies) expect(reason).toMatchObject(storeError(store, "locked", "try again"));
    expect(await before.outcome()).toMatchObject({ status: "done", output: "receipt 17" });
    expect(await app.runs()).toMatchObject([{ id: "before" }]);
    expect(payments).toBe(1);
  });

  test("that can grow no more fails the call, and keeps every run that it accepted", async () => {
    const store = tempStore();
    // A real limit on the size of files: 1 or 2 MB, by the shell's size of block.
    const worker = spawnWorker({ store, under: ["sh", "-c", 'ulimit -f 2048 && exec "$@"', "sh"] });
    onTestFinished(worker.kill);
    const inputOf = (id: string) => id.padEnd(100_000, "x");
    const accepted: string[] = [];
    const fill = async () => {
      for (let id = 0; id < 100; id++) {
        await worker.call("start", "echo", inputOf(`r${id}`), { id: `r${id}` });
        accepted.push(`r${id}`);
      }
    };
    await expect(fill()).rejects.toMatchObject(
      storeError(store, "full", "Nothing that was acknowledged is lost"),
    );
    await worker.kill();

    const app = await openApp({ ...configOf({}), store });
    expect(accepted.length).toBeGreaterThan(2);
    expect((await app.runs()).map(({ id }) => id).reverse()).toEqual(accepted);
    for (const id of accepted) expect((await (await app.run(id)).outcome()).output).toBe(inputOf(id));
    expect(await query(store, "pragma integrity_check")).toEqual([{ integrity_check: "ok" }]);
  });
});
