import { agent, open, tool } from "convoke";
import { scriptedModel } from "convoke/testing";

const refund = tool({ name: "refund", effect: "once", approval: { to: "managers" }, run: () => "Paid." });
const desk = agent({ name: "desk", model: "main", instructions: "Help the customer.", tools: [refund] });

// A script stands in for the model, so that this runs with no key.
const main = scriptedModel([
  { calls: [{ name: "refund", input: { order: "A-17" } }] },
  { calls: [{ name: "withdraw", input: { reason: "The customer is keeping the kettle." } }] },
  "No problem. I have stopped the refund.",
]);
const app = await open({ runs: [desk], models: { main }, store: ":memory:" });
const chat = app.thread("chat-7", { requester: { id: "ann" } });

await (await chat.send(desk, "Please refund order A-17.")).outcome();
console.log("Asks for a manager:", (await app.asks()).length);
await (await chat.send(desk, "Never mind, it works now.")).outcome();
console.log("Asks for a manager:", (await app.asks()).length);

for (const { by, text } of await chat.messages()) console.log(`${by}: ${text}`);
await app.close();
