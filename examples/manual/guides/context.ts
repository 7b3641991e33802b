import { agent, open } from "convoke";
import { scriptedModel } from "convoke/testing";

const clerk = agent({
  name: "clerk",
  model: "smart",
  instructions: ({ context, requester }) => `You work for ${context.shop}, and serve ${requester?.id}.`,
});

// A script stands in for a model, and answers with the first line of its instructions.
const smart = scriptedModel(({ system }) => system.split("\n")[0] ?? "");

const app = await open({ models: { smart }, runs: [clerk], store: ":memory:" });
const run = await app.start(clerk, "Can it come by Friday?", {
  context: { shop: "North Books" },
  requester: { id: "ann", timeZone: "Asia/Shanghai" },
});
console.log((await run.outcome()).output);
await app.close();
