import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readRecords } from "../../examples/after-sales/sqlite-shop.js";
import { tempDir } from "../support/apps.js";
import { freshShop, SEED } from "./after-sales-support.js";

const pending = { order_id: "#W1003", payment_method_id: "credit_card_1" };
const delivered = { order_id: "#W1001", payment_method_id: "credit_card_1" };
const toBlack = { item_ids: ["101"], new_item_ids: ["102"] };

test.each([
  ["order-not-found", { kind: "cancel", order_id: "#W0" }],
  ["not-pending", { kind: "cancel", ...delivered }],
  ["not-delivered", { kind: "return", ...pending, item_ids: ["101"] }],
  ["item-not-in-order", { kind: "return", ...delivered, item_ids: ["101", "101"] }],
  ["wrong-refund-method", { kind: "return", ...delivered, item_ids: ["101"], payment_method_id: "paypal_1" }],
  ["unknown-payment-method", { kind: "payment", ...pending, payment_method_id: "credit_card_2" }],
  ["unknown-payment-method", { kind: "payment", ...pending, payment_method_id: "constructor" }],
  ["same-payment-method", { kind: "payment", ...pending }],
  ["balance-too-low", { kind: "payment", ...pending, payment_method_id: "gift_card_1" }],
  ["balance-too-low", { kind: "exchange", ...delivered, ...toBlack, payment_method_id: "gift_card_1" }],
  ["out-of-stock", { kind: "items", ...pending, ...toBlack, new_item_ids: ["103"] }],
  ["not-a-variant", { kind: "items", ...pending, ...toBlack, new_item_ids: ["201"] }],
  ["not-a-variant", { kind: "items", ...pending, ...toBlack, new_item_ids: ["101"] }],
  ["unpaired-items", { kind: "items", ...pending, ...toBlack, new_item_ids: ["102", "102"] }],
])("a change that is refused as %s leaves every record as it was", (code, change) => {
  const shop = freshShop();
  expect(shop.apply(change)).toMatchObject({ ok: false, code });
  expect(shop.records()).toEqual(SEED);
});

test("a quote gives the receipt and changes nothing", () => {
  const shop = freshShop();
  const change = { kind: "cancel", order_id: "#W4002", reason: "no longer needed" };
  const quote = shop.quote(change);
  expect(shop.records()).toEqual(SEED);
  expect(quote).toEqual(shop.apply(change));
  expect(shop.user("li_si").payment_methods.gift_card_4.balance).toBe(92.2);
});

test("changing one of two like items charges the difference to the cent, and locks the order", () => {
  const shop = freshShop();
  expect(shop.apply({ kind: "items", ...pending, ...toBlack }).receipt).toMatchObject({
    charge: 2.2,
    refund: 0,
  });
  expect(shop.order("#W1003").items.map(({ item_id }) => item_id)).toEqual(["102", "101"]);
  expect(shop.apply({ kind: "cancel", ...pending })).toMatchObject({ code: "not-pending" });
});

test("after a change of payment, cancelling refunds the new method only", () => {
  const shop = freshShop();
  shop.apply({ kind: "payment", ...pending, payment_method_id: "paypal_1" });
  shop.apply({ kind: "cancel", ...pending, reason: "no longer needed" });
  expect(shop.order("#W1003").payment_history.map(Object.values)).toEqual([
    ["payment", 79.8, "credit_card_1"],
    ["refund", 79.8, "credit_card_1"],
    ["payment", 79.8, "paypal_1"],
    ["refund", 79.8, "paypal_1"],
  ]);
});

test("a data file of the wrong shape is refused, naming the file and the field", () => {
  const file = join(tempDir(), "db.json");
  writeFileSync(file, JSON.stringify({ users: {}, products: {} }));
  expect(() => readRecords(file)).toThrow(/db\.json is not a shop[\s\S]*orders/);
});
