import { open } from "convoke";
import { findOrder, refundOrder } from "../refunds.js";

const store = process.env.STORE ?? ".convoke/deploy.db"; // or a postgres:// URL

const today = await open({ runs: [refundOrder], store });
await (await today.start(refundOrder, { orderId: "A-18" }, { id: "ticket-1" })).outcome(); // it waits
await today.close();

// The next release has dropped the refund. With drive: "none", it only reads the store.
const next = await open({ runs: [findOrder], store, drive: "none" });
for (const { id, reason } of await next.stranded()) console.log(id, reason);
await next.close();
