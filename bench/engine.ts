import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type FlowBuilder, flow, open, type Runnable, tool } from "convoke";

const GRAPHS = 10;
const GRAPH_TASKS = 50;
const CRITICAL_PATH_MS = 1000;
const SIZES = [100, 1000, 10_000];
const REPEATS = 5;

const folder = mkdtempSync(join(tmpdir(), "convoke-bench-"));
let stores = 0;

/** One run on a store of its own, synced as usual. Gives its time, and the bytes that it added. */
async function measure(runnable: Runnable): Promise<{ ms: number; bytes: number }> {
  const store = join(folder, `${stores++}.db`);
  await (await open({ store })).close();
  const empty = statSync(store).size;
  const app = await open({ store, runs: [runnable] });
  const began = performance.now();
  const { status } = await (await app.start(runnable)).outcome();
  const ms = performance.now() - began;
  await app.close();
  if (status !== "done") throw new Error(`"${runnable.name}" is ${status}.`);
  return { ms, bytes: statSync(store).size - empty };
}

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

function seeded(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}

interface Shape {
  readonly needs: readonly number[];
  readonly input?: number;
}

/** Step names are made at run time, so the builder is typed as having any. */
function graphOf(shapes: readonly Shape[], work: Runnable): Runnable {
  let builder: FlowBuilder<unknown, unknown, Record<string, unknown>> = flow<unknown, unknown>({
    name: "graph",
  });
  for (const [index, { needs, input }] of shapes.entries()) {
    const options = {
      needs: needs.map((need) => `s${need}`),
      input: input === undefined ? undefined : { ms: input },
    };
    builder = builder.step(`s${index}`, work, options);
  }
  return builder.returns(`s${shapes.length - 1}`);
}

const nap = tool({ name: "nap", effect: "read", run: ({ ms }: { ms: number }) => sleep(ms, null) });

function randomGraph(seed: number): { shapes: Shape[]; path: number } {
  const random = seeded(seed);
  const drafts = Array.from({ length: GRAPH_TASKS }, (_, index) => ({
    needs: [
      ...new Set(
        Array.from({ length: index === 0 ? 0 : Math.floor(random() * 4) }, () =>
          Math.floor(random() * index),
        ),
      ),
    ],
    input: 10 + random() * 190,
  }));
  const pathOf = (shapes: readonly Required<Shape>[]): number => {
    const ends: number[] = [];
    for (const { needs, input } of shapes)
      ends.push(input + Math.max(0, ...needs.map((need) => ends[need] ?? 0)));
    return Math.max(...ends);
  };
  const scale = CRITICAL_PATH_MS / pathOf(drafts);
  const shapes = drafts.map(({ needs, input }) => ({ needs, input: Math.round(input * scale) }));
  return { shapes, path: pathOf(shapes) };
}

let results = 0;
/** A different kilobyte each time, so that no two results are stored as one. */
const kilobyte = tool({ name: "kilobyte", effect: "read", run: () => String(results++).padEnd(1024, "x") });

const WORKLOADS: Readonly<Record<string, (tasks: number) => Runnable>> = {
  chain: (tasks) =>
    graphOf(
      Array.from({ length: tasks }, (_, index) => ({ needs: index === 0 ? [] : [index - 1] })),
      kilobyte,
    ),
  "fan-out": (tasks) =>
    flow({ name: "fan" })
      .each("all", kilobyte, { items: () => Array.from({ length: tasks }, (_, index) => index) })
      .returns(({ all }) => all.length),
};

try {
  const ratios: number[] = [];
  for (let seed = 1; seed <= GRAPHS; seed++) {
    const { shapes, path } = randomGraph(seed * 7919);
    ratios.push((await measure(graphOf(shapes, nap))).ms / path);
  }
  const [typical, worst] = [median(ratios), Math.max(...ratios)].map((ratio) => ratio.toFixed(3));
  console.log(
    `${GRAPHS} random graphs of ${GRAPH_TASKS} tasks, time over critical path: median ${typical}, worst ${worst}`,
  );
  for (const [name, build] of Object.entries(WORKLOADS)) {
    for (const tasks of SIZES) {
      const runs = [];
      for (let repeat = 0; repeat < REPEATS; repeat++) runs.push(await measure(build(tasks)));
      const [ms, bytes] = [
        median(runs.map((run) => run.ms)) / tasks,
        median(runs.map((run) => run.bytes)) / tasks,
      ];
      console.log(`${name} of ${tasks}: ${ms.toFixed(3)} ms and ${Math.round(bytes)} bytes a task`);
    }
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
