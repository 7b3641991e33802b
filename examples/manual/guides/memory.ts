import { agent, open } from "convoke";
import { scriptedModel } from "convoke/testing";

const clerk = agent({ name: "clerk", model: "smart", memory: true });

// A script stands in for the model.
const smart = scriptedModel([
  { calls: [{ name: "remember", input: { topic: "allergy", quote: "allergic to peanuts" } }] },
  "Noted.",
  ({ prompt }) => (prompt.includes("peanuts") ? "The lemon cake has no peanuts." : "Try the peanut cake."),
]);

const app = await open({ models: { smart }, runs: [clerk], store: ":memory:" });
const requester = { id: "ann" };
await (await app.thread("monday", { requester }).send(clerk, "Hello. I am allergic to peanuts.")).outcome();
const later = await app.thread("friday", { requester }).send(clerk, "Which cake should I order?");
console.log((await later.outcome()).output);

const memory = app.memory({ requester: "ann" });
for (const { topic, text } of await memory.facts()) console.log(`${topic}: ${text}`);
await memory.delete("allergy");
console.log(await memory.search("peanuts"));
await app.close();
