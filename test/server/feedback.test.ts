import { team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { expect, it } from "vitest";
import { servicesOf } from "../../src/runtime/app/app.js";
import { memberRecords } from "../../src/store/records.js";
import { codeOf, startDesk } from "./desk.js";

it("stores feedback against the plan, task and agent that produced the answer", async () => {
  const { as } = await startDesk();
  const [ann, viewer] = [await as("ann", "requester"), await as("vi", "viewer")];
  const { id } = await ann.run("desk", "Where is it?");
  const path = `/v1/runs/${id}/feedback`;
  await ann.post(path, { rating: "good" });
  await ann.post(path, { rating: "bad", comment: "没发货 \u0000" });
  await viewer.post(path, { rating: "good", path: "desk/plan-1/t1" });
  const anns = {
    run: id,
    path: "desk/plan-1/t2",
    plan: "desk/plan-1",
    agent: "writer",
    comment: "没发货 \u0000",
  };
  expect((await viewer.get(path)).body.feedback).toMatchObject([{ agent: "echo", by: "vi" }, anns]);
  expect((await ann.get(path)).body.feedback).toMatchObject([anns]);
  for (const query of [
    "agent=writer",
    "rating=bad",
    `after=${(await viewer.get("/v1/feedback?limit=1")).body.next}`,
  ]) {
    expect((await viewer.get(`/v1/feedback?${query}`)).body.feedback).toMatchObject([anns]);
  }
  expect(codeOf(await ann.post(path, { rating: "bad", path: "nowhere" }))).toBe("400 bad-input");
});

it("credits the team with an answer that its lead wrote", async () => {
  const look = tool({ name: "look", effect: "read", run: () => "found" });
  const m = scriptedModel([{ json: { tasks: [{ task_id: "t1", assignee: "look" }] } }, "Here it is."]);
  const { as } = await startDesk({
    runs: [team({ name: "crew", lead: { model: "m" }, members: [look] })],
    models: { m },
  });
  const ann = await as("ann", "requester");
  const { body } = await ann.post(`/v1/runs/${(await ann.run("crew", "Go.")).id}/feedback`, {
    rating: "good",
  });
  expect(body).toMatchObject({ path: "crew", agent: "crew", plan: "crew/plan-1" });
});

it("does not show a pruned run's feedback to the next run of that id", async () => {
  const { as, app } = await startDesk();
  const [ann, bob] = [await as("ann", "requester"), await as("bob", "requester")];
  await ann.run("echo", 1, { id: "T-1" });
  await ann.post("/v1/runs/T-1/feedback", { rating: "bad" });
  await app.prune({ olderThan: 0 });
  await bob.run("echo", 2, { id: "T-1" });
  expect((await bob.get("/v1/runs/T-1/feedback")).body.feedback).toEqual([]);
});

it.each([
  [undefined, 1],
  [false, 0],
])(
  "with learning %s, adds %i to the member's record however often one person rates it",
  async (learning, bad) => {
    const { as, app } = await startDesk({ learning });
    const ann = await as("ann", "requester");
    const { id } = await ann.run("desk", "Where is it?");
    await Promise.all([1, 2, 3].map(() => ann.post(`/v1/runs/${id}/feedback`, { rating: "bad" })));
    const records = await memberRecords(servicesOf(app).store.db).of("acme", "desk");
    expect(records.get("writer")?.bad ?? 0).toBe(bad);
  },
);

it("journals a routing correction, and refuses one that names no member", async () => {
  const admin = await (await startDesk()).as("admin", "admin");
  const path = `/v1/runs/${(await admin.run("front", "Where is it?")).id}`;
  expect(codeOf(await admin.post(`${path}/routing`, { member: "echo" }))).toBe("400 bad-input");
  await admin.post(`${path}/routing`, { member: "writer" });
  const { commits } = (await admin.get(`${path}/history`)).body;
  expect(commits.at(-1).events).toEqual([{ type: "route.corrected", path: "front" }]);
});

it.each([
  [["good"], 1],
  [["bad"], 0],
  [["good", "bad"], 0],
])("after the ratings %j, %i plan is proposed for reuse", async (ratings, proposed) => {
  const { as } = await startDesk();
  const ann = await as("ann", "requester");
  const { id } = await ann.run("desk", "Where is it?");
  for (const rating of ratings) await ann.post(`/v1/runs/${id}/feedback`, { rating });
  const { body } = await (await as("admin", "admin")).get("/v1/templates");
  expect(body.templates).toHaveLength(proposed);
});
