import { agent, knowledge, open } from "convoke";
import { scriptedModel } from "convoke/testing";

const policy = knowledge({
  name: "policy",
  description: "Searches the shop's policy.",
  from: new URL("./policy", import.meta.url),
});
const clerk = agent({ name: "clerk", model: "smart", tools: [policy] });

// A script stands in for the model.
const smart = scriptedModel([
  { calls: [{ name: "policy", input: { query: "how long refunds take" } }] },
  "Five working days [returns.md > Returns > Refunds].",
]);

const app = await open({ models: { smart }, runs: [clerk], store: ":memory:" });
const { output, citations = [] } = await (await app.start(clerk, "When do I get my money?")).outcome();
console.log(output);
for (const { source, text } of citations) console.log(`${source}: ${text}`);
await app.close();
