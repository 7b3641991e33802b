import { agent, open, team } from "convoke";
import { scriptedModel } from "convoke/testing";

// A real team needs some dozens of varied requests for each member.
const openings = ["Where is", "Please check", "I need", "Tell me about", "What about", "Help me with"];
const about = (things: string[]) => things.flatMap((thing) => openings.map((words) => `${words} ${thing}`));

const billing = agent({ name: "billing", model: "smart", examples: about(["my invoice", "my bill"]) });
const shipping = agent({ name: "shipping", model: "smart", examples: about(["my parcel", "the delivery"]) });
const desk = team({ name: "desk", lead: { model: "smart" }, members: [billing, shipping] });

const smart = scriptedModel(["It arrives on Friday."]); // a script stands in, with no step for the lead
const app = await open({ models: { smart }, runs: [desk], store: ":memory:" });
const run = await app.start(desk, "Where has my parcel got to?");
console.log((await run.outcome()).output);
for (const { source, plan } of (await run.trace()).plans) console.log(source, plan.tasks[0]?.assignee);
await app.close();
