import { setTimeout as sleep } from "node:timers/promises";
import { agent } from "convoke";
import { expect, onTestFinished, test } from "vitest";
import { openApp } from "../support/apps.js";
import { startModelServer } from "../support/model-server.js";

const RUNS = 200;

test.each([
  ["without Retry-After", {}],
  ["with Retry-After", { "retry-after": "1" }],
])(
  "200 runs all finish on a server that takes 5 calls at once and answers 429 %s",
  async (_, headers) => {
    let open = 0;
    const server = await startModelServer(async () => {
      if (open === 5) return { status: 429, headers, body: { error: { message: "Too many requests" } } };
      open++;
      await sleep(20);
      open--;
      return "Hello";
    });
    onTestFinished(server.close);
    const greeter = agent({ name: "greeter", model: "m", instructions: "Greet.", retries: 0 });
    const app = await openApp({
      runs: [greeter],
      models: { m: { model: "local", baseURL: server.baseURL } },
    });

    const runs = await Promise.all(Array.from({ length: RUNS }, () => app.start(greeter, "Hi")));
    const outcomes = await Promise.all(runs.map((run) => run.outcome()));

    expect(outcomes).toMatchObject(
      runs.map(() => ({ status: "done", output: "Hello", usage: { modelCalls: 1 } })),
    );
    const refused = server.requests.length - RUNS;
    expect(refused).toBeGreaterThan(0);
    // The first burst is sent before any 429 can come back. Little is refused after it.
    expect(refused).toBeLessThan(RUNS * 1.25);
  },
  60_000,
);
