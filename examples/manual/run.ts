import { open } from "convoke";
import { refundOrder } from "./refunds.js";

const app = await open({ runs: [refundOrder], store: process.env.STORE ?? ".convoke/runs.db" });
const run = await app.start(refundOrder, { orderId: "A-18" }, { id: "ticket-1" });
console.log((await run.outcome()).status); // waiting

for (const ask of await app.asks({ to: "support-lead" })) await app.approve(ask.id, { by: "on-duty" });
console.log((await run.outcome()).status); // done
await app.close();
