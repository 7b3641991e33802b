import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

let calls = 0;

/**
 * The task of every system. It returns a kilobyte that is never the same, and that begins with its
 * weight: one more than that of all the results it was given. So a run's last result shows whether
 * every result reached the task that needed it.
 */
export async function work(input, ms = 0) {
  calls++;
  if (ms > 0) await sleep(ms);
  return `${weightOf(input) + 1} ${randomBytes(768).toString("base64")}`.slice(0, 1024);
}

function weightOf(value) {
  if (typeof value === "string") return Number.parseInt(value, 10);
  if (typeof value !== "object" || value === null) return 0;
  return Object.values(value).reduce((sum, part) => sum + weightOf(part), 0);
}

export const range = (length) => Array.from({ length }, (_, index) => index);

/** A shape says what to build, how many tasks one run has, and the weight of its last result. */
export const chain = (length) => ({ kind: "chain", length, tasks: length, weight: length });
export const fanOut = (width) => ({ kind: "fanOut", width, tasks: width + 1, weight: width + 1 });
/** One task, three that need it, and one that needs those. */
export const diamond = { kind: "diamond", tasks: 5, weight: 7 };
/** Branches of tasks that sleep for so many milliseconds, side by side, and then a join. */
export function uneven(branches) {
  const tasks = branches.flat().length + 1;
  return { kind: "uneven", branches, tasks, weight: tasks };
}

/** Starts `count` runs at once and gives the time until the last ends. Throws unless all the work was done. */
export async function timeRuns(run, shape, count) {
  const before = calls;
  const began = performance.now();
  const outputs = await Promise.all(range(count).map(() => run()));
  const ms = performance.now() - began;
  if (calls - before !== shape.tasks * count)
    throw new Error(`${calls - before} tasks ran, not ${shape.tasks * count}.`);
  if (outputs.some((output) => output?.length !== 1024 || weightOf(output) !== shape.weight))
    throw new Error(`A run's result does not have the weight ${shape.weight}.`);
  if (new Set(outputs).size !== count) throw new Error("Two runs gave the same result.");
  return ms;
}
