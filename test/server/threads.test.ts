import { expect, it } from "vitest";
import { codeOf, idsOf, startDesk } from "./desk.js";

async function annsThread() {
  const desk = await startDesk();
  const ann = await desk.as("ann", "requester");
  const thread = (await ann.post("/v1/threads")).body.id;
  const run = await ann.run("writer", "Where is order A-17? \u0000", { thread });
  return { ...desk, ann, thread, run, path: `/v1/threads/${thread}` };
}

it("shows a follow-up the earlier request and answer, and takes its title from the first", async () => {
  const { ann, thread, path, models } = await annsThread();
  await ann.run("writer", "And when?", { thread });
  expect(models.writer.calls[1].prompt).toMatch(/A-17.*It has shipped/s);
  expect((await ann.get(path)).body).toMatchObject({ title: "Where is order A-17? \u0000", name: "writer" });
});

it("gives nothing to someone who has only its id", async () => {
  const { as, app, thread, run, path } = await annsThread();
  await app.start("echo", "from code", { tenant: "acme", thread: "guessable" });
  for (const bob of [await as("bob", "requester"), await as("ann", "requester", { tenant: "other" })]) {
    const tries = [
      bob.get(path),
      bob.send("PATCH", path, { members: ["bob"] }),
      bob.get(`/v1/runs/${run.id}`),
      ...[thread, "guessable"].flatMap((id) => [
        bob.get(`/v1/runs?thread=${id}`),
        bob.get(`/v1/threads/${id}/messages`),
      ]),
    ];
    expect(new Set((await Promise.all(tries)).map(codeOf))).toEqual(new Set(["404 not-found"]));
  }
});

it("lets members read it and add to it, until they are taken off", async () => {
  const { as, ann, thread, run, path } = await annsThread();
  const bob = await as("bob", "requester", { groups: ["night"] });
  await ann.send("PATCH", path, { members: ["night", "night"] });
  const added = await bob.run("writer", "Any news?", { thread });
  expect((await bob.get("/v1/threads")).body.threads).toMatchObject([{ id: thread, members: ["night"] }]);
  expect(idsOf((await bob.get(`/v1/runs?thread=${thread}`)).body.runs)).toEqual([added.id, run.id]);
  expect((await ann.get(`/v1/runs/${added.id}`)).status).toBe(200);
  expect((await bob.send("PATCH", path, { members: ["eve"] })).status).toBe(403);
  expect((await bob.post(`/v1/runs/${run.id}/cancel`)).status).toBe(403);
  await ann.send("PATCH", path, { members: [] });
  expect((await bob.get(`/v1/runs/${run.id}`)).status).toBe(404);
});

it("lets a viewer read it, but not add to it", async () => {
  const { as, thread, path } = await annsThread();
  const viewer = await as("vi", "viewer requester");
  expect((await viewer.get(path)).status).toBe(200);
  expect((await viewer.post("/v1/runs", { name: "echo", thread })).status).toBe(403);
});

it("lists threads by page, the most recently used first", async () => {
  const { ann, thread } = await annsThread();
  const others = await Promise.all([1, 2, 3].map(() => ann.post("/v1/threads", { members: ["ann"] })));
  await ann.run("echo");
  await ann.run("echo", null, { thread });
  const first = (await ann.get("/v1/threads?limit=2")).body;
  const second = (await ann.get(`/v1/threads?limit=2&after=${first.next}`)).body;
  const [latest, ...rest] = idsOf([...first.threads, ...second.threads]);
  expect([latest, rest.sort(), second.next]).toEqual([
    thread,
    others.map(({ body }) => body.id).sort(),
    null,
  ]);
});
