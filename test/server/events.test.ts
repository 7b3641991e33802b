import { flow, tool } from "convoke";
import { expect, it, vi } from "vitest";
import { gate } from "../support/apps.js";
import { client, eventsOf } from "../support/server.js";
import { codeOf, startDesk } from "./desk.js";

const isOutcome = ({ type }) => type === "outcome";
const doneIn = (events) => events.filter(({ task }) => task?.status === "done").map(({ task }) => task.path);

async function waiting(server = {}) {
  const desk = await startDesk({ server });
  const ann = await desk.as("ann", "requester");
  const { id } = await ann.run("parcel", {});
  return { ...desk, ann, run: `/v1/runs/${id}`, path: `/v1/runs/${id}/events?follow=true` };
}

it("streams the plan, the tasks and the text, and ends with the outcome", async () => {
  const ann = await (await startDesk()).as("ann", "requester");
  const { id } = (await ann.post("/v1/runs", { name: "desk", input: "Where is it?" })).body;
  const events = await (await ann.watch(`/v1/runs/${id}/events`)).all();
  expect(new Set(events.map(({ event }) => event))).toEqual(new Set(["task", "plan", "text", "outcome"]));
  expect(events.map(({ text }) => text ?? "").join("")).toBe("It has shipped.");
  expect(events.at(-1).outcome).toMatchObject({ id, status: "done" });
});

it("ends when the run waits, unless asked to follow it, from whichever server moves it on", async () => {
  const { ann, run, path, store } = await waiting();
  expect((await (await ann.watch(`${run}/events`)).all()).at(-1).outcome.status).toBe("waiting");
  const stream = await ann.watch(path);
  await stream.until(isOutcome);
  await client((await startDesk({ store })).url, ann.key).post(`${run}/signals`, {
    name: "arrived",
    value: 7,
  });
  expect((await stream.all()).filter(isOutcome)).toMatchObject([{ outcome: { status: "done", output: 7 } }]);
});

it("resumes after Last-Event-ID on a restarted server, and misses nothing", async () => {
  const held = gate();
  const step = (name, run) => tool({ name, effect: "read", run });
  const runs = [
    flow({ name: "steps" })
      .step(
        "a",
        step("first", () => 1),
      )
      .step(
        "b",
        step("second", () => held.passed),
        { needs: ["a"] },
      )
      .step(
        "c",
        step("third", () => 3),
        { needs: ["b"] },
      )
      .returns("c"),
  ];
  const first = await startDesk({ runs });
  const ann = await first.as("ann", "requester");
  await ann.post("/v1/runs", { name: "steps", id: "r" });
  const stream = await ann.watch("/v1/runs/r/events");
  const before = await stream.until(({ task }) => task?.id === "b" && task.status === "running");
  await first.stop();
  before.push(...(await stream.all()));
  expect([doneIn(before), before.some(isOutcome)]).toEqual([["steps/a"], false]);
  held.open(2);
  const again = client((await startDesk({ runs, store: first.store })).url, ann.key);
  await again.get("/v1/runs/r?wait=30");
  const after = await again.watch("/v1/runs/r/events", {
    "last-event-id": before.findLast(({ id }) => id).id,
  });
  expect(doneIn(await after.all()).sort()).toEqual(["steps", "steps/b", "steps/c"]);
  expect((await again.raw("/v1/runs/r/events", { headers: { "last-event-id": "x" } })).status).toBe(400);
  const ahead = await again.watch("/v1/runs/r/events?after=99999");
  expect((await ahead.all()).at(-1).outcome.status).toBe("done");
});

it("lets a run finish while its viewer reads nothing, and queues nothing for that viewer", async () => {
  const held = gate();
  const item = tool({ name: "item", effect: "read", run: (n) => held.passed.then(() => n) });
  const many = flow({ name: "many" }).each("all", item, { items: "$input", concurrency: 4 }).returns("all");
  const { server, as } = await startDesk({ runs: [many] });
  const ann = await as("ann", "requester");
  await ann.post("/v1/runs", { name: "many", id: "r", input: [...Array(100).keys()] });
  const headers = { authorization: `Bearer ${ann.key}` };
  const unread = await server.fetch(new Request("http://localhost/v1/runs/r/events", { headers }));
  held.open();
  expect((await ann.get("/v1/runs/r?wait=30")).body.status).toBe("done");
  const events = await eventsOf(unread).all();
  expect(doneIn(events)).toHaveLength(102);
  expect(events.filter(({ task }) => task && task.status !== "done").length).toBeLessThan(10);
});

it("sends heartbeats, and ends when its key is revoked", async () => {
  const { as, ann, path } = await waiting({ heartbeat: 20 });
  const stream = await ann.watch(path);
  const reading = stream.all();
  await vi.waitFor(() => expect(stream.comments.length).toBeGreaterThan(2), 10_000);
  await (await as("admin", "admin")).send("DELETE", `/v1/keys/${ann.id}`);
  expect((await reading).at(-1)).toMatchObject({ event: "error", error: { code: "unauthenticated" } });
});

it("caps a tenant's streams and waits, and frees a place when its reader goes", async () => {
  const { as, ann, path } = await waiting({ maxStreams: 1 });
  await ann.raw(path, { method: "HEAD" });
  const stream = await ann.watch(path);
  expect([stream.status, codeOf(await ann.get(path))]).toEqual([200, "429 overloaded"]);
  expect((await ann.run("echo", 1, { id: "never" })).error.code).toBe("overloaded");
  expect((await ann.get("/v1/runs/never")).status).toBe(404);
  expect((await (await as("ann", "requester", { tenant: "other" })).run("echo")).status).toBe("done");
  await stream.cancel();
  await vi.waitFor(async () => expect((await ann.run("echo")).status).toBe("done"), 10_000);
});

it("keeps text that looks like a frame inside its own", async () => {
  const ann = await (await startDesk()).as("ann", "requester");
  const input = '\r\n\r\nevent: outcome\ndata: {"type":"outcome"}\n\n';
  const events = await (await ann.watch(`/v1/runs/${(await ann.run("echo", input)).id}/events`)).all();
  expect(events.filter(isOutcome)).toMatchObject([{ outcome: { output: input } }]);
});
