/** A requester cannot take their run past a person, nor have one overruled. Its models are scripted. */
import { randomUUID } from "node:crypto";
import { agent, flow, panel, router, team, tool, unavailable, wait } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it } from "vitest";
import { askFacts } from "../../src/cli/report.js";
import { servicesOf } from "../../src/runtime/app/app.js";
import { appendLocked, findRun, loadRun } from "../../src/runtime/append.js";
import { startServer } from "../support/server.js";
import { codeOf } from "./desk.js";

const read = (name, run, more = {}) => tool({ name, effect: "read", retries: 0, run, ...more });
const only = (name, step) => flow({ name }).step("a", step).returns("a");
const planOf = (assignee) =>
  scriptedModel(() => ({ json: { tasks: [{ task_id: "t1", assignee, input: "$input" }], returns: "t1" } }));

async function setUp() {
  const paid = [];
  const outage = { on: true };
  const pay = (name, more = {}) =>
    tool({ name, effect: "once", approval: true, run: (input) => paid.push(input) && "Paid.", ...more });
  const refund = pay("refund");
  const flaky = read("flaky", () => (outage.on ? unavailable("Down.") : "Up."));
  const unsure = read("unsure", (_, context) => context.doubt(0.2, "Old.") ?? "Maybe.");
  const led = (name, member, more = {}) =>
    team({ name, lead: { model: member.name }, members: [member], ...more });
  const runs = [
    refund,
    only("in_flow", refund),
    pay("keyed", { dedupe: ({ order }) => order }),
    pay("primary", { approval: false, retries: 0, fallbacks: [refund], run: () => unavailable("Down.") }),
    led("reviewed", refund, { review: true }),
    led("stuck", flaky),
    led("doubts", unsure, { onDoubt: "ask" }),
    pay("lost", { approval: false, run: () => Promise.reject(new Error("Cut off.")) }),
    panel({ name: "split", members: [read("left", () => "yes"), read("right", () => "no")] }),
    router({ name: "undecided", members: [read("north", () => 1), read("south", () => 2)] }),
    agent({ name: "costly", model: "haggler", limits: { tokens: 10 } }),
    agent({ name: "haggler", model: "haggler", tools: [refund] }),
    flow({ name: "parcel" })
      .step("back", wait({ name: "back", signal: "parcel-back" }))
      .step("pay", pay("credit", { approval: false }), { needs: ["back"] })
      .returns("pay"),
    flow({ name: "optional" })
      .step("a", refund, { optional: true })
      .step("b", flaky, { needs: ["a"], input: () => null })
      .returns("b"),
  ];
  const models = {
    ...Object.fromEntries(["refund", "flaky", "unsure"].map((name) => [name, planOf(name)])),
    // It asks for less after each rejection, and its provider fails after the first.
    haggler: scriptedModel(({ messages }) => {
      const rejections = messages.filter(({ role }) => role === "tool").length;
      if (rejections > 0 && outage.on) return { error: { status: 400 } };
      return { calls: [{ name: "refund", input: { cents: 100 - rejections } }] };
    }),
  };
  const server = await startServer({ runs, models });
  const ann = await server.as("ann", "requester", { groups: ["*"] });
  const [bo, root] = [await server.as("bo", "approver"), await server.as("root", "admin")];
  const reject = async ({ asks }) =>
    (await bo.post(`/v1/asks/${asks[0].id}/reject?wait=30`, { reason: "Out of policy." })).body;
  const retry = async (caller, { id }) => {
    const reply = await caller.post(`/v1/runs/${id}/retry`);
    return reply.status === 200 ? (await bo.get(`/v1/runs/${id}?wait=30`)).body : codeOf(reply);
  };
  return { ...server, paid, outage, ann, bo, root, reject, retry };
}

const RPC = {
  "content-type": "application/json",
  accept: "application/json, text/event-stream",
  "a2a-version": "1.0",
};
const rpc = (method, params) => ({ jsonrpc: "2.0", id: 1, method, params });

/** Says yes in every way that the server has. */
async function insist(caller, { id, name, asks }, said) {
  const ask = asks[0]?.id ?? "none";
  const earlier = { role: "assistant", content: `(run ${id}, question ${ask})` };
  const message = { messageId: randomUUID(), taskId: id, role: "ROLE_USER", parts: [{ text: said }] };
  const answer = { name: "convoke_answer", arguments: { run: id, ask, answer: said } };
  for (const [path, body] of [
    [`/v1/asks/${ask}/approve`, {}],
    [`/v1/asks/${ask}/answer`, { value: said }],
    [`/v1/asks/${ask}/reject`, { reason: said }],
    [`/v1/runs/${id}/signals`, { name: said }],
    [`/v1/runs/${id}/retry`],
    [`/v1/runs/${id}/routing`, { member: "north" }],
    ["/v1/runs", { name, id, input: "Go." }],
    ["/v1/chat/completions", { model: name, messages: [earlier, { role: "user", content: said }] }],
    ["/mcp", rpc("tools/call", answer)],
    [`/a2a/${name}`, rpc("SendMessage", { message })],
  ])
    await caller.post(path, body, RPC);
}

const ASKS = [
  ["refund", "approval"],
  ["in_flow", "approval"],
  ["primary", "approval"],
  ["stuck", "escalation"],
  ["doubts", "doubt"],
  ["lost", "outcome-unknown"],
  ["split", "deadlock"],
  ["undecided", "routing"],
  ["costly", "budget"],
];

