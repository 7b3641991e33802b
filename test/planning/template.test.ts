import { expect, it } from "vitest";
import { generalise, instantiate } from "../../src/planning/template.js";

/** The input that the second request is served, from a plan that gave the first this one. */
function served(first, input, second) {
  const plan = { tasks: [{ task_id: "t1", assignee: "refund_order", input }] };
  const learned = generalise(first, plan, new Set());
  return learned && instantiate(second, learned.template, learned.wording, {})?.tasks[0].input;
}

it.each([
  ["a large sum", "Refund $10000 on A-1", "$input", "Refund $90000 on A-2"],
  ["a large sum as text", "退款10000元", { amount: "10000" }, "退款90000元"],
  ["a grouped sum", "Refund 1,200 on A-1", { note: "refund 1,200" }, "Refund 9,900 on A-2"],
  ["a weight", "Ship 5kg to me", { weight: "5kg" }, "Ship 900kg to me"],
  ["a rank", "Return the 4th item", { item: "$t0.items.3" }, "Return the 5th item"],
  ["a date that it does not hold", "I got A-1 on 2027-01-01", { id: "A-1" }, "I got A-2 on 2020-01-01"],
  ["an id in a reference", "Return A-17", { id: "A-17", of: "$t0.orders.A-17" }, "Return A-18"],
  ["a name as a key", "I am Ann", { name: "Ann", seats: { Ann: true } }, "I am Bob"],
  ["a verb that opens a sentence", "A-1 came. Repay it", "Repay it", "A-2 came. Keep it"],
  ["a verb in capitals", "I want a Refund", { reason: "Refund" }, "I want a Replacement"],
  ["what is known of a name", "Fly me to Paris", { city: "Paris", country: "fr" }, "Fly me to Rome"],
  ["what is known of a code", "Ship to 10001", { zip: "10001", city: "New York" }, "Ship to 94105"],
  ["a courtesy", "Tell him: thank you", { message: "thank you" }, "Tell him: regards"],
  ["a mark at the end", "Set my password to abc!", { password: "abc!" }, "Set my password to abc"],
  ["which amount is larger", "I paid 20 of 30", { paid: 20, due: 30 }, "I paid 30 of 20"],
])("is not reused where the plan may turn on %s", (_, first, input, second) => {
  expect(served(first, input, second)).toBeUndefined();
});

it.each([
  ["Fly me to Paris", { city: "Paris" }, "Fly me to Rome", { city: "Rome" }],
  ["Ship to 10001", { zip: "10001", speed: "normal" }, "Ship to 94105", { zip: "94105", speed: "normal" }],
  ["I paid 20 of 30", { paid: 20, due: 30 }, "I paid 21 of 29", { paid: 21, due: 29 }],
  ["Where is A-1?", "$input", "Where is A-2?", "$input"],
])("is reused for other values: %s", (first, input, second, expected) => {
  expect(served(first, input, second)).toEqual(expected);
});
