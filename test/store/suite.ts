import { flow, open, tool } from "convoke";
import { describe, expect, onTestFinished, test } from "vitest";
import { STORE_FORMAT } from "../../src/store/formats/migrations.js";
import { openStore } from "../../src/store/store.js";
import { spawnWorker } from "../crash/workers.js";
import { openApp, runOnce } from "../support/apps.js";

/** What the suite needs to know of a database. */
export interface Backend {
  /** A place where there is no store yet. It is cleared away when the test ends. */
  newLocation(): string | Promise<string>;
  /** Runs one statement behind the engine's back, and gives its rows. */
  query(location: string, sql: string): Promise<Record<string, unknown>[]>;
  /** The space that a closed store takes. */
  bytes(location: string): Promise<number>;
}

const echo = tool({ name: "echo", effect: "read", run: (input) => input });
const gated = tool({ name: "gated", effect: "once", approval: true, run: (input) => input });

const AWKWARD = [
  "nul \0 within",
  "lone \ud83d high",
  "lone \udc00 low",
  "退款 👩‍👩‍👧",
  `'"); drop table runs; --\\u0000`,
];

/** The same tests for every database, with none skipped. */
export function storeSuite({ newLocation, query, bytes }: Backend): void {
  describe("large results", () => {
    const PAGE = 100_000;
    const page = tool({ name: "page", effect: "read", run: (number) => String(number).padEnd(PAGE, "x") });
    const measure = tool({ name: "measure", effect: "read", run: (text) => text.length });
    const read = flow({ name: "read" })
      .step("page", page)
      .step("size", measure, { needs: ["page"] })
      .returns("size");
    const book = flow({ name: "book" })
      .each("pages", read, { items: ({ input }) => Array.from({ length: input }, (_, number) => number) })
      .returns(({ pages }) => pages.reduce((sum, size) => sum + size));

    async function storeOf(pages: number) {
      const store = await newLocation();
      const { app, outcome } = await runOnce(book, pages, { store });
      expect(outcome).toMatchObject({ status: "done", output: pages * PAGE });
      await app.close();
      return store;
    }

    test("row 12: storage grows in step with results, each kept once though the next step takes it", async () => {
      const [few, many] = [await bytes(await storeOf(20)), await bytes(await storeOf(200))];
      expect(many).toBeLessThan(10 * few);
      expect(many - few).toBeLessThan(1.15 * 180 * PAGE);
    });

    test("row 12: runs and asks are listed without their journals", async () => {
      const store = await storeOf(2);
      const { app } = await runOnce(gated, "this", { store });
      const lists = async () => ({ runs: await app.runs(), asks: await app.asks() });
      const before = await lists();
      expect(before).toMatchObject({
        runs: [{ name: "gated" }, { name: "book" }],
        asks: [{ input: "this" }],
      });

      for (const table of ["journal", "blobs"]) await query(store, `drop table ${table}`);
      expect(await lists()).toEqual(before);
    });
  });

  test.each(AWKWARD)("row 13: the text %j is stored and listed unchanged", async (text) => {
    const store = await newLocation();
    const keyed = tool({
      name: "keyed",
      effect: "once",
      approval: true,
      dedupe: () => text,
      run: (input) => input,
    });
    const long = { [text]: text.repeat(5000) };
    const first = await openApp({ store, runs: [keyed, echo] });
    await (await first.start(keyed, text, { id: "short" })).outcome();
    await (await first.start(echo, long, { id: "long" })).outcome();
    await (await first.start(gated, null, { id: "rejected" })).outcome();
    await first.close();

    const app = await openApp({ store, runs: [keyed, gated] });
    const [ask, other] = await app.asks();
    expect(ask.input).toBe(text);
    expect((await app.runs()).at(-1)?.request).toBe(text);
    expect((await (await app.approve(ask.id, { by: "ana" })).outcome()).output).toBe(text);
    expect((await (await app.start(keyed, text)).outcome()).output).toBe(text);
    expect((await (await app.run("long")).outcome()).output).toEqual(long);
    const rejected = await app.reject(other.id, { by: "ana", reason: text });
    expect((await rejected.trace()).tasks[0].decisions[0].reason).toBe(text);
  });

  test("a worker that has lost its run can neither take nor free the key of a later attempt", async () => {
    const { writeKeys, close } = await openStore(await newLocation());
    onTestFinished(close);
    const write = { tenant: "t", tool: "refund", key: "A-17", input: 5, run: "r", path: "p", origin: "r:p" };
    const [stale, current] = [1, 2].map((attempt) => ({ ...write, attempt }));
    const anyDoubt = { unknown: Infinity, other: Infinity };
    const elsewhere = () => writeKeys.look({ ...stale, run: "another" });

    expect(await writeKeys.claim(stale, anyDoubt, 1)).toEqual({ state: "free" });
    expect(await writeKeys.claim(current, anyDoubt, 2)).toEqual({ state: "free" });
    expect(await writeKeys.claim(stale, anyDoubt, 3)).toMatchObject({ state: "unknown" });
    await writeKeys.release(stale);
    expect(await elsewhere()).toMatchObject({ state: "unknown" });
    await writeKeys.release(current);
    expect(await elsewhere()).toEqual({ state: "free" });
  });

  test("a store of a newer format is refused, and left as it was", async () => {
    const store = await newLocation();
    await (await runOnce(gated, null, { store })).app.close();
    await query(store, `update store_format set version = ${STORE_FORMAT + 1}`);
    const contents = () =>
      Promise.all(
        ["store_format", "runs", "journal", "asks"].map((table) => query(store, `select * from ${table}`)),
      );
    const before = await contents();

    await expect(open({ store, runs: [gated] })).rejects.toMatchObject({
      code: "store",
      message: expect.stringMatching(`has format ${STORE_FORMAT + 1}.*Upgrade Convoke`),
    });
    expect(await contents()).toEqual(before);
  });

  test("several processes can create one store at once", { timeout: 120_000 }, async () => {
    const store = await newLocation();
    const ids = ["a", "b", "c", "d"];
    const workers = ids.map(() => spawnWorker({ store }));
    onTestFinished(() => Promise.all(workers.map((worker) => worker.kill())));
    await Promise.all(workers.map(({ loaded }) => loaded));
    await Promise.all(
      workers.map(async (worker, index) => {
        await worker.call("start", "echo", index, { id: ids[index] });
        await worker.call("finish", ids[index]);
      }),
    );

    const runs = await (await openApp({ store, drive: "none" })).runs({ status: "done" });
    expect(runs.map(({ id }) => id).sort()).toEqual(ids);
    expect(await query(store, "select version from store_format")).toEqual([{ version: STORE_FORMAT }]);
  });

  test("prune deletes only runs that have ended, and keeps their business keys", async () => {
    const store = await newLocation();
    let payments = 0;
    const run = () => ({ receipt: ++payments, terms: "x".repeat(50_000) });
    const refund = tool({ name: "refund", effect: "once", dedupe: ({ order }) => order, run });
    const app = await openApp({ store, runs: [refund, gated] });
    const paid = await (await app.start(refund, { order: "A-17" })).outcome();
    const waiting = await (await app.start(gated, "later")).outcome();

    expect(await app.prune({ olderThan: "1h" })).toBe(0);
    expect(await app.prune({ olderThan: 0 })).toBe(1);
    expect(await app.runs()).toMatchObject([{ id: waiting.id }]);
    expect(await query(store, "select distinct run from journal")).toHaveLength(1);
    expect(await query(store, "select run from blobs")).toEqual([]);

    expect((await (await app.start(refund, { order: "A-17" })).outcome()).output).toEqual(paid.output);
    const changed = await (await app.start(refund, { order: "A-17", cents: 1 })).outcome();
    expect(changed.asks).toMatchObject([{ kind: "write-conflict" }]);
    expect(payments).toBe(1);
    expect((await (await app.approve(waiting.asks[0].id, { by: "ana" })).outcome()).output).toBe("later");
  });
}
