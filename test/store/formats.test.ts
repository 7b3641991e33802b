import { readFileSync } from "node:fs";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { STORE_FORMAT } from "../../src/store/formats/migrations.js";
import { fixtureProject, inputFor, KINDS, LONG_TEXT } from "../fixtures/project.js";
import { openApp, tempStore } from "../support/apps.js";

const FORMATS = Array.from({ length: STORE_FORMAT }, (_, index) => index + 1);

describe.each(FORMATS)("a store frozen at format %i", (format) => {
  async function thaw() {
    const store = tempStore();
    new Database(store)
      .exec(readFileSync(new URL(`../fixtures/format-${format}.sql`, import.meta.url), "utf8"))
      .close();
    const { config, paid } = fixtureProject();
    return { app: await openApp({ ...config, store, drive: "own" }), paid };
  }
  const finished = (id: string) => ({ id, status: "done", output: `paid ${id}` });

  test("lists its runs and asks, and today's code can continue them all", async () => {
    const { app } = await thaw();
    const ids = KINDS.flatMap((kind) => ["done", "waiting", "failed"].map((state) => `${kind}-${state}`));
    const listed = (await app.runs()).map(({ name, status }) => `${name}-${status}`);
    expect(listed.reverse()).toEqual([...ids, "wait-waiting", "echo-done", "flow-running"]);
    expect(await app.asks()).toMatchObject(
      KINDS.map((kind) => ({ kind: "approval", run: `${kind}-waiting` })),
    );
    expect(await app.stranded()).toEqual([]);
  });

  test.each(KINDS)("finishes its %s runs, and pays only what was unpaid", async (kind) => {
    const { app, paid } = await thaw();
    const [done, waiting, failed] = ["done", "waiting", "failed"].map((state) => `${kind}-${state}`);

    expect(await (await app.start(kind, inputFor(done), { id: done })).outcome()).toMatchObject(
      finished(done),
    );
    const [ask] = await app.asks({ run: waiting });
    expect(await (await app.approve(ask.id, { by: "ana" })).outcome()).toMatchObject(finished(waiting));
    const run = await app.run(failed);
    await run.retry();
    expect(await run.outcome()).toMatchObject(finished(failed));
    expect((await (await app.start("tool", inputFor(done))).outcome()).output).toBe(`paid ${done}`);
    expect(paid).toEqual([waiting, failed]);
  });

  test("asks about the payment that was cut off", async () => {
    const { app, paid } = await thaw();
    const { asks } = await (await app.run("flow-running")).outcome();
    expect(asks).toMatchObject([{ kind: "outcome-unknown", input: inputFor("flow-running") }]);
    const run = await app.answer(asks[0].id, { by: "ana", value: "paid flow-running" });
    expect(await run.outcome()).toMatchObject(finished("flow-running"));
    expect(paid).toEqual([]);
  });

  test("takes the signal that a run waits for, and gives back a long value", async () => {
    const { app } = await thaw();
    const run = await app.run("wait-waiting");
    await run.signal("parcel", "back");
    expect(await run.outcome()).toMatchObject({ status: "done", output: "back" });
    expect((await (await app.run("echo-done")).outcome()).output).toBe(LONG_TEXT);
  });
});
