import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadProject, remote, team } from "convoke";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { servicesOf } from "../../src/runtime/app/app.js";
import { gate, runOnce, tempDir } from "../support/apps.js";
import { client } from "../support/server.js";
import { callBack, ending, SECRET, scriptedWorker, serve, startHub } from "./support.js";

const output = z.object({ price: z.number(), currency: z.string() });
const QUOTE = { price: 5, currency: "EUR" };
const DONE = { status: "done", output: QUOTE };
const ACCEPT = () => ({ status: "accepted" });

async function begin(answer, options = {}) {
  const worker = await scriptedWorker(answer);
  const quote = remote({
    name: "quote",
    url: worker.url,
    secret: SECRET,
    output,
    effect: "read",
    ...options,
  });
  const hub = await startHub({ runs: [quote] });
  return { ...hub, worker, quote, run: await hub.app.start(quote, { sku: "A" }) };
}

describe("a worker that answers at once", () => {
  it("is sent a signed task with the plan's goal, and its summary and confidence are kept", async () => {
    const worker = await scriptedWorker(() => ({ ...DONE, summary: "Five euros.", confidence: 0.9 }));
    const quote = remote({ name: "quote", url: worker.url, secret: SECRET, output, effect: "read" });
    const tasks = [{ task_id: "t1", assignee: "quote", description: "Price it", input: { sku: "A" } }];
    const plan = { goal: "Buy A", constraints: ["in euros"], tasks, returns: "t1" };
    const desk = team({ name: "desk", members: [quote], output });
    const { outcome, run } = await runOnce(desk, {}, {}, { plan, tenant: "acme", requester: { id: "ann" } });
    expect(outcome).toMatchObject({ status: "done", output: QUOTE, confidence: 0.9 });
    expect((await run.trace()).tasks.at(-1).summary).toBe("Five euros.");
    const [sent] = worker.of("task");
    expect(sent).toMatchObject({
      ...{
        type: "quote",
        input: { sku: "A" },
        output_schema: { required: ["price", "currency"] },
        callback: null,
      },
      ...{
        goal: "Buy A",
        constraints: ["in euros"],
        description: "Price it",
        tenant: "acme",
        requester: { id: "ann" },
      },
      ...{ attempt: 1, depth: 0, stale_ok: false, format_style: "structured" },
    });
    expect(sent.headers.traceparent).toMatch(new RegExp(`^00-${sent.chain_id}-[0-9a-f]{16}-01$`));
  });

  it("is retried under one key, as a new task each time", async () => {
    const { run, worker } = await begin(
      ({ attempt }) => (attempt < 2 ? { status: "failed", message: "Oops." } : DONE),
      { effect: "idempotent" },
    );
    expect((await run.outcome()).output).toEqual(QUOTE);
    const distinct = (field) => new Set(worker.of("task").map((task) => task[field])).size;
    expect([distinct("idempotency_key"), distinct("task_id")]).toEqual([1, 2]);
  });

  it.each([
    ["another task's id", () => ({ ...DONE, task_id: "other" }), /another "task_id"/],
    ["a missing field", () => ({ status: "done", output: { price: 5 } }), /currency/],
    ["no output", () => ({ status: "done" }), /output/],
    ["over 10 MB", () => ({ status: "done", output: "x".repeat(11 * 2 ** 20) }), /limit of 10 MB/],
    ["a page", (_, response) => void response.end("<h1>private</h1>"), /its reply is not JSON\.$/],
    [
      "a redirect",
      (_, response) => void response.writeHead(307, { location: "/next" }).end(),
      /none is followed/,
    ],
  ])("settles nothing with %s", async (_, answer, message) => {
    const { run, worker } = await begin(answer, { retries: 0 });
    expect(await run.outcome()).toMatchObject({
      status: "failed",
      error: { message: expect.stringMatching(message) },
    });
    expect(worker.of("task")).toHaveLength(1);
  });

  it.each([
    ["says that it failed", () => ({ status: "failed", message: "Oops." }), "waiting", 1],
    ["hangs up", (_, response) => void response.destroy(), "waiting", 1],
    ["answers 503", (_, response) => void response.writeHead(503).end(), "waiting", 1],
    ["answers 404", (_, response) => void response.writeHead(404).end(), "failed", 2],
    ["says that it did nothing", () => ({ status: "unavailable", message: "Later." }), "failed", 2],
    ["refuses", () => ({ status: "refused", code: "not-found", message: "No." }), "failed", 1],
  ])(
    "counts as once by default, and is repeated only if it did nothing: it %s",
    async (_, answer, status, sent) => {
      const { run, worker } = await begin(answer, { effect: undefined, retries: 1 });
      const { asks, ...outcome } = await run.outcome();
      expect([outcome.status, worker.of("task").length]).toEqual([status, sent]);
      expect(asks.map(({ kind }) => kind)).toEqual(status === "waiting" ? ["outcome-unknown"] : []);
    },
  );

  it("is told of a cancel while it works", async () => {
    const { run, worker } = await begin(() => gate().passed);
    const { task_id } = await worker.got("task");
    await run.cancel();
    expect((await worker.got("cancel")).task_id).toBe(task_id);
  });

  it("bids, or is passed over", async () => {
    const offer = { confidence: 0.8, cost: 3, load: 0.5 };
    const { app, quote } = await begin(({ input }) => ({ status: "bid", ...offer, ...input }));
    const bid = (input) =>
      servicesOf(app).remotes.bid("acme", quote.spec, input, new AbortController().signal);
    expect([await bid({}), await bid({ confidence: 7 })]).toEqual([offer, undefined]);
  });
});

