/** What one person does has a bounded weight in what everybody's runs learn. The models are scripted. */
import { agent, router, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { expect, it } from "vitest";
import { OF_LEAD } from "../../src/core/classified.js";
import { servicesOf } from "../../src/runtime/app/app.js";
import { MOST_OF_A_PERSON } from "../../src/store/learning.js";
import { startServer } from "../support/server.js";

async function setUp() {
  const save = tool({ name: "save", effect: "idempotent", run: () => "Saved." });
  const clerk = agent({ name: "clerk", model: "clerk", tools: [save] });
  const [north, south] = ["north", "south"].map((name) => tool({ name, effect: "read", run: () => name }));
  const tasks = [{ task_id: "t1", assignee: "clerk", input: "$input" }];
  const server = await startServer({
    runs: [
      router({ name: "front", members: [clerk] }),
      router({ name: "compass", members: [north, south], rules: [{ to: "north", keywords: ["go"] }] }),
      // With a `precision` that it cannot show, the lead plans every request, and each teaches a lesson.
      team({ name: "desk", lead: { model: "lead" }, members: [clerk], precision: 0.999 }),
    ],
    models: {
      lead: scriptedModel(() => ({ json: { tasks, returns: "t1" } })),
      clerk: scriptedModel(({ messages }) => {
        if (messages[0].text.includes("garble")) return { error: { status: 400 } };
        return messages.at(-1).role === "tool" ? "Done." : { calls: [{ name: "save", input: {} }] };
      }),
    },
  });
  const people = {};
  for (const name of ["ann", "bob", "cy", "di"]) people[name] = await server.as(name, "requester");
  return {
    ...server,
    ...people,
    rate: (who, { id }, rating) => who.post(`/v1/runs/${id}/feedback`, { rating }),
    needsApproval: async (who) => (await who.run("front", "Save it.")).asks.length > 0,
    record: async () => (await server.app.learning({ tenant: "acme" }).records())[0],
    lessons: (name) => servicesOf(server.app).store.examples.list("acme", name),
  };
}

async function times(count, act) {
  const results = [];
  for (let index = 0; index < count; index++) results.push(await act(index));
  return results;
}

it("counts one person's six bad ratings as one, so nobody's writes need approval", async () => {
  const { ann, bob, rate, record, needsApproval } = await setUp();
  for (const run of await times(6, () => ann.run("front", "Save it."))) await rate(ann, run, "bad");
  expect(await record()).toMatchObject({ member: "clerk", bad: 1, weak: false });
  expect([await needsApproval(bob), await needsApproval(ann)]).toEqual([false, false]);
});

it("makes a member weak on several people's ratings, and one person's praise does not undo that", async () => {
  const { ann, bob, cy, di, rate, record, needsApproval } = await setUp();
  const raters = [ann, bob, cy, di];
  const thread = (await ann.post("/v1/threads", { members: ["bob", "cy", "di"] })).body.id;
  const run = await ann.run("front", "Save it.", { thread });
  for (const rater of raters) await rate(rater, run, "bad");
  expect(await needsApproval(bob)).toBe(true);
  const { tasks } = (await ann.get(`/v1/runs/${run.id}/trace`)).body;
  for (const { path } of tasks) await ann.post(`/v1/runs/${run.id}/feedback`, { rating: "good", path });
  await times(20, () => rate(ann, run, "good"));
  expect(await record()).toMatchObject({ good: 2, bad: 3, weak: true });
});

it("holds one requester's broken runs, retries and ratings against a member only in their own runs", async () => {
  const { ann, bob, record, needsApproval } = await setUp();
  const [run] = await times(3, () => ann.run("front", "garble"));
  await times(
    3,
    async () => (await ann.post(`/v1/runs/${run.id}/retry`)) && ann.get(`/v1/runs/${run.id}?wait=30`),
  );
  await ann.post(`/v1/runs/${run.id}/feedback`, { rating: "bad", path: "front/work" });
  expect(await record()).toMatchObject({ good: 0, bad: 1, weak: false, weakFor: ["ann"] });
  expect([await needsApproval(ann), await needsApproval(bob)]).toEqual([true, false]);
});

it("makes a member weak for everybody once it has broken down for two requesters", async () => {
  const { ann, bob, cy, needsApproval } = await setUp();
  for (const who of [ann, bob]) await who.run("front", "garble");
  expect(await needsApproval(cy)).toBe(true);
});

it("keeps only so many of a team's lessons from one person's runs and ratings, and other people's stay", async () => {
  const { ann, bob, rate, lessons } = await setUp();
  const { runs: most, opinions } = MOST_OF_A_PERSON;
  await bob.run("desk", "From Bob.");
  const runs = await times(most + 3, (index) => ann.run("desk", `Request ${index}`));
  const taught = async () => lessons(`desk${OF_LEAD}`);
  expect(await taught()).toHaveLength(most + 1);
  for (const run of runs.slice(-opinions - 3)) await rate(ann, run, "bad");
  expect((await taught()).filter(({ corrected }) => corrected)).toHaveLength(opinions);
  expect((await taught())[0].text).toBe("From Bob.");
});

it("keeps only so many of a person's corrections of their own requests, and all those of others'", async () => {
  const { as, ann, lessons } = await setUp();
  const root = await as("root", "admin");
  const count = MOST_OF_A_PERSON.opinions + 2;
  for (const [name, who] of Object.entries({ ann, root })) {
    await times(count, async (index) => {
      const { id } = await who.run("compass", `go ${name} ${index}`);
      await root.post(`/v1/runs/${id}/routing`, { member: "south" });
    });
  }
  const of = async (name) => (await lessons("compass")).filter(({ text }) => text.includes(name)).length;
  expect([await of("ann"), await of("root")]).toEqual([count, MOST_OF_A_PERSON.opinions]);
});
