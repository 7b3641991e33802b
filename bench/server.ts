/** Usage: npm run bench -- server [lists] [streams] [memory]. It fails if an answer is wrong or an event is missed. */
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { open, type TaskView } from "convoke";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { createKey, type Role, type RunEvent } from "../src/server/index.js";
import { config, serve } from "./server-process.js";

const STORED = 100_000;
const STREAMS = 500;
const REQUESTS = 20_000;

const range = (length: number): number[] => [...Array(length).keys()];

async function keyFor(store: string, user: string, role: Role): Promise<string> {
  const app = await open({ store, drive: "none" });
  const { key } = await createKey(app, { user, roles: [role] });
  await app.close();
  return key;
}

async function request(url: string, key: string, body?: unknown, more: object = {}): Promise<Response> {
  const headers = { authorization: `Bearer ${key}`, ...more };
  const response = await fetch(url, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${url} gave ${response.status}: ${await response.text()}`);
  return response;
}

async function json(url: string, key: string, body?: unknown) {
  return JSON.parse(await (await request(url, key, body)).text());
}

/** Real runs, each as small as can be: 5% call a model, 1% wait for approval, and the rest call one tool. */
async function seed(store: string): Promise<void> {
  const app = await open({ ...config, store });
  for (let first = 0; first < STORED; first += 500) {
    const batch = range(500).map(async (index) => {
      const n = first + index;
      const name = n % 100 === 1 ? "pay" : n % 20 === 0 ? "writer" : "echo";
      const options = { id: `T-${n}`, requester: { id: `user-${n % 997}` }, thread: `thread-${n >> 2}` };
      await (await app.start(name, `Where is my order A-${n}? It was due on Monday.`, options)).outcome();
    });
    await Promise.all(batch);
  }
  await app.close();
}

async function lists(store: string): Promise<void> {
  await seed(store);
  const [viewer, requester] = [
    await keyFor(store, "v", "viewer"),
    await keyFor(store, "user-7", "requester"),
  ];
  const { url, stop } = await serve(store);
  console.log(`With ${STORED} stored runs, over HTTP (median and slowest of 21):`);
  const cases: [path: string, rows: number, key?: string][] = [
    ["runs", 50],
    ["runs?after=T-100", 50],
    ["runs?status=waiting", 50],
    ["runs?name=writer", 50],
    ["runs?name=steps", 0],
    ["runs?name=echo&status=waiting", 0],
    ["runs?thread=thread-3", 4],
    ["runs?search=A-12345", 1],
    ["runs?search=nowhere", 0],
    ["runs", 50, requester],
    ["asks", 50],
    ["asks", 1, requester],
    ["overview", STORED * 0.99],
    ["cost?by=agent", 1],
    ["cost?by=run", 50],
  ];
  for (const [path, rows, key = viewer] of cases) {
    const times: number[] = [];
    while (times.length < 21) {
      const began = performance.now();
      const body = await json(`${url}/v1/${path}`, key);
      times.push(performance.now() - began);
      assert.equal(body.total?.done ?? (body.runs ?? body.asks ?? body.rows).length, rows, path);
    }
    const [median, slowest] = [10, 20].map((at) =>
      times
        .toSorted((a, b) => a - b)
        [at]?.toFixed(1)
        .padStart(7),
    );
    console.log(
      `  ${`${path}${key === viewer ? "" : " (a requester's)"}`.padEnd(32)}${median} ms${slowest} ms`,
    );
  }
  await stop();
}

interface Tally {
  opened: number;
  done: number;
}

/** Reads a run's events to its end, resuming as a client should. Gives the last it heard of each task. */
async function follow(run: string, key: string, tally: Tally): Promise<Map<string, TaskView>> {
  const tasks = new Map<string, TaskView>();
  for (let resume = {}, deadline = Date.now() + 300_000; Date.now() < deadline; await sleep(250)) {
    try {
      const { body } = await request(`${run}/events?follow=true`, key, undefined, resume);
      tally.opened++;
      const events = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
      for await (const { id, data } of events ?? []) {
        const event: RunEvent = JSON.parse(data);
        if (id) resume = { "last-event-id": id };
        if (event.type === "outcome" && event.outcome.status === "done") return tasks;
        if (event.type !== "task") continue;
        if (event.task.status === "done" && tasks.get(event.task.path)?.status !== "done") tally.done++;
        tasks.set(event.task.path, event.task);
      }
    } catch {
      // The server is down. Try again.
    }
  }
  throw new Error(`${run} did not end.`);
}

async function streams(store: string): Promise<void> {
  const key = await keyFor(store, "ann", "requester");
  let server = await serve(store);
  const { url } = server;
  const runs = range(STREAMS).map((id) => `${url}/v1/runs/${id}`);
  for (const id of runs.keys()) await json(`${url}/v1/runs?wait=60`, key, { name: "steps", id: String(id) });
  const tally = { opened: 0, done: 0 };
  const following = Promise.all(runs.map((run) => follow(run, key, tally)));
  while (tally.opened < STREAMS) await sleep(20);
  await sleep(1000);
  const before = await server.cpuMs();
  await sleep(5000);
  console.log(`${STREAMS} streams, each on a run of its own:`);
  console.log(`  idle, they take ${(((await server.cpuMs()) - before) / 50).toFixed(1)}% of a core`);
  // Each signal sets off 3 s of steps, and no run can end before the third.
  const go = () => Promise.all(runs.map((run) => json(`${run}/signals`, key, { name: "go" })));
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    const reopened = tally.opened + STREAMS;
    await go();
    await server.stop(signal);
    server = await serve(store, new URL(url).port);
    while (tally.opened < reopened) await sleep(20);
  }
  await go();
  const heard = await following;
  const ending = ({ status, output }: TaskView): unknown => [status, output];
  for (const [index, run] of runs.entries()) {
    const { tasks }: { tasks: TaskView[] } = await json(`${run}/trace`, key);
    const told = [...(heard[index] ?? [])].map(([path, task]) => [path, ending(task)]);
    assert.deepEqual(
      Object.fromEntries(told),
      Object.fromEntries(tasks.map((one) => [one.path, ending(one)])),
    );
  }
  console.log(
    `  across a SIGTERM and a SIGKILL: ${tally.opened} connections, ${tally.done} task endings, none missed`,
  );
  await server.stop();
}

async function memory(store: string): Promise<void> {
  const key = await keyFor(store, "ann", "admin");
  const { url, memory, stop } = await serve(store);
  /** Five requests: a start, its stream, its trace, a list and a refusal. */
  const visit = async (): Promise<void> => {
    const { id } = await json(`${url}/v1/runs?wait=60`, key, { name: "echo", input: "Where is my order?" });
    for (const path of [`runs/${id}/events`, `runs/${id}/trace`, "runs?limit=10"]) {
      await (await request(`${url}/v1/${path}`, key)).text();
    }
    await assert.rejects(request(`${url}/v1/runs/not-${id}`, key), /404/);
  };
  console.log("Memory after a full collection, from a warm-up of 5,000 requests:");
  for (let sent = 0; sent <= REQUESTS; sent += 5000) {
    for (let round = 0; round < 100; round++) await Promise.all(range(10).map(visit));
    const { heapUsed, rss } = await memory();
    const [heap, resident] = [heapUsed, rss].map((bytes) => (bytes / 2 ** 20).toFixed(1));
    console.log(`  ${String(sent).padStart(6)} requests  heap ${heap} MB  resident ${resident} MB`);
  }
  await stop();
}

const wanted = process.argv.slice(2);
const dir = mkdtempSync(join(tmpdir(), "convoke-"));
try {
  for (const [name, measure] of Object.entries({ lists, streams, memory })) {
    if (wanted.length === 0 || wanted.includes(name)) await measure(join(dir, `${name}.db`));
  }
} finally {
  rmSync(dir, { recursive: true });
}