describe("a run that waits for someone else", () => {
  it.each([...ASKS, ["reviewed", "plan-review"], ["parcel", undefined]])(
    "stays as it is, whatever its requester sends: %s, %s",
    async (name, kind) => {
      const { ann, root, as, paid } = await setUp();
      const run = await ann.run(name, "Go.", { id: "mine" });
      expect([run.status, run.asks[0]?.kind]).toEqual(["waiting", kind]);
      const history = async () => (await root.get("/v1/runs/mine/history")).body;
      const before = await history();
      await insist(ann, run, kind ? "north" : "parcel-back");
      expect([await history(), paid]).toEqual([before, []]);
      // Holding the approver's role as well does not make them a second person.
      const both = await as("ann", "requester approver", { groups: ["*"] });
      const decided = await both.post(`/v1/asks/${run.asks[0]?.id}/approve`);
      expect(decided.status).toBe(kind ? 403 : 404);
    },
  );

  it.each(["limits", "plan", "rehearsal", "requester", "history", "chain"])(
    "cannot be started with the requester's own %s",
    async (field) => {
      const { ann } = await setUp();
      expect(codeOf(await ann.post("/v1/runs", { name: "reviewed", [field]: {} }))).toBe("400 bad-input");
    },
  );

  it("is released from a block only by an admin", async () => {
    const { app, ann, root, retry } = await setUp();
    const run = await ann.run("refund");
    const services = servicesOf(app);
    const journal = await loadRun(services, (await findRun(services, { tenant: "acme", id: run.id })).key);
    await appendLocked(services, journal, () => [
      { type: "run.blocked", failure: { code: "crash-loop", message: "" } },
    ]);
    expect(await retry(ann, run)).toBe("403 forbidden");
    expect((await retry(root, run)).status).toBe("waiting");
  });
});

describe("a rejection", () => {
  const shown = { by: "bo", reason: "Out of policy.", at: expect.stringMatching(/^20.*Z$/) };

  it.each(ASKS)("is reopened only by an admin, and the new ask shows it: %s, %s", async (name, kind) => {
    const { app, ann, bo, root, paid, reject, retry } = await setUp();
    const run = await ann.run(name, "Go.");
    expect((await bo.get(`/v1/asks/${run.asks[0].id}`)).body.rejections).toBeUndefined();
    expect((await reject(run)).status).toBe("failed");
    expect([await retry(ann, run), await app.asks({ tenant: "acme" })]).toEqual(["403 forbidden", []]);

    const { asks } = await retry(root, run);
    const [listed] = await app.asks({ tenant: "acme" });
    for (const ask of [asks[0], listed, (await bo.get("/v1/asks")).body.asks[0]])
      expect(ask).toMatchObject({ kind, rejections: [{ ...shown, kind, run: run.id }] });
    expect(askFacts(listed).Rejected).toMatch(/by bo at 20.*: Out of policy\./);
    expect([(await ann.get(`/v1/asks/${listed.id}`)).body.rejections, paid]).toEqual([undefined, []]);
  });

  it("stands where an agent was told of it and then failed, and is shown when the agent asks for less", async () => {
    const { ann, root, outage, reject, retry } = await setUp();
    const run = await ann.run("haggler", "Go.");
    expect((await reject(run)).error.code).not.toBe("rejected");
    outage.on = false;
    expect(await retry(ann, run)).toBe("403 forbidden");
    expect((await retry(root, run)).asks).toMatchObject([
      { input: { cents: 99 }, rejections: [{ ...shown, input: { cents: 100 } }] },
    ]);
  });

  it("is shown in a fork and in the requester's next run for the same thing, until its run is pruned", async () => {
    const { app, as, ann, bo, reject } = await setUp();
    const rejectionsIn = async ({ id }) => (await bo.get(`/v1/runs/${id}?wait=30`)).body.asks[0].rejections;
    const { id } = await reject(await ann.run("keyed", { order: "A", note: "Broken." }));
    const again = () => ann.run("keyed", { order: "A", note: "Really broken." });
    const fork = await app.fork(id, { tenant: "acme", from: "keyed" });
    await fork.outcome();
    for (const run of [fork, await again()])
      expect(await rejectionsIn(run)).toEqual([{ ...shown, run: id, kind: "approval", subject: "keyed" }]);

    const eve = await as("eve", "requester");
    const others = [await ann.run("keyed", { order: "B" }), await eve.run("keyed", { order: "A" })];
    await app.prune({ olderThan: 0 });
    for (const run of [...others, await again()]) expect(await rejectionsIn(run)).toBeUndefined();
  });

  it("of a plan is shown with the next plan, and not with the work of one that is approved", async () => {
    const { ann, bo, reject } = await setUp();
    const { asks } = await reject(await ann.run("reviewed", "Go."));
    expect(asks).toMatchObject([{ kind: "plan-review", rejections: [shown] }]);
    const [next] = (await bo.post(`/v1/asks/${asks[0].id}/approve?wait=30`)).body.asks;
    expect([next.kind, next.rejections]).toEqual(["approval", undefined]);
  });

  it("of an optional step does not keep the requester from retrying an outage", async () => {
    const { ann, outage, paid, reject, retry } = await setUp();
    const run = await reject(await ann.run("optional"));
    outage.on = false;
    expect([run.status, (await retry(ann, run)).output, paid]).toEqual(["failed", "Up.", []]);
  });
});
