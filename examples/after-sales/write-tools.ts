import { type Approval, refuse, tool } from "convoke";
import { z } from "zod";
import { bind, ForCustomer, ForOrder, ownOrder, READ, WRITE } from "./customer.js";
import { Address, CancelReason } from "./records.js";
import { type Change, Receipt, type Ruling, type Shop } from "./shop.js";
import { IDS, receiptView } from "./views.js";

/** Dollars. A cancellation or a return that refunds more than this waits for a person. */
export const LARGE_REFUND = 500;

export const ItemIds = z.array(z.string()).min(1).describe("List an id twice for two of that item");
const Swap = ForOrder.extend({
  item_ids: ItemIds,
  new_item_ids: z.array(z.string()).min(1).describe("The variant that replaces each, in the same order"),
  payment_method_id: z.string().describe("Pays or receives the difference"),
});

function receiptOf(ruling: Ruling): Receipt {
  return ruling.ok ? ruling.receipt : refuse(ruling.code, ruling.message);
}

/**
 * What moves money is `once`: the shop takes no idempotency key, so a call that is cut off goes to a
 * person. Where an order allows it only once, the order's id is its business key, and a ticket that is
 * sent again gets the first receipt.
 *
 * What draws on or fills a gift card names no `resource`, since one order's refund may pay for another's
 * change. Those writes keep the order in which a model listed them.
 */
export function writeTools(shop: Shop) {
  const apply = async (change: Change): Promise<Receipt> => receiptOf(await shop.apply(change));

  /** What the shop would refuse anyway is refused here, and nobody is asked about it. */
  const ifLarge = async (change: Change): Promise<Approval> => {
    const { refund } = receiptOf(await shop.quote(change));
    return refund > LARGE_REFUND && { to: "support-lead", reason: `It refunds $${refund.toFixed(2)}.` };
  };

  const write = { output: Receipt, scopes: [WRITE], bind, summary: receiptView, view: receiptView };
  // A guard comes before `dedupe` and `approval`: a stranger can neither see a receipt nor open an ask.
  const onOwnOrder = {
    ...write,
    identifiers: { order_id: IDS.order },
    guards: { input: async (input: z.infer<typeof ForOrder>) => void (await ownOrder(shop, input)) },
  };
  const paying = { order_id: IDS.order, payment_method_id: IDS.payment };
  const returning = { ...paying, item_ids: IDS.item };
  const swapping = { ...returning, new_item_ids: IDS.variant };
  const orderId = ({ order_id }: { order_id: string }): string => order_id;

  return {
    cancel_pending_order: tool({
      ...onOwnOrder,
      name: "cancel_pending_order",
      description: "Cancels a whole pending order, and refunds it to the method that paid.",
      input: ForOrder.extend({ reason: CancelReason }),
      effect: "once",
      dedupe: orderId,
      approval: (input) => ifLarge({ kind: "cancel", ...input }),
      run: (input) => apply({ kind: "cancel", ...input }),
    }),

    return_delivered_order_items: tool({
      ...onOwnOrder,
      name: "return_delivered_order_items",
      description: "Opens the return of items from a delivered order, for a refund.",
      input: ForOrder.extend({
        // Sorted, so that the same items in another order are the same write.
        item_ids: ItemIds.overwrite((ids) => ids.toSorted()),
        payment_method_id: z.string().describe("The method that paid, or a gift card"),
      }),
      identifiers: returning,
      effect: "once",
      dedupe: orderId,
      resource: orderId,
      approval: (input) => ifLarge({ kind: "return", ...input }),
      run: (input) => apply({ kind: "return", ...input }),
    }),

    exchange_delivered_order_items: tool({
      ...onOwnOrder,
      name: "exchange_delivered_order_items",
      description: "Opens the exchange of items from a delivered order, for other variants.",
      input: Swap,
      identifiers: swapping,
      effect: "once",
      dedupe: orderId,
      approval: false,
      run: (input) => apply({ kind: "exchange", ...input }),
    }),

    modify_pending_order_items: tool({
      ...onOwnOrder,
      name: "modify_pending_order_items",
      description: "Swaps items of a pending order for other variants. Nothing in it can change afterwards.",
      input: Swap,
      identifiers: swapping,
      effect: "once",
      dedupe: orderId,
      approval: false,
      run: (input) => apply({ kind: "items", ...input }),
    }),

    modify_pending_order_payment: tool({
      ...onOwnOrder,
      name: "modify_pending_order_payment",
      description: "Pays for a pending order by another method, and refunds the earlier one.",
      input: ForOrder.extend({ payment_method_id: z.string() }),
      identifiers: paying,
      effect: "once",
      approval: false,
      run: (input) => apply({ kind: "payment", ...input }),
    }),

    modify_pending_order_address: tool({
      ...onOwnOrder,
      name: "modify_pending_order_address",
      description: "Sends a pending order to another address.",
      input: ForOrder.extend(Address.shape),
      effect: "idempotent",
      resource: orderId,
      approval: false,
      run: ({ order_id, customer: _, ...address }) => apply({ kind: "address", order_id, address }),
    }),

    modify_user_address: tool({
      ...write,
      name: "modify_user_address",
      description: "Changes the customer's default address. Orders keep theirs.",
      input: ForCustomer.extend({ user_id: z.string(), ...Address.shape }),
      effect: "idempotent",
      resource: ({ user_id }) => user_id,
      approval: false,
      run: ({ user_id, customer, ...address }) =>
        user_id === customer
          ? apply({ kind: "user-address", user_id, address })
          : refuse("not-your-account", "That is another account."),
    }),

    transfer_to_human_agents: tool({
      name: "transfer_to_human_agents",
      description: "Hands the ticket to the staff. Only for what the desk cannot do.",
      input: ForCustomer.extend({ summary: z.string() }),
      output: z.object({ transferred: z.boolean() }),
      scopes: [READ],
      bind,
      effect: "idempotent",
      approval: false,
      async run({ customer, summary }, { key }) {
        await shop.handOver({ key, user_id: customer, summary });
        return { transferred: true };
      },
    }),
  };
}
