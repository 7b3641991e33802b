import { tool, wait } from "convoke";
import { describe, expect, it } from "vitest";
import { gate } from "../support/apps.js";
import { codeOf, idsOf, startDesk } from "./desk.js";

describe("starting a run", () => {
  it("answers at once, or waits as long as it is asked to", async () => {
    const held = gate();
    const { as } = await startDesk({
      runs: [tool({ name: "slow", effect: "read", run: () => held.passed })],
    });
    const ann = await as("ann", "requester");
    const started = await ann.post("/v1/runs", { name: "slow" });
    expect([started.status, started.body.status]).toEqual([202, "running"]);
    const path = `/v1/runs/${started.body.id}`;
    expect((await ann.get(`${path}?wait=0.05`)).body).toMatchObject({
      status: "running",
      asks: [],
      missing: [],
    });
    const waiting = ann.get(`${path}?wait=true`);
    held.open("late");
    expect((await waiting).body).toMatchObject({ status: "done", output: "late", requester: "ann" });
  });

  it("takes only what the config's runs name, and hints at nothing else", async () => {
    const ann = await (await startDesk()).as("ann", "requester", { scopes: ["*"] });
    for (const name of ["inner", "innr"]) {
      const refused = await ann.post("/v1/runs", { name });
      expect(codeOf(refused)).toBe("404 not-found");
      expect(refused.body.error.message.replace(`"${name}"`, "")).not.toContain("inner");
    }
    expect((await ann.post("/v1/runs", { name: "ecko" })).body.error.message).toContain(
      'Did you mean "echo"?',
    );
  });

  it("names the field of a bad input, and stores nothing", async () => {
    const ann = await (await startDesk()).as("ann", "requester");
    const refused = await ann.post("/v1/runs", { name: "pay", input: { cents: "five" } });
    expect([codeOf(refused), refused.body.error.message]).toEqual([
      "400 bad-input",
      expect.stringContaining("cents"),
    ]);
    expect((await ann.get("/v1/runs")).body.runs).toEqual([]);
  });

  it("grants a key's scopes and no others, whatever its role", async () => {
    const { as } = await startDesk();
    const refused = await (await as("a", "admin")).post("/v1/runs", { name: "scoped" });
    expect([refused.status, refused.body.error.message]).toEqual([
      403,
      expect.stringContaining("orders:read"),
    ]);
    for (const scopes of [["orders:read"], ["*"]]) {
      expect((await (await as("b", "requester", { scopes })).run("scoped")).output).toBe("inside");
    }
  });
});

describe("an id", () => {
  it.each(["a/b/../c", "100% ?#&+ x", "%2F%25", "退货 🙂", "...", "a\\b", '"><script>'])(
    "may be %s",
    async (id) => {
      const ann = await (await startDesk()).as("ann", "requester");
      await ann.run("echo", 1, { id });
      for (const rest of ["", "/trace"]) {
        expect((await ann.get(`/v1/runs/${encodeURIComponent(id)}${rest}`)).body).toMatchObject({
          id,
          output: 1,
        });
      }
    },
  );

  it.each([".", "..", "", "a\u0000", "x".repeat(201)])(
    "is refused where it could not be read back",
    async (id) => {
      const ann = await (await startDesk()).as("ann", "requester");
      expect(codeOf(await ann.post("/v1/runs", { name: "echo", id }))).toBe("400 bad-input");
    },
  );

  it("gives the same run to many at once, and does not collide across tenants", async () => {
    const { as, models } = await startDesk();
    const ann = await as("ann", "requester");
    const runs = await Promise.all([1, 2, 3, 4].map(() => ann.run("writer", "Hi", { id: "T-1" })));
    expect([runs.map(({ status }) => status), models.writer.calls.length]).toEqual([
      Array(4).fill("done"),
      1,
    ]);
    const foreign = await as("ann", "requester", { tenant: "other" });
    expect(await foreign.run("echo", "theirs", { id: "T-1" })).toMatchObject({ id: "T-1", output: "theirs" });
  });

  it("tells another requester nothing of its run, even if they guess the input", async () => {
    const { as } = await startDesk();
    const [ann, bob] = [await as("ann", "requester"), await as("bob", "requester")];
    await ann.run("echo", "right", { id: "T-1" });
    const guess = (input) => bob.run("echo", input, { id: "T-1" });
    expect((await guess("right")).error.code).toBe("conflict");
    expect(await guess("right")).toEqual(await guess("wrong"));
    for (const path of ["/v1/runs/ID", "/v1/runs?after=ID"]) {
      const said = async (id) => JSON.stringify((await bob.get(path.replace("ID", id))).body).replace(id, "");
      expect(await said("T-1")).toBe(await said("T-2"));
    }
  });
});

