import { refuse } from "convoke";

const ORDERS = new Map([
  ["A-17", { item: "kettle", cents: 3_900 }],
  ["A-18", { item: "espresso machine", cents: 64_900 }],
]);

export function findOrder({ orderId }) {
  return ORDERS.get(orderId) ?? refuse("not-found", `There is no order ${orderId}.`);
}

export function refund({ orderId, cents }) {
  return { receipt: `${orderId}: $${(cents / 100).toFixed(2)} refunded` };
}

export const orderIdOf = ({ orderId }) => orderId;
export const isLarge = ({ cents }) => cents > 20_000;
