/** The shop's records as a model is shown them: a row each, and nothing twice. */
import type { Account, Address, NamedItem, Order, Product, Swappable } from "./records.js";
import { paidBy } from "./rules.js";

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

/** Each variant is shown by what it would change, the smallest change first. */
export function swapsView(swaps: readonly Swappable[]): string {
  return swaps
    .flatMap(({ item, variants }) => {
      const rows = variants.map(({ item_id, price, options }) => {
        const changes = Object.entries(options).filter(([key, value]) => item.options[key] !== value);
        const words = changes.map(([key, value]) => `${key} ${value}`).join(" and ");
        return {
          count: changes.length,
          row: `${changes.length === 1 ? "only " : ""}${words}: variant ${item_id} $${price}`,
        };
      });
      const heading = `${item.name} item ${item.item_id} can change:`;
      return [heading, ...rows.sort((a, b) => a.count - b.count).map(({ row }) => row)];
    })
    .join("\n");
}

function addressOf({ address1, address2, city, state, country, zip }: Address): string {
  return [address1, address2, city, state, country, zip].filter(Boolean).join(", ");
}
