import { agent, open, team } from "convoke";
import { scriptedModel } from "convoke/testing";
import { findOrder } from "../refunds.js";

const writer = agent({ name: "writer", description: "Writes to the customer.", model: "smart" });
const desk = team({ name: "desk", lead: { model: "smart" }, members: [findOrder, writer] });

const tasks = [
  { task_id: "t1", assignee: "find_order", input: { orderId: "A-17" } },
  { task_id: "t2", assignee: "writer", description: "Give the total.", input: { cents: "$t1.cents" } },
];
// A script stands in for the model: first the lead's plan, then the writer's reply.
const smart = scriptedModel([{ json: { tasks, returns: "t2" } }, "Your order came to $49."]);

const app = await open({ models: { smart }, runs: [desk], store: ":memory:" });
const run = await app.start(desk, "What did order A-17 cost?");
for (const { task, member, summary } of (await run.outcome()).chain) console.log(task, member, summary);
await app.close();
