import { agent, open } from "convoke";
import { scriptedModel } from "convoke/testing";

// A script stands in for the model, and reports its own usage.
const model = scriptedModel([{ text: "Hello.", usage: { inputTokens: 200, outputTokens: 100 } }]);
const smart = { model, price: { input: 2, output: 8 } }; // US dollars for a million tokens

const helper = agent({ name: "helper", model: "smart" });
const app = await open({ models: { smart }, runs: [helper], store: ":memory:" });

const run = await app.start(helper, "Hello", { limits: { usd: 0.0001 } });
for (const ask of (await run.outcome()).asks) {
  console.log(`A ${ask.kind} ask, after ${model.calls.length} model calls`);
  await app.answer(ask.id, { by: "ann", value: 0.1 }); // Ann raises the budget
}
console.log((await run.outcome()).usage);
await app.close();
