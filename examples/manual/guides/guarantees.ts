import { open, tool } from "convoke";
import { z } from "zod";

let payments = 0;
const refund = tool({
  name: "refund",
  effect: "once",
  input: z.object({ orderId: z.string() }),
  dedupe: ({ orderId }) => orderId,
  run: () => {
    payments += 1;
    throw new Error("The bank's reply was lost.");
  },
});

const app = await open({ runs: [refund], store: ":memory:" });
const first = await app.start(refund, { orderId: "A-17" });
for (const ask of (await first.outcome()).asks) {
  console.log(ask.kind);
  await app.answer(ask.id, { by: "ann", value: "receipt R-1" }); // Ann found it at the bank
}
await first.outcome();

const second = await app.start(refund, { orderId: "A-17" }); // the customer asks again
console.log((await second.outcome()).output, { payments });
await app.close();
