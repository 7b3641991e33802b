import { tool } from "convoke";
import { serveQueue } from "../../src/worker/index.js";

/** For `spawnWorker`: a real process that takes one task from a queue, and dies in the middle of it. */
export function configOf({ store, name, effect }) {
  const doomed = tool({ name, effect, run: () => process.kill(process.pid, "SIGKILL") });
  void serveQueue(doomed, { queue: "jobs", store });
  return {};
}
