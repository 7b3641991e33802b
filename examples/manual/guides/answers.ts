import { agent, open, refuse, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { z } from "zod";

const cancel = tool({
  name: "cancel",
  effect: "idempotent",
  input: z.object({ id: z.string() }),
  run: ({ id }) => (id === "W1" ? "Cancelled W1." : refuse("shipped", `${id} has shipped.`)),
});
const clerk = agent({ name: "clerk", model: "smart", tools: [cancel] });

// A script stands in for a model that claims more than it did.
const calls = ["W1", "W2"].map((id) => ({ name: "cancel", input: { id } }));
const smart = scriptedModel([{ calls }, "Both orders are cancelled."]);

const app = await open({ models: { smart }, runs: [clerk], store: ":memory:" });
const { output, writes, missing } = await (await app.start(clerk, "Cancel W1 and W2.")).outcome();
console.log("Said:", output);
for (const write of writes) console.log("Did:", write.tool, write.input);
for (const gap of missing) console.log("Did not:", gap.message);
await app.close();
