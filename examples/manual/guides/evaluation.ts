import { agent, open } from "convoke";
import { evaluate } from "convoke/eval";
import { scriptedModel } from "convoke/testing";
import { findOrder } from "../refunds.js";

const clerk = agent({ name: "clerk", model: "smart", tools: [findOrder] });
// A script stands in for a model that guesses, and never looks the order up.
const smart = scriptedModel(() => "It was about $50.");

const app = await open({ models: { smart }, runs: [clerk], store: ":memory:" });
const report = await evaluate(app, {
  cases: [
    { id: "greeting", input: "Hello", expect: { never: ["find_order"] } },
    { id: "total", input: "What did order A-17 cost?", expect: { calls: ["find_order"] } },
  ],
});
for (const { id, trials } of report.cases) console.log(id, trials[0]?.faults);
await app.close();
