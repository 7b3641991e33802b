import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { type App, flow, open, tool } from "convoke";
import { queryPostgres, startPostgres, startRedis } from "../test/support/databases.js";
import { MODEL_MS, type Settings, workload } from "./cluster-work.js";

const { values } = parseArgs({ options: { redis: { type: "boolean" }, quick: { type: "boolean" } } });
const REPEATS = values.quick ? 1 : 5;
const MAX_RUNS = 10;
/** Each worker has this many rounds of work, so that the first and last count for little. */
const ROUNDS = values.quick ? 8 : 30;
const HELD_RUNS = 100;
const DIAMONDS = { atOnce: 200, each: values.quick ? 5 : 20 };

const postgres = await startPostgres({ synced: true });
const redis = values.redis ? await startRedis() : undefined;
let stores = 0;
const newStore = (): string => `${postgres.url}?schema=bench_${stores++}`;

async function startWorker(settings: Settings): Promise<ChildProcess> {
  const argument = JSON.stringify({ ...settings, redis: redis?.url });
  const worker = fork(new URL("cluster-worker.ts", import.meta.url), [argument]);
  await once(worker, "message");
  return worker;
}

async function kill(workers: readonly ChildProcess[]): Promise<void> {
  await Promise.all(workers.map((worker) => worker.kill("SIGKILL") && once(worker, "exit")));
}

/** An app whose one place is taken, so that every run it starts goes to the queue. */
async function openFront(store: string): Promise<App> {
  const app = await open({ ...workload(() => {}), store, drive: "own", maxRuns: 1 });
  await app.start(
    tool({ name: "placeholder", effect: "read", timeout: "1h", run: () => new Promise(() => {}) }),
  );
  return app;
}

async function runsPerSecond(count: number): Promise<number> {
  const store = newStore();
  const front = await openFront(store);
  const workers = await Promise.all(
    Array.from({ length: count }, () => startWorker({ store, maxRuns: MAX_RUNS })),
  );
  const finish = async (runs: number): Promise<void> => {
    await Promise.all(Array.from({ length: runs }, () => front.start("answer", "Where is my parcel?")));
    while ((await front.runs({ name: "answer", status: "running", limit: 1 })).length > 0) await sleep(50);
  };
  // Workers load the model's client on their first call.
  await finish(count * MAX_RUNS * 2);
  const runs = count * MAX_RUNS * ROUNDS;
  const began = performance.now();
  await finish(runs);
  const seconds = (performance.now() - began) / 1000;
  const { done } = (await front.overview()).total;
  if (done !== runs + count * MAX_RUNS * 2) throw new Error(`Only ${done} runs are done.`);
  await Promise.all([kill(workers), front.close({ grace: 1 })]);
  return runs / seconds;
}

/** From SIGKILL until the last of the dead worker's calls has been made again by another. */
async function takeoverMs(): Promise<number> {
  const store = newStore();
  const entered = (worker: ChildProcess): Promise<void> =>
    new Promise((resolve) => {
      let calls = 0;
      worker.on("message", () => ++calls === HELD_RUNS && resolve());
    });
  const [front, doomed] = await Promise.all([openFront(store), startWorker({ store })]);
  await Promise.all([entered(doomed), ...Array.from({ length: HELD_RUNS }, () => front.start("hold"))]);
  const heir = await startWorker({ store });
  // Long enough for the heir to settle in, and ending anywhere in the cycle of renewals.
  await sleep(3000 + Math.random() * 2000);
  const began = performance.now();
  await Promise.all([entered(heir), kill([doomed])]);
  const ms = performance.now() - began;
  await Promise.all([kill([heir]), front.close({ grace: 1 })]);
  return ms;
}

async function diamondsPerSecond(): Promise<number> {
  const task = (name: string) => tool({ name, effect: "read", run: () => name.padEnd(1024, "x") });
  const diamond = flow({ name: "diamond" })
    .step("top", task("top"))
    .step("a", task("a"), { needs: ["top"] })
    .step("b", task("b"), { needs: ["top"] })
    .step("c", task("c"), { needs: ["top"] })
    .step("join", task("join"), { needs: ["a", "b", "c"], input: () => null })
    .returns("join");
  const app = await open({ store: newStore(), redis: redis?.url, runs: [diamond] });
  const lane = async (): Promise<void> => {
    for (let run = 0; run < DIAMONDS.each; run++) {
      const { status } = await (await app.start(diamond)).outcome();
      if (status !== "done") throw new Error(`A run is ${status}.`);
    }
  };
  const began = performance.now();
  await Promise.all(Array.from({ length: DIAMONDS.atOnce }, lane));
  const seconds = (performance.now() - began) / 1000;
  await app.close();
  return (DIAMONDS.atOnce * DIAMONDS.each) / seconds;
}

async function report(label: string, measure: () => Promise<number>): Promise<number> {
  const figures: number[] = [];
  while (figures.length < REPEATS) figures.push(await measure());
  figures.sort((a, b) => a - b);
  const [least, median = NaN, most] = [0, (REPEATS - 1) / 2, -1].map((at) => figures.at(at));
  console.log(
    `  ${label.padEnd(52)} median ${median.toFixed(1)}, from ${least?.toFixed(1)} to ${most?.toFixed(1)}`,
  );
  return median;
}

try {
  const [{ server_version }] = await queryPostgres(postgres.url, "show server_version");
  console.log(
    `PostgreSQL ${server_version}, synced, queue on ${redis ? "Redis" : "PostgreSQL"}, ${REPEATS} of each:`,
  );
  await report(`diamonds a second, ${DIAMONDS.atOnce} at once in one process`, diamondsPerSecond);
  await report(`ms to take over ${HELD_RUNS} runs after SIGKILL`, takeoverMs);
  console.log(`With a scripted model that takes ${MODEL_MS} ms, and maxRuns ${MAX_RUNS}:`);
  const one = await report("runs a second, one worker", () => runsPerSecond(1));
  const four = await report("runs a second, four workers", () => runsPerSecond(4));
  console.log(`  four workers finish ${(four / one).toFixed(2)} times as many`);
} finally {
  await Promise.all([postgres.close(), redis?.close()]);
}
