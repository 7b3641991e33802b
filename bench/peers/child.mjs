import { once } from "node:events";
import { readFileSync } from "node:fs";
import { timeRuns } from "./work.mjs";

// One system, one row, once. The parent ends this process when it has the result.

const { system, store, shape, count, warmUp } = JSON.parse(process.argv[2]);
process.once("disconnect", () => process.exit(1));

/** On Linux, `maxRSS` starts from the parent's. */
function peakBytes() {
  if (process.platform !== "linux") return process.resourceUsage().maxRSS * 1024;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1]) * 1024;
}

const { open } = await import(`./systems/${system.module}.mjs`);
const { runs, verify } = await open({ ...system, store, shapes: warmUp ? [shape, warmUp.shape] : [shape] });
if (warmUp) {
  await timeRuns(runs[1], warmUp.shape, warmUp.count);
  process.send("warm");
  await once(process, "message");
}
const ms = await timeRuns(runs[0], shape, count);
const result = { ms, uptimeMs: performance.now(), peakBytes: peakBytes() };
await verify?.();
process.send(result);
