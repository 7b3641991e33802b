import type { Item, Order, Product, User } from "./records.js";
import type { Change, OrderChange, Receipt, Swap } from "./shop.js";

/** Each call gives a copy, which the rules are free to edit. */
export interface Lookups {
  user(id: string): User | undefined;
  order(id: string): Order | undefined;
  product(id: string): Product | undefined;
}

/** A change that the policy forbids. */
export class Denial extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const cents = (dollars: number): number => Math.round(dollars * 100);

/** The records as a change would leave them. Throws a `Denial` if the policy forbids it. */
export function carryOut(change: Change, shop: Lookups): { user: User; order?: Order; receipt: Receipt } {
  const userOf = (id: string): User => shop.user(id) ?? deny("user-not-found", `There is no user ${id}.`);
  if (change.kind === "user-address") {
    const user = { ...userOf(change.user_id), address: change.address };
    return { user, receipt: receipt("Changed the default address.") };
  }
  const order =
    shop.order(change.order_id) ?? deny("order-not-found", `There is no order ${change.order_id}.`);
  const needed = change.kind === "return" || change.kind === "exchange" ? "delivered" : "pending";
  if (order.status !== needed) {
    deny(`not-${needed}`, `This needs a ${needed} order, and ${order.order_id} is "${order.status}".`);
  }
  const user = userOf(order.user_id);
  return { user, order, receipt: edit(order, user, change, shop) };
}

function edit(order: Order, user: User, change: OrderChange, shop: Lookups): Receipt {
  switch (change.kind) {
    case "cancel":
      order.status = "cancelled";
      order.cancel_reason = change.reason;
      return receipt(`Cancelled ${order.order_id}.`, -refundAll(order, user));
    case "address":
      order.address = change.address;
      return receipt(`Changed the address of ${order.order_id}.`);
    case "payment":
      return changePayment(order, user, change.payment_method_id);
    case "items":
      return changeItems(order, user, change, shop);
    case "return":
      return requestReturn(order, user, change.item_ids, change.payment_method_id);
    case "exchange":
      return requestExchange(order, user, change, shop);
  }
}

function changePayment(order: Order, user: User, method: string): Receipt {
  if (paidBy(order).has(method))
    deny("same-payment-method", `${order.order_id} is already paid by ${method}.`);
  const total = refundAll(order, user);
  book(order, user, method, total);
  return receipt(`${order.order_id} is now paid by ${method}, and the earlier payment is refunded.`);
}

function changeItems(order: Order, user: User, swap: Swap, shop: Lookups): Receipt {
  const { replacements, difference } = priceSwap(order, swap, shop);
  book(order, user, swap.payment_method_id, difference);
  order.items = order.items.map((item) => replacements.get(item) ?? item);
  order.status = "pending (item modified)";
  return receipt(`Changed ${namesOf(replacements.keys())} in ${order.order_id}.`, difference);
}

/** For a return or an exchange, money moves when the goods come back, so none is booked here. */
function requestReturn(order: Order, user: User, ids: readonly string[], method: string): Receipt {
  const items = pick(order, ids);
  if (methodOf(user, method).source !== "gift_card" && !paidBy(order).has(method)) {
    deny("wrong-refund-method", "A refund goes to the method that paid for the order, or to a gift card.");
  }
  order.status = "return requested";
  order.return_items = ids.toSorted();
  order.return_payment_method_id = method;
  return receipt(`Opened a return of ${namesOf(items)} from ${order.order_id}.`, -totalOf(items));
}

function requestExchange(order: Order, user: User, swap: Swap, shop: Lookups): Receipt {
  const { replacements, difference } = priceSwap(order, swap, shop);
  assertCovers(user, swap.payment_method_id, difference);
  order.status = "exchange requested";
  order.exchange_items = swap.item_ids.toSorted();
  order.exchange_new_items = swap.new_item_ids.toSorted();
  order.exchange_payment_method_id = swap.payment_method_id;
  order.exchange_price_difference = difference / 100;
  return receipt(`Opened an exchange of ${namesOf(replacements.keys())} from ${order.order_id}.`, difference);
}

