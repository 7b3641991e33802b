import { refuse } from "convoke";
import { z } from "zod";
import type { Account, Order } from "./records.js";
import type { Shop } from "./shop.js";

export const READ = "shop:read";
export const WRITE = "shop:write";

/** A signed-in customer, as the `requester` of a run. */
export function customer(id: string): { id: string; scopes: string[] } {
  return { id, scopes: [READ, WRITE] };
}

/**
 * Scopes say which tools may run, not on whose records. For that, tools take a `customer` argument that
 * is bound to the run's requester. No model sees it, and no plan or ticket can set it.
 */
export const bind = { customer: "requester" } as const;
export const ForCustomer = z.object({ customer: z.string() });
export const ForOrder = ForCustomer.extend({ order_id: z.string().describe('With its leading "#"') });
type ForOrder = z.infer<typeof ForOrder>;

export async function accountOf(shop: Shop, customer: string): Promise<Account> {
  const user = (await shop.user(customer)) ?? refuse("user-not-found", `There is no user ${customer}.`);
  const orders = await Promise.all(user.orders.map((order_id) => ownOrder(shop, { customer, order_id })));
  return { ...user, orders };
}

export async function findOwnOrder(shop: Shop, { customer, order_id }: ForOrder): Promise<Order | undefined> {
  const order = await shop.order(order_id);
  return order?.user_id === customer ? order : undefined;
}

/** Someone else's order gets the same words as one that does not exist, so that ids cannot be probed. */
export async function ownOrder(shop: Shop, input: ForOrder): Promise<Order> {
  const order = await findOwnOrder(shop, input);
  return order ?? refuse("order-not-found", `This account has no order ${input.order_id}.`);
}
