import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { type App, open, tool } from "convoke";
import { z } from "zod";

const RUNS = 10_000;
const BATCH = 100;
const LISTINGS = 21;
/** Long enough for several sweeps of the store. */
const IDLE_MS = 1000;

const refund = tool({
  name: "refund",
  description: "Pay a refund.",
  input: z.object({ order: z.string(), cents: z.number() }),
  effect: "once",
  approval: { to: "support-lead", within: "48h" },
  run: () => "paid",
});

async function park(app: App, runs: number): Promise<void> {
  for (let first = 0; first < runs; first += BATCH) {
    const batch = Array.from({ length: BATCH }, async (_, index) => {
      const run = await app.start(refund, { order: `A-${first + index}`, cents: 25_000 });
      const { status } = await run.outcome();
      if (status !== "waiting") throw new Error(`A run is ${status}, and should be waiting.`);
    });
    await Promise.all(batch);
  }
}

async function idleMemory(): Promise<NodeJS.MemoryUsage> {
  if (!globalThis.gc) throw new Error("This needs node --expose-gc. Run: npm run bench -- waiting");
  await sleep(IDLE_MS);
  globalThis.gc();
  return process.memoryUsage();
}

function idleMemoryOfNewProcess(store: string): NodeJS.MemoryUsage {
  const args = [...process.execArgv, fileURLToPath(import.meta.url), store];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" }));
}

async function listingMs(app: App, limit: number): Promise<string> {
  const times: number[] = [];
  while (times.length < LISTINGS) {
    const began = performance.now();
    const { length } = await app.asks({ limit });
    times.push(performance.now() - began);
    if (length !== limit) throw new Error(`The inbox gave ${length} asks, not ${limit}.`);
  }
  const [median, slowest] = [(LISTINGS - 1) / 2, -1].map((at) => times.toSorted((a, b) => a - b).at(at));
  return `median ${median?.toFixed(1)} ms, slowest ${slowest?.toFixed(1)} ms`;
}

function growth(from: number, to: number): string {
  const [before, after] = [from, to].map((bytes) => (bytes / 2 ** 20).toFixed(1));
  return `${before} -> ${after} MB, ${Math.round((to - from) / RUNS)} bytes a run`;
}

async function measure(dir: string): Promise<void> {
  // Another store takes the first runs, so that compiling the engine's code is not counted as theirs.
  const warmUp = await open({ store: join(dir, "warm-up.db"), runs: [refund] });
  await park(warmUp, RUNS / 5);
  await warmUp.close();

  const store = join(dir, "runs.db");
  const app = await open({ store, runs: [refund] });
  const empty = { own: await idleMemory(), fresh: idleMemoryOfNewProcess(store) };
  await park(app, RUNS);
  const full = { own: await idleMemory(), fresh: idleMemoryOfNewProcess(store) };

  console.log(`From 0 to ${RUNS} runs waiting for approval, on SQLite, Node ${process.versions.node}:`);
  console.log(`  heap of the process that started them  ${growth(empty.own.heapUsed, full.own.heapUsed)}`);
  console.log(
    `  heap of a new, idle process            ${growth(empty.fresh.heapUsed, full.fresh.heapUsed)}`,
  );
  console.log(`  resident size of that process          ${growth(empty.fresh.rss, full.fresh.rss)}`);
  console.log(`  inbox, first 100 asks                  ${await listingMs(app, 100)}`);
  console.log(`  inbox, all ${RUNS}                       ${await listingMs(app, RUNS)}`);
  await app.close();
}

const [, , idleOn] = process.argv;
if (idleOn) {
  const app = await open({ store: idleOn, runs: [refund] });
  console.log(JSON.stringify(await idleMemory()));
  await app.close();
} else {
  const dir = mkdtempSync(join(tmpdir(), "convoke-"));
  await measure(dir).finally(() => rmSync(dir, { recursive: true }));
}
