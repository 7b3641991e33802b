import { tool } from "convoke";
import { z } from "zod";
import { accountOf, bind, ForCustomer, READ } from "./customer.js";
import { NamedItem, Swappable } from "./records.js";
import { paidBy } from "./rules.js";
import type { Shop } from "./shop.js";
import { namedItemsView, swapsView } from "./views.js";

// These look-ups are guesses by code, made before any model reads the ticket. Where one misses, an agent still has
// the whole account, and get_product_details.

const ForTicket = ForCustomer.extend({ request: z.string() });
const lookUp = { effect: "read", scopes: [READ], input: ForTicket, bind } as const;
const SPEAKS_OF_A_SWAP = /change|swap|switch|modif|replace|upgrade|[换改]/i;

/** A small model often picks the wrong order for "the one with the lamp", so it is told which that is. */
export function namedItems(shop: Shop) {
  return tool({
    ...lookUp,
    name: "named_items",
    description: "The customer's items that a ticket names, each with its order.",
    output: z.array(NamedItem),
    run: (input) => namedIn(shop, input),
    view: namedItemsView,
  });
}

/** Told nothing, a small model guesses an order. */
export function missingOrder(shop: Shop) {
  return tool({
    ...lookUp,
    name: "missing_order",
    description: "Says so where a message names neither an order nor an item.",
    output: z.boolean(),
    run: async (input) => !/#W\d/.test(input.request) && (await namedIn(shop, input)).length === 0,
    view: (isMissing) =>
      isMissing
        ? "This message names no order. If a change is wanted and no order was named earlier, change nothing: call ask_requester for the order's number."
        : "",
  });
}

/** It saves most swaps a turn. */
export function swapsFor(shop: Shop, status: "pending" | "delivered") {
  return tool({
    ...lookUp,
    name: `${status}_swaps`,
    description: `The variants in stock for the ${status} items that a ticket names.`,
    output: z.array(Swappable),
    async run(input) {
      const named = SPEAKS_OF_A_SWAP.test(input.request) ? await namedIn(shop, input) : [];
      const swaps = named
        .filter((one) => one.status === status)
        .map(async ({ item }) => {
          const all = Object.values((await shop.product(item.product_id))?.variants ?? {});
          return {
            item,
            variants: all.filter(({ available, item_id }) => available && item_id !== item.item_id),
          };
        });
      return Promise.all(swaps);
    },
    view: swapsView,
  });
}

async function namedIn(shop: Shop, { customer, request }: z.infer<typeof ForTicket>): Promise<NamedItem[]> {
  const { orders } = await accountOf(shop, customer);
  return orders.flatMap((order) => {
    const { order_id, status, items } = order;
    const paid_by = [...paidBy(order).keys()];
    return items
      .filter(({ name }) => isNamed(name, request))
      .map((item) => ({ order_id, status, paid_by, item }));
  });
}

/** People call a desk lamp "the lamp", and hiking boots "a boot". */
function isNamed(product: string, request: string): boolean {
  const noun =
    product
      .toLowerCase()
      .split(/[ -]/)
      .filter((word) => word !== "set")
      .at(-1) ?? product;
  return request.toLowerCase().includes(noun.replace(/s$/, ""));
}
