import { refuse, tool } from "convoke";
import { z } from "zod";

/** A shop of three orders. Only a pending one can be cancelled, and `cancelled` lists those that were. */
export function smallShop(options = {}) {
  const status = { "#W1": "pending", "#W2": "processed", "#W3": "pending" };
  const refunds = { "#W1": 12.5, "#W3": 0 };
  const cancelled: string[] = [];
  const account = tool({
    name: "get_account",
    effect: "read",
    input: z.object({}),
    run: () => ({ orders: Object.entries(status).map(([id, is]) => ({ id, is })), secret: "private-marker" }),
    view: ({ orders }) => orders.map(({ id, is }) => `${id} is ${is}`).join("\n"),
  });
  const cancel = tool({
    name: "cancel_order",
    effect: "once",
    approval: false,
    input: z.object({ order_id: z.string() }),
    output: z.object({ refund: z.number() }),
    resource: ({ order_id }) => order_id,
    summary: ({ refund }) => `Refunded $${refund}.`,
    run({ order_id }) {
      if (status[order_id] !== "pending") refuse("not-pending", `${order_id} is not pending.`);
      cancelled.push(order_id);
      return { refund: refunds[order_id] };
    },
    ...options,
  });
  return { account, cancel, cancelled };
}

export const cancelling = (order_id) => ({ name: "cancel_order", input: { order_id } });
export const replying = (status, text, more = {}) => ({ name: "reply", input: { status, text, ...more } });
export const turn = (...calls) => ({ calls });
/** The same calls, as a constrained model writes them. */
export const jsonTurn = (...calls) => ({
  json: { think: "", calls: calls.map(({ name, input }) => ({ name, arguments: input })) },
});