describe("a worker that accepts", () => {
  it("settles its task once, and neither token, secret nor address is stored with the run", async () => {
    const { run, worker, app } = await begin(ACCEPT);
    expect((await run.outcome()).status).toBe("waiting");
    const task = await worker.got("task");
    const { db } = servicesOf(app).store;
    const dump = async (table) => JSON.stringify(await db.selectFrom(table).selectAll().execute());
    const held = await dump("remote_attempts");
    expect((await callBack(task, { ...DONE, summary: `By ${task.callback.token}` })).status).toBe(200);
    expect((await callBack(task, { ...DONE, output: { ...QUOTE, price: 6 } })).status).toBe(401);
    expect(await ending(run)).toMatchObject({ status: "done", output: QUOTE });
    const stored = held + (await dump("journal")) + (await dump("specs"));
    for (const secret of [task.callback.token, SECRET, worker.url]) expect(stored).not.toContain(secret);
  });

  it("may call back before it has answered", async () => {
    const { run } = await begin(async (task) => (await callBack(task, DONE)) && ACCEPT());
    expect(await ending(run)).toMatchObject({ status: "done", output: QUOTE });
  });

  it("cannot settle another task with its token, nor its own under another id", async () => {
    const { app, run, worker, quote, admin } = await begin(ACCEPT);
    const first = await worker.got("task");
    const other = await app.start(quote, { sku: "B" });
    const second = await worker.got("task", 2);
    expect((await callBack(second, DONE, first.callback.token)).status).toBe(401);
    expect((await callBack(second, DONE, admin.key)).status).toBe(401);
    expect((await callBack(first, { ...DONE, task_id: second.task_id })).status).toBe(400);
    expect(
      (await client(first.callback.url.split("/v1")[0], first.callback.token).get("/v1/me")).status,
    ).toBe(401);
    expect([(await run.outcome()).status, (await other.outcome()).status]).toEqual(["waiting", "waiting"]);
  });

  it("is told which fields are missing", async () => {
    const { run, worker } = await begin(ACCEPT);
    await run.outcome();
    const { status, body } = await callBack(await worker.got("task"), {
      status: "done",
      output: { price: 5 },
    });
    expect([status, body.error.message]).toEqual([400, expect.stringContaining("currency")]);
    expect((await ending(run)).error.code).toBe("bad-output");
  });

  it("is cancelled at its deadline, and its late result does not settle the next attempt", async () => {
    const second = gate();
    const { run, worker } = await begin(({ attempt }) => (attempt === 1 ? ACCEPT() : second.passed), {
      deadline: 200,
    });
    const first = await worker.got("task");
    await worker.got("task", 2);
    expect((await worker.got("cancel")).task_id).toBe(first.task_id);
    expect((await callBack(first, { ...DONE, output: { ...QUOTE, price: 1 } })).status).toBe(409);
    second.open(DONE);
    expect((await ending(run)).output).toEqual(QUOTE);
  });

  it("can still report a write after its deadline, which spares a person the question", async () => {
    const { run, worker } = await begin(ACCEPT, { deadline: 200, effect: "once" });
    expect((await ending(run)).asks[0].kind).toBe("outcome-unknown");
    await callBack(await worker.got("task"), DONE);
    expect(await run.outcome()).toMatchObject({ status: "done", output: QUOTE });
  });

  it("is told of a cancel", async () => {
    const { run, worker } = await begin(ACCEPT);
    await run.outcome();
    await run.cancel();
    expect((await worker.got("cancel")).task_id).toBe((await worker.got("task")).task_id);
    expect((await callBack(await worker.got("task"), DONE)).status).toBe(409);
  });
});

it("says what is wrong with a remote's options, without repeating its secret", () => {
  const options = { name: "quote", url: "http://127.0.0.1:9", secret: SECRET };
  expect(() => remote({ ...options, secret: "hunter2" })).toThrow(
    /^remote "quote" needs "secret" to be(?!.*hunter2)/,
  );
  expect(() => remote({ ...options, url: "127.0.0.1:9" })).toThrow('needs "url" to be');
  expect(() => remote({ ...options, deadlin: "1h" })).toThrow('Did you mean "deadline"?');
});

it("takes a remote from YAML, and says so when its secret is not the worker's", async () => {
  const { url } = await serve(remote({ name: "quote", url: "http://127.0.0.1:9", secret: SECRET }));
  const file = join(tempDir(), "convoke.yaml");
  vi.stubEnv("QUOTE_SECRET", SECRET.replace("BwcH", "AAAA"));
  writeFileSync(
    file,
    `remotes:\n  quote: { url: "${url}", secret: "\${QUOTE_SECRET}", retries: 0 }\nruns: [quote]\n`,
  );
  const [quote] = (await loadProject(file)).config.runs;
  expect((await runOnce(quote)).outcome.error.message).toContain("refused the signature");
});
