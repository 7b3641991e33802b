/** What bench/features.ts runs. Each runnable takes its size as `n`. The models are scripted, and reply at once. */
import { agent, defineConfig, flow, panel, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { z } from "zod";

const Size = z.object({ n: z.number() });
const range = (length: number): number[] => [...Array(length).keys()];
const sizeIn = (prompt: string): number => Number(/"n":(\d+)/.exec(prompt)?.[1]);

const order = tool({
  name: "order",
  description: "Looks up an order.",
  effect: "read",
  input: Size,
  run: ({ n }) => ({ n, status: "delivered", note: `Order ${n} 已签收。`.repeat(8) }),
});
const refund = tool({
  name: "refund",
  effect: "once",
  input: Size,
  dedupe: ({ n }, { run }) => `${run} ${n}`,
  run: () => "paid",
});
const release = tool({ name: "release", effect: "once", approval: true, run: () => "released" });
const items = { items: ({ input }: { input: { n: number } }) => range(input.n).map((n) => ({ n })) };

const voters = range(3).map((seat) => agent({ name: `voter_${seat}`, model: "brief" }));

export default defineConfig({
  models: {
    brief: scriptedModel(() => "Yes."),
    long: scriptedModel(({ prompt }) => "It has shipped. ".repeat(sizeIn(prompt) / 4)),
    looping: scriptedModel(({ prompt, messages }) => {
      const made = Number(/order\(\{"n":(\d+)/.exec(messages.at(-2)?.text ?? "")?.[1] ?? 0);
      return made < sizeIn(prompt) ? { calls: [{ name: "order", input: { n: made + 1 } }] } : "Done.";
    }),
    lead: scriptedModel(({ prompt }) => {
      const tasks = range(sizeIn(prompt)).map((at) => ({
        task_id: `t${at}`,
        assignee: "order",
        input: { n: at < 4 ? at : `$t${at - 4}.n` },
      }));
      return { json: { goal: "Look up the orders", tasks, returns: "t0" } };
    }),
  },
  runs: [
    flow({ name: "reads", input: Size }).each("all", order, items).returns("all"),
    flow({ name: "writes", input: Size }).each("all", refund, items).returns("all"),
    flow({ name: "gated", input: Size })
      .each("all", order, items)
      .step("release", release, { needs: ["all"], input: () => null })
      .returns("release"),
    flow({ name: "votes", input: Size })
      .each("all", panel({ name: "jury", members: voters }), items)
      .returns("all"),
    team({ name: "planned", input: Size, lead: { model: "lead" }, members: [order], planCache: false }),
    agent({ name: "loop", input: Size, model: "looping", tools: [order], maxTurns: 101 }),
    agent({ name: "writer", input: Size, model: "long", maxOutputTokens: 20_000 }),
  ],
  limits: { tokens: 10_000_000 },
  server: { requestsPerMinute: { "*": 1e9 }, log: "error" },
});
