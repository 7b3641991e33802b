import { expect, it } from "vitest";
import { clausesOf } from "../../src/routing/clauses.js";

it.each([
  ["Pay 3.50 to a@b.com, and track it. Thanks!", ["Pay 3.50 to a@b.com", "track it", "Thanks"]],
  ["Order the candle AND then stop", ["Order the candle", "stop"]],
  ["查询包裹，另外重置密码并支付发票。", ["查询包裹", "重置密码", "支付发票"]],
])("splits %s", (text, clauses) => {
  expect(clausesOf(text)).toEqual(clauses);
});
