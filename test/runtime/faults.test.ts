import Database from "better-sqlite3";
import { tool } from "convoke";
import { expect, it, onTestFinished, vi } from "vitest";
import { Faults } from "../../src/define/faults.js";
import { loadProject } from "../../src/project/load.js";
import { openApp, tempFile } from "../support/apps.js";
import { project } from "../support/cli.js";
import { startServer } from "../support/server.js";

const runs = [tool({ name: "echo", effect: "read", run: (input) => input })];
const SWEEP = /^The sweep for due runs failed.*no such table: runs/;
const PATIENTLY = { timeout: 20_000 };

/** Takes a table away from under an open app. Gives a function that puts it back. */
function breakTable(store: string, table: string) {
  const run = (sql: string) => new Database(store).exec(sql).close();
  run(`alter table ${table} rename to away`);
  return () => run(`alter table away rename to ${table}`);
}

function refuseCommits(store: string, message: string) {
  const run = (sql: string) => new Database(store).exec(sql).close();
  run(`create trigger refuse before insert on journal begin select raise(abort, '${message}'); end`);
  return () => run("drop trigger refuse");
}

function standardError() {
  const lines = [];
  const spy = vi.spyOn(console, "error").mockImplementation((line) => lines.push(line));
  onTestFinished(() => spy.mockRestore());
  return lines;
}

it("tells onError of a sweep that the store fails, logs nothing, and goes on once the store is back", async () => {
  const [store, heard, lines] = [tempFile(), [], standardError()];
  const app = await openApp({ store, runs, onError: (error) => heard.push(error) });
  const mend = breakTable(store, "runs");
  await vi.waitFor(() => expect(heard.length).toBeGreaterThan(1), PATIENTLY);
  mend();
  expect(heard[0]).toMatchObject({ code: "store", message: expect.stringMatching(SWEEP) });
  expect(await (await app.start("echo", 1)).outcome()).toMatchObject({ output: 1 });
  expect(lines).toEqual([]);
});

it("tells onError of a result that the store cannot take yet, and keeps the result", async () => {
  const [store, heard] = [tempFile(), []];
  let mend: () => void;
  const pay = tool({
    name: "pay",
    effect: "once",
    run() {
      mend = refuseCommits(store, "disk full");
      return "paid";
    },
  });
  const app = await openApp({ store, runs: [pay], onError: ({ message }) => heard.push(message) });
  const run = await app.start(pay);
  await vi.waitFor(() => expect(heard.join("\n")).toMatch(/^A run is waiting for the store/m), PATIENTLY);
  mend();
  await vi.waitFor(async () => expect(await run.outcome()).toMatchObject({ output: "paid" }), PATIENTLY);
});

it("writes a fault to standard error where there is no onError and no server", async () => {
  const [store, lines] = [tempFile(), standardError()];
  await openApp({ store, runs });
  breakTable(store, "runs");
  await vi.waitFor(() => expect(lines).toHaveLength(1), PATIENTLY);
  expect(lines[0].replace("convoke: ", "")).toMatch(SWEEP);
});

it("writes a fault to the server's log where there is a server", async () => {
  const [store, lines] = [tempFile(), standardError()];
  const { logs } = await startServer({ store, runs });
  breakTable(store, "runs");
  const line = expect.objectContaining({ level: 50, msg: expect.stringMatching(SWEEP) });
  await vi.waitFor(() => expect(logs).toContainEqual(line), PATIENTLY);
  expect(lines).toEqual([]);
});

it("takes onError in YAML as the name of the module's function", async () => {
  const { dir } = project({
    "convoke.yaml": "module: module.ts\nonError: hear\ntools:\n  heard: { effect: read, run: heard }\n",
    "module.ts": `const all = [];
export const hear = (error) => all.push(error.message);
export const heard = () => all;
hear.all = all;`,
  });
  const [{ config }, store] = [await loadProject(dir), tempFile()];
  await openApp({ ...config, store });
  breakTable(store, "runs");
  await vi.waitFor(() => expect(config.onError.all[0]).toMatch(SWEEP), PATIENTLY);
});

it("redacts a model's key from the fault and its stack", async () => {
  const [store, heard, apiKey] = [tempFile(), [], "sk-0123456789abcdef"];
  const models = { m: { model: "openai/gpt-5", apiKey } };
  const leak = tool({ name: "leak", effect: "read", run: () => void refuseCommits(store, `saw ${apiKey}`) });
  const app = await openApp({ store, runs: [leak], models, onError: (error) => heard.push(error) });
  await app.start(leak);
  await vi.waitFor(() => expect(heard[0].message).toContain("saw [redacted]"), PATIENTLY);
  expect(heard[0].stack).not.toContain(apiKey);
  expect(heard[0].cause).toBeUndefined();
});

it("logs each kind of fault once a minute, with a count of those that it skipped", () => {
  const lines = standardError();
  let now = 0;
  const { report } = new Faults(undefined, String, () => now);
  for (; now <= 60_000; now += 200) report("A failed")(new Error("down"));
  report("B failed")(new Error("down"));
  expect(lines).toEqual([
    "convoke: A failed: down",
    "convoke: A failed (and 299 times before): down",
    "convoke: B failed: down",
  ]);
});

it.each([
  ["throws", () => JSON.parse("")],
  ["rejects", async () => JSON.parse("")],
])("logs the fault after all if onError %s", async (_, onError) => {
  const lines = standardError();
  new Faults(onError, String, Date.now).report("A failed")(new Error("down"));
  await vi.waitFor(() =>
    expect(lines).toEqual(["convoke: A failed: down", expect.stringMatching(/^convoke: onError threw/)]),
  );
});
