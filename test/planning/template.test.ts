import { expect, it } from "vitest";
import { holdsValueOf } from "../../src/learning/template.js";
import { flowOf } from "../../src/learning/template-flow.js";

const planWith = (input) => ({ tasks: [{ task_id: "t1", assignee: "look", input }] });

it.each([
  ["Tell me about Paris", { city: "paris" }],
  ["Tell me about Rio", { query: "What is Rio known for?" }],
  ["Refund $20", { amounts: [20] }],
  ["Find #W17", { order: "order-17" }],
  ["I am ann", "Ann"],
  ["查一下北京的天气", { city: "北京市" }],
])("sees a value of %s in %j", (request, input) => {
  expect(holdsValueOf(planWith(input), request)).toBe(true);
});

it.each([
  ["Check the input", { text: "$input" }],
  ["Close the month", { task: "Add up the invoices", limit: 10, all: true }],
  ["查一下北京的天气", { unit: "摄氏度的" }],
])("sees no value of %s in %j", (request, input) => {
  expect(holdsValueOf(planWith(input), request)).toBe(false);
});

it("exports a plan's conditions, and its list of replies as references", () => {
  const tasks = [
    { task_id: "t1", assignee: "list", input: {} },
    {
      task_id: "t2",
      assignee: "remind",
      depends_on: ["t1"],
      each: "$t1.all",
      where: "!$item.paid",
      when: "$t1.open",
    },
  ];
  expect(flowOf({ tasks, returns: ["t1", "t2"] }, new Set())).toEqual({
    steps: [
      { name: "t1", run: "list", input: {} },
      { name: "t2", run: "remind", needs: ["t1"], items: "$t1.all", where: "!$item.paid", when: "$t1.open" },
    ],
    returns: ["$t1", "$t2"],
  });
});
