import { setTimeout as sleep } from "node:timers/promises";
import { agent, type Config, tool } from "convoke";
import { scriptedModel } from "convoke/testing";

export const MODEL_MS = 500;

export type Settings = Pick<Config, "store" | "redis" | "maxRuns">;

/** "answer" is one call to a scripted model. "hold" says that it has begun, and never ends. */
export function workload(onHold: () => void): Config {
  const run = (): Promise<null> => new Promise(() => onHold());
  return {
    models: { scripted: scriptedModel(() => sleep(MODEL_MS, "It is on its way.")) },
    runs: [agent({ name: "answer", model: "scripted" }), tool({ name: "hold", effect: "read", run })],
  };
}
