import { open, tool } from "convoke";
import { z } from "zod";

const refund = tool({
  name: "refund",
  effect: "once",
  input: z.object({ cents: z.int() }),
  approval: ({ cents }) => cents > 20_000 && { to: "support-lead", within: "48h" },
  run: ({ cents }) => `Paid ${cents} cents.`,
});

const app = await open({ runs: [refund], store: ":memory:" });
const run = await app.start(refund, { cents: 74_900 });
console.log((await run.outcome()).status);

for (const ask of await app.asks({ to: "support-lead" })) {
  await app.approve(ask.id, { by: "ann", input: { cents: 50_000 } }); // Ann lowers the amount
}
console.log((await run.outcome()).output);
await app.close();
