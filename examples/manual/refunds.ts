import { flow, refuse, tool } from "convoke";
import { z } from "zod";

const ORDERS: Record<string, number> = { "A-17": 4_900, "A-18": 74_900 };

export const findOrder = tool({
  name: "find_order",
  description: "Gives an order's total, in cents.",
  effect: "read",
  input: z.object({ orderId: z.string() }),
  output: z.object({ orderId: z.string(), cents: z.int() }),
  run: ({ orderId }) => ({ orderId, cents: ORDERS[orderId] ?? refuse("not-found", `No order ${orderId}.`) }),
});

export const refund = tool({
  name: "refund",
  description: "Pays a refund.",
  effect: "once",
  input: z.object({ orderId: z.string(), cents: z.int() }),
  output: z.object({ receipt: z.string() }),
  dedupe: ({ orderId }) => orderId,
  approval: ({ cents }) => cents > 20_000 && { to: "support-lead", within: "48h" },
  run: (_, { key }) => ({ receipt: `R-${key.slice(0, 8)}` }),
});

export const refundOrder = flow({ name: "refund_order", input: z.object({ orderId: z.string() }) })
  .step("order", findOrder)
  .step("paid", refund, { needs: ["order"] })
  .returns("paid");
