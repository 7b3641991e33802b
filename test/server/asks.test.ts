import { agent } from "convoke";
import { describe, expect, it } from "vitest";
import { client } from "../support/server.js";
import { codeOf, idsOf, startDesk } from "./desk.js";

async function waitingToPay(to?: string, requesterRoles = "requester") {
  const desk = await startDesk();
  const ann = await desk.as("ann", requesterRoles);
  const run = await ann.run("pay", { cents: 500, to });
  return { ...desk, ann, run, ask: `/v1/asks/${run.asks[0].id}` };
}

describe("an ask put to leads", () => {
  it.each([
    ["an approver in that group", ["bo", "approver", { groups: ["leads"] }], 200],
    ["an approver of that name", ["leads", "approver"], 200],
    ["an approver in every group", ["bo", "approver", { groups: ["*"] }], 200],
    ["another approver", ["bo", "approver", { groups: ["legal"] }], 404],
    ["another approver who is a viewer", ["bo", "approver viewer"], 403],
    ["an admin outside the group", ["bo", "admin"], 403],
    ["a mere requester in the group", ["bo", "requester", { groups: ["leads"] }], 404],
    ["another tenant's lead", ["bo", "approver", { groups: ["leads"], tenant: "other" }], 404],
  ])("and approved by %s", async (_, key, status) => {
    const { as, ask, paid } = await waitingToPay("leads");
    const caller = await as(...key);
    expect((await caller.get("/v1/asks?mine=true")).body.asks).toHaveLength(status === 200 ? 1 : 0);
    expect((await caller.post(`${ask}/approve?wait=30`)).status).toBe(status);
    expect(paid).toEqual(status === 200 ? [500] : []);
  });
});

it("lets only an admin approve their own request", async () => {
  const own = await waitingToPay(undefined, "requester approver");
  expect((await own.ann.get("/v1/asks")).body.asks).toMatchObject([{ barred: "own-request" }]);
  expect(codeOf(await own.ann.post(`${own.ask}/approve`))).toBe("403 forbidden");
  const admin = await waitingToPay(undefined, "admin");
  expect((await admin.ann.post(`${admin.ask}/approve?wait=30`)).body.output).toBe(500);
});

it("takes the decider from the key, checks an edit, and lets the approver read that run only", async () => {
  const { as, ann, ask, run } = await waitingToPay();
  const bo = await as("bo", "approver");
  expect(codeOf(await bo.post(`${ask}/approve`, { by: "the boss" }))).toBe("400 bad-input");
  expect(codeOf(await bo.post(`${ask}/approve`, { input: { cents: "all" } }))).toBe("400 bad-input");
  expect(codeOf(await bo.post(`${ask}/answer`, { value: 1 }))).toBe("400 bad-usage");
  expect((await bo.post(`${ask}/approve?wait=30`, { input: { cents: 300 } })).body.output).toBe(300);
  const { tasks } = (await bo.get(`/v1/runs/${run.id}/trace`)).body;
  expect(tasks[0].decisions).toMatchObject([{ verdict: "approved", by: "bo" }]);
  expect((await bo.get(`/v1/runs/${(await ann.run("echo")).id}`)).status).toBe(404);
});

it("lets the first of two approvers on two servers win, and pays once", async () => {
  const first = await waitingToPay();
  const second = await startDesk({ store: first.store });
  const approvers = [await first.as("bo", "approver"), await second.as("cy", "approver")];
  const results = await Promise.all(approvers.map((one) => one.post(`${first.ask}/approve?wait=30`)));
  expect(results.map(({ status }) => status).sort()).toEqual([200, 409]);
  expect([...first.paid, ...second.paid]).toEqual([500]);
  const stranger = client(second.url, (await second.as("di", "requester")).key);
  expect(codeOf(await stranger.get(first.ask))).toBe("404 not-found");
});

it("passes a rejection's reason on", async () => {
  const { as, ask, paid } = await waitingToPay();
  const { body } = await (await as("bo", "approver")).post(`${ask}/reject?wait=30`, { reason: "Too much." });
  expect([body.status, body.error.message, paid]).toEqual([
    "failed",
    expect.stringContaining("Too much."),
    [],
  ]);
});

describe("a question", () => {
  it("is answered by the requester it was put to, and needs a value", async () => {
    const ann = await (await startDesk()).as("ann", "requester");
    await ann.run("curious", "Help.");
    const [{ id }] = (await ann.get("/v1/asks?mine=true")).body.asks;
    expect(codeOf(await ann.post(`/v1/asks/${id}/answer`, {}))).toBe("400 bad-input");
    expect((await ann.post(`/v1/asks/${id}/answer?wait=30`, { value: "A-17" })).body.output).toContain(
      "A-17",
    );
  });

  it("does not open another's run to the requester who answers it", async () => {
    const asker = agent({ name: "asker", model: "curious", questions: { to: "warehouse" } });
    const { as } = await startDesk({ runs: [asker] });
    const run = await (await as("ann", "requester")).run("asker", "Help.");
    const packer = await as("packer", "requester", { groups: ["warehouse"] });
    const { body } = await packer.post(`/v1/asks/${run.asks[0].id}/answer?wait=30`, { value: "A-17" });
    expect(body).toEqual({ id: run.id, status: "done" });
    expect((await packer.get(`/v1/runs/${run.id}`)).status).toBe(404);
  });
});

it("fills each page of the inbox, past asks that the caller may not decide", async () => {
  const { as } = await startDesk();
  const [ann, bo] = [await as("ann", "requester"), await as("bo", "requester approver")];
  const anns = [];
  for (let round = 0; round < 3; round++) {
    for (let own = 0; own < 4; own++) await bo.run("pay", { cents: 1 });
    anns.push((await ann.run("pay", { cents: 1 })).asks[0]);
  }
  const first = (await bo.get("/v1/asks?mine=true&limit=2")).body;
  const second = (await bo.get(`/v1/asks?mine=true&limit=2&after=${first.next}`)).body;
  expect([first.asks.length, idsOf([...first.asks, ...second.asks]), second.next]).toEqual([
    2,
    idsOf(anns),
    null,
  ]);
  expect(idsOf((await ann.get("/v1/asks")).body.asks)).toEqual(idsOf(anns));
  expect(idsOf((await bo.get(`/v1/asks?run=${anns[1].run}`)).body.asks)).toEqual([anns[1].id]);
});

it("words an ask in the caller's language, in the inbox and alone", async () => {
  const { as, ann, ask } = await waitingToPay();
  const bo = await as("bo", "approver");
  const read = async (who, path) =>
    (await who.send("GET", path, undefined, { "accept-language": "zh-CN" })).body;
  for (const [who, start] of [
    [bo, /^允许执行“pay”吗？/],
    [ann, /^“pay”正在等待人工处理。$/],
  ]) {
    const alone = await read(who, ask);
    expect(alone.message).toMatch(start);
    expect((await read(who, "/v1/asks")).asks).toEqual([alone]);
  }
  expect((await bo.get(ask)).body.message).toMatch(/^Allow "pay"\?/);
});