it("keeps an Idempotency-Key private to its user", async () => {
  const { as } = await startDesk();
  const [ann, bob] = [await as("ann", "requester"), await as("bob", "requester")];
  const start = (caller, input) =>
    caller.post("/v1/runs", { name: "echo", input }, { "idempotency-key": "k" });
  const { id } = (await start(ann, 1)).body;
  expect((await start(ann, 1)).body.id).toBe(id);
  expect(codeOf(await start(ann, 2))).toBe("409 conflict");
  expect((await start(bob, 2)).body).toMatchObject({ requester: "bob", input: 2 });
  expect(codeOf(await bob.post("/v1/runs", { name: "echo", id }))).toBe("400 bad-input");
});

it("lists runs by page and filter, and shows a requester only their own", async () => {
  const { as } = await startDesk();
  const [ann, bob, viewer] = [
    await as("ann", "requester"),
    await as("bob", "requester"),
    await as("v", "viewer"),
  ];
  for (const id of ["a1", "a2", "a3", "a4"]) await ann.run("echo", `parcel ${id}`, { id });
  await bob.run("broken", "refund", { id: "b1" });
  const list = async (caller, query) => idsOf((await caller.get(`/v1/runs?${query}`)).body.runs);
  const first = (await ann.get("/v1/runs?limit=2")).body;
  const second = (await ann.get(`/v1/runs?limit=2&after=${first.next}`)).body;
  expect([idsOf(first.runs), idsOf(second.runs), second.next]).toEqual([["a4", "a3"], ["a2", "a1"], null]);
  expect(await list(ann, "requester=bob")).toEqual([]);
  expect(await list(ann, "search=refund")).toEqual([]);
  for (const query of ["requester=bob", "status=failed", "name=broken", "search=refund"]) {
    expect(await list(viewer, query)).toEqual(["b1"]);
  }
  for (const query of ["limit=0", "limit=9999", "status=odd", "name=a%20b", "search=%00"]) {
    expect(codeOf(await viewer.get(`/v1/runs?${query}`))).toBe("400 bad-input");
  }
});

it("signals, cancels and retries", async () => {
  let calls = 0;
  const run = () => (++calls > 1 ? "mended" : Promise.reject(new Error("Down.")));
  const { as } = await startDesk({ runs: [tool({ name: "flaky", effect: "read", retries: 0, run })] });
  const ann = await as("ann", "requester");
  const after = async (name, action, body?) => {
    const { id } = await ann.run(name, {});
    expect((await ann.post(`/v1/runs/${id}/${action}`, body)).status).toBe(200);
    return (await ann.get(`/v1/runs/${id}?wait=30`)).body;
  };
  expect((await after("parcel", "signals", { name: "arrived", value: 7 })).output).toBe(7);
  expect((await after("parcel", "cancel")).status).toBe("cancelled");
  const retried = await after("flaky", "retry");
  expect(retried.output).toBe("mended");
  expect(codeOf(await ann.post(`/v1/runs/${retried.id}/retry`))).toBe("409 conflict");
});

it("shows a run's history, its trace at each point, and a model call's prompt", async () => {
  const admin = await (await startDesk()).as("admin", "admin");
  const path = `/v1/runs/${(await admin.run("desk", "Where is it?")).id}`;
  const { commits } = (await admin.get(`${path}/history`)).body;
  const at = async ({ seq }) => (await admin.get(`${path}/trace?at=${seq}`)).body;
  expect(await at(commits[0])).toMatchObject({ status: "running", plans: [] });
  const trace = await at(commits.at(-1));
  expect(trace).toMatchObject({ status: "done", output: "It has shipped." });
  const call = trace.tasks.findLast(({ kind }) => kind === "model");
  expect((await admin.get(`${path}/prompt?path=${call.path}`)).body.system).toContain("Be brief.");
  expect(codeOf(await admin.get(`${path}/prompt?path=nowhere`))).toBe("404 not-found");
});

it("refuses a requester's signal to their own run unless the wait allows it, and takes an admin's", async () => {
  const back = wait({ name: "back", signal: "parcel-back" });
  const { as } = await startDesk({ runs: [back] });
  const ann = await as("ann", "requester");
  const { id } = await ann.run("back", null);
  const send = async (who) => (await who.post(`/v1/runs/${id}/signals`, { name: "parcel-back" })).status;
  expect([await send(ann), await send(await as("ops", "admin"))]).toEqual([403, 200]);
});