function priceSwap(
  order: Order,
  swap: Swap,
  shop: Lookups,
): { replacements: Map<Item, Item>; difference: number } {
  if (swap.item_ids.length !== swap.new_item_ids.length) {
    deny("unpaired-items", "Give one new item for each old one, in the same order.");
  }
  const replacements = new Map<Item, Item>();
  for (const [index, old] of pick(order, swap.item_ids).entries()) {
    const id = swap.new_item_ids[index];
    const variants = Object.values(shop.product(old.product_id)?.variants ?? {});
    const variant = variants.find(({ item_id }) => item_id === id);
    if (!variant || id === old.item_id)
      deny("not-a-variant", `${id} is not another variant of the ${old.name}.`);
    if (!variant.available) deny("out-of-stock", `The ${old.name} ${id} is out of stock.`);
    replacements.set(old, {
      ...old,
      item_id: variant.item_id,
      price: variant.price,
      options: variant.options,
    });
  }
  return {
    replacements,
    difference: totalOf([...replacements.values()]) - totalOf([...replacements.keys()]),
  };
}

/** An id that is listed twice stands for two of that item. */
function pick(order: Order, ids: readonly string[]): Item[] {
  const left = [...order.items];
  return ids.flatMap((id) => {
    const index = left.findIndex(({ item_id }) => item_id === id);
    if (index < 0) deny("item-not-in-order", `${order.order_id} has no item ${id}, or not that many.`);
    return left.splice(index, 1);
  });
}

/** The cents that each payment method has paid for the order, and not had back. */
export function paidBy(order: Pick<Order, "payment_history">): Map<string, number> {
  const paid = new Map<string, number>();
  for (const { transaction_type, amount, payment_method_id: method } of order.payment_history) {
    paid.set(method, (paid.get(method) ?? 0) + cents(transaction_type === "payment" ? amount : -amount));
  }
  return new Map([...paid].filter(([, amount]) => amount > 0));
}

function refundAll(order: Order, user: User): number {
  let total = 0;
  for (const [method, amount] of paidBy(order)) {
    book(order, user, method, -amount);
    total += amount;
  }
  return total;
}

/** Charges `due` cents, or refunds them if negative. A gift card's balance moves at once. */
function book(order: Order, user: User, id: string, due: number): void {
  assertCovers(user, id, due);
  if (due === 0) return;
  const method = methodOf(user, id);
  if (method.balance !== undefined) method.balance = (cents(method.balance) - due) / 100;
  const transaction_type = due > 0 ? "payment" : "refund";
  order.payment_history.push({ transaction_type, amount: Math.abs(due) / 100, payment_method_id: id });
}

function assertCovers(user: User, id: string, due: number): void {
  const { balance } = methodOf(user, id);
  if (balance !== undefined && cents(balance) < due) {
    deny("balance-too-low", `${id} holds $${balance.toFixed(2)}, and $${(due / 100).toFixed(2)} is due.`);
  }
}

function methodOf(user: User, id: string): User["payment_methods"][string] {
  const method = Object.values(user.payment_methods).find((one) => one.id === id);
  return method ?? deny("unknown-payment-method", `This account has no payment method ${id}.`);
}

function totalOf(items: readonly Item[]): number {
  return items.reduce((sum, { price }) => sum + cents(price), 0);
}

function namesOf(items: Iterable<Item>): string {
  return Array.from(items, ({ name }) => name).join(", ");
}

function receipt(summary: string, due = 0): Receipt {
  return { summary, refund: Math.max(-due, 0) / 100, charge: Math.max(due, 0) / 100 };
}

function deny(code: string, message: string): never {
  throw new Denial(code, message);
}
