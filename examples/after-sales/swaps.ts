import { tool } from "convoke";
import { z } from "zod";
import { accountOf, bind, ForCustomer, READ } from "./customer.js";
import { Item, Variant } from "./records.js";
import type { Shop } from "./shop.js";
import { swapsView } from "./views.js";

const SPEAKS_OF_A_SWAP = /change|swap|switch|modif|replace|upgrade|[换改]/i;

/**
 * What the items that a ticket names could be swapped for. It is a guess by code that saves most tickets a turn.
 * Where it misses, the agent calls get_product_details.
 */
export function swapsFor(shop: Shop, status: "pending" | "delivered") {
  return tool({
    name: `${status}_swaps`,
    description: `The variants in stock for the ${status} items that a ticket names.`,
    effect: "read",
    scopes: [READ],
    input: ForCustomer.extend({ request: z.string() }),
    output: z.array(z.object({ item: Item, variants: z.array(Variant) })),
    bind,
    async run({ customer, request }) {
      if (!SPEAKS_OF_A_SWAP.test(request)) return [];
      const { orders } = await accountOf(shop, customer);
      const items = orders.flatMap((order) => (order.status === status ? order.items : []));
      const named = new Map(
        items.filter(({ name }) => isNamed(name, request)).map((item) => [item.item_id, item]),
      );
      return Promise.all(
        Array.from(named.values(), async (item) => {
          const all = Object.values((await shop.product(item.product_id))?.variants ?? {});
          return {
            item,
            variants: all.filter(({ available, item_id }) => available && item_id !== item.item_id),
          };
        }),
      );
    },
    view: swapsView,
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
