import { missingOrder, namedItems, swapsFor } from "./named-items.js";
import { readTools } from "./read-tools.js";
import type { Shop } from "./shop.js";
import { writeTools } from "./write-tools.js";

export type Tools = ReturnType<typeof shopTools>;

/** Every tool, by name. Each acts for the run's requester, and refuses a run that has none. */
export function shopTools(shop: Shop) {
  return {
    ...readTools(shop),
    ...writeTools(shop),
    named_items: namedItems(shop),
    missing_order: missingOrder(shop),
    pending_swaps: swapsFor(shop, "pending"),
    delivered_swaps: swapsFor(shop, "delivered"),
  };
}
