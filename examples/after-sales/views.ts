/** The shop's records as a model is shown them: a row each, and nothing twice. */
import type { Account, Address, NamedItem, Order, Product, Swappable } from "./records.js";
import { paidBy } from "./rules.js";
import type { Receipt } from "./shop.js";

/** How each kind of id is found in these rows. An agent can use no other. */
export const IDS = {
  order: "#W\\d+",
  item: "item (\\d+)",
  variant: "variant (\\d+)",
  product: "product (\\d+)",
  payment: "(?:credit_card|gift_card|paypal)_\\d+",
};

export function accountView({ user_id, address, payment_methods, orders }: Account): string {
  const methods = Object.values(payment_methods).map(({ id, balance, brand, last_four }) => {
    if (balance !== undefined) return `${id} ($${balance} left)`;
    return brand ? `${id} (${brand} ${last_four})` : id;
  });
  return [
    `Customer ${user_id}, of ${addressOf(address)}`,
    `Pays by ${methods.join(", ")}`,
    ...orders.map((order) => orderView(order, address)),
  ].join("\n");
}

/** Enough to tell whose job an order is. */
export function ordersView(orders: readonly Order[]): string {
  return orders
    .map(
      ({ order_id, status, items }) => `${order_id} ${status}: ${items.map(({ name }) => name).join(", ")}`,
    )
    .join("\n");
}

/** Its address is shown only where it is not the customer's own. */
export function orderView(order: Omit<Order, "user_id">, home?: Address): string {
  const { order_id, status, address, items } = order;
  const paid = [...paidBy(order).keys()].join(" and ");
  const elsewhere = !home || addressOf(address) !== addressOf(home);
  return [
    `Order ${order_id} is ${status}${paid && `, paid by ${paid}`}${elsewhere ? `, to ${addressOf(address)}` : ""}`,
    ...items.map(
      ({ name, item_id, product_id, options, price }) =>
        `${name} item ${item_id} product ${product_id} $${price} ${Object.values(options).join("/")}`,
    ),
  ].join("\n");
}

export function productView({ name, variants }: Product): string {
  const inStock = Object.values(variants).filter(({ available }) => available);
  const columns = Object.keys(inStock[0]?.options ?? {});
  return [
    `${name}: ${inStock.length} variants in stock, by ${columns.join("/")}`,
    ...inStock.map(
      ({ item_id, price, options }) =>
        `variant ${item_id} $${price} ${columns.map((key) => options[key]).join("/")}`,
    ),
  ].join("\n");
}

export function namedItemsView(named: readonly NamedItem[]): string {
  return named
    .map(({ order_id, status, paid_by, item }) => {
      const paid = paid_by.length > 0 ? `, paid by ${paid_by.join(" and ")}` : "";
      return `The ${item.name} is in order ${order_id}, ${status}${paid}`;
    })
    .join("\n");
}

/** Most swaps change one option, so those variants come first, each named by that change. */
export function swapsView(swaps: readonly Swappable[]): string {
  return swaps
    .flatMap(({ item, variants }) => {
      const near: string[] = [];
      const far: string[] = [];
      for (const { item_id, price, options } of variants) {
        const [change, another] = Object.keys(item.options).filter(
          (key) => item.options[key] !== options[key],
        );
        const all = Object.keys(item.options).map((key) => options[key]);
        if (change && !another)
          near.push(`for ${change} ${options[change]}, all else the same: variant ${item_id} $${price}`);
        else far.push(`variant ${item_id} $${price} ${all.join("/")}`);
      }
      const others =
        far.length > 0 ? [`To change several of ${Object.keys(item.options).join("/")}:`, ...far] : [];
      return [`${item.name} item ${item.item_id} can be swapped`, ...near, ...others];
    })
    .join("\n");
}

/** An amount of nothing is left out, since a small model mixes up which way the money goes. */
export function receiptView({ summary, refund, charge }: Receipt): string {
  const money = [
    refund > 0 && `Refund: $${refund.toFixed(2)}.`,
    charge > 0 && `To pay: $${charge.toFixed(2)}.`,
  ];
  return [summary, ...money].filter(Boolean).join(" ");
}

function addressOf({ address1, address2, city, state, country, zip }: Address): string {
  return [address1, address2, city, state, country, zip].filter(Boolean).join(", ");
}
