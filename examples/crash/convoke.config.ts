import { appendFileSync } from "node:fs";
import { defineConfig, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { z } from "zod";

const findOrder = tool({
  name: "find_order",
  description: "Gives an order's total, in cents.",
  effect: "read",
  input: z.object({ orderId: z.string() }),
  output: z.object({ cents: z.int() }),
  run: () => ({ cents: 4_900 }),
});

const refund = tool({
  name: "refund",
  description: "Pays a refund, and gives its receipt.",
  effect: "once",
  approval: false,
  input: z.object({ cents: z.int() }),
  output: z.string(),
  run: ({ cents }) => {
    appendFileSync("bank.log", `R-1 paid ${cents} cents\n`);
    // The worst moment for a crash: the money has left, and nothing has recorded that.
    process.kill(process.pid, "SIGKILL");
    return "R-1";
  },
});

const desk = team({ name: "desk", lead: { model: "lead" }, members: [findOrder, refund] });

const tasks = [
  { task_id: "t1", assignee: "find_order", input: { orderId: "A-17" } },
  { task_id: "t2", assignee: "refund", input: {} },
];

/** A script stands in for the lead's model. Its plan leaves out the amount, which the plan check fills in. */
const lead = scriptedModel(({ prompt }) =>
  prompt.includes("R-1") ? "Refunded $49, receipt R-1." : { json: { tasks } },
);

export default defineConfig({
  models: { lead: { model: lead, price: { input: 2, output: 8 } } },
  runs: [desk],
});
