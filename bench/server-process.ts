/** The server that bench/server.ts measures, in a process of its own. Its model is scripted. */
import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { agent, type Config, flow, open, tool, wait } from "convoke";
import { scriptedModel } from "convoke/testing";
import { createServer, listen } from "../src/server/index.js";

const step = tool({ name: "step", effect: "read", run: (input) => sleep(200, input) });
const go = wait({ name: "go", signal: "go", from: "requester" });
const burst = { items: () => [...Array(15).keys()], concurrency: 1 };

export const config: Config = {
  models: {
    m: scriptedModel(() => ({ text: "It has shipped.", usage: { inputTokens: 90, outputTokens: 9 } })),
  },
  runs: [
    tool({ name: "echo", effect: "read", run: (input) => input }),
    tool({ name: "pay", effect: "once", approval: true, run: () => "paid" }),
    agent({ name: "writer", model: "m" }),
    flow({ name: "steps" })
      .step("first", go)
      .each("a", step, { ...burst, needs: ["first"] })
      .step("second", go, { needs: ["a"] })
      .each("b", step, { ...burst, needs: ["second"] })
      .step("last", go, { needs: ["b"] })
      .returns("b"),
  ],
  server: { requestsPerMinute: { "*": 1e9 }, log: "error" },
};

export interface Served {
  readonly url: string;
  /** After a full collection. */
  memory(): Promise<NodeJS.MemoryUsage>;
  cpuMs(): Promise<number>;
  stop(signal?: NodeJS.Signals): Promise<unknown>;
}

export async function serve(store: string, port = "0"): Promise<Served> {
  const execArgv = [...process.execArgv, "--expose-gc"];
  const child = fork(new URL(import.meta.url), ["--serve", store, port], { execArgv });
  const exited = once(child, "exit");
  const reply = async (question?: string) => {
    if (question) child.send(question);
    const gone = exited.then(() => Promise.reject(new Error("The server's process ended.")));
    return (await Promise.race([once(child, "message"), gone]))[0];
  };
  return {
    url: await reply(),
    memory: () => reply("memory"),
    cpuMs: () => reply("cpu"),
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return exited;
    },
  };
}

const [, , mode, store, port] = process.argv;
if (mode === "--serve") {
  const app = await open({ ...config, store });
  const { url, close } = await listen(createServer(app), { port: Number(port) });
  process.on("message", (wanted) => {
    if (wanted === "memory") globalThis.gc?.();
    const { user, system } = process.cpuUsage();
    process.send?.(wanted === "memory" ? process.memoryUsage() : (user + system) / 1000);
  });
  process.send?.(url);
  await Promise.race([once(process, "SIGTERM"), once(process, "disconnect")]);
  await close();
  await app.close();
  process.exit();
}
