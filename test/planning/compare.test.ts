import { expect, test } from "vitest";
import { sameWork } from "../../src/planning/compare.js";
import { desk, task } from "./desk.js";

const pay = task(
  "t2",
  "refund",
  { cents: "$t1.cents", note: "$$t2" },
  { description: "Pay", depends_on: ["t1"] },
);
const tell = task("t3", "writer", ["$t2.refundId"], { description: "Tell", depends_on: ["t2"] });
const same = (after) => sameWork([pay, tell], after, desk);

test.each([
  ["nothing", [pay, tell]],
  [
    "the ids",
    [
      { ...pay, task_id: "t3" },
      { ...tell, task_id: "t2", input: ["$t3.refundId"], depends_on: ["t3"] },
    ],
  ],
  [
    "dependencies on finished tasks",
    [
      { ...pay, depends_on: [] },
      { ...tell, depends_on: ["t1", "t2"] },
    ],
  ],
  ["a tool's description", [{ ...pay, description: "Really pay" }, tell]],
  [
    "the order of keys, and spelt-out defaults",
    [{ ...pay, input: { note: "$$t2", cents: "$t1.cents" }, optional: false, estimated_steps: 3 }, tell],
  ],
])("changing %s is the same work", (_, after) => {
  expect(same(after)).toBe(true);
});

test.each([
  ["an agent's description", [pay, { ...tell, description: "Apologise" }]],
  ["a literal", [{ ...pay, input: { ...pay.input, note: "again" } }, tell]],
  ["which finished task is read", [{ ...pay, input: { ...pay.input, cents: "$t0.cents" } }, tell]],
  ["the assignee", [{ ...pay, assignee: "anything" }, tell]],
  ["optional", [{ ...pay, optional: true }, tell]],
  ["each", [{ ...pay, each: "$t1.parcels" }, tell]],
  ["the number of tasks", [pay]],
  ["the order, which is the order of writes", [tell, pay]],
])("changing %s is a change", (_, after) => {
  expect(same(after)).toBe(false);
});

test("a new dependency between the tasks is a change", () => {
  const [a, b] = [task("a", "anything"), task("b", "anything")];
  expect(sameWork([a, b], [a, { ...b, depends_on: ["a"] }], desk)).toBe(false);
});

test.each(["when", "where"])("%s counts, with its sign and whatever the ids are", (key) => {
  const plan = (id, condition) => [task(id, "anything"), task("b", "anything", {}, { [key]: condition })];
  const others = [plan("c", "!$c.ok"), plan("a", "$a.ok"), plan("a", "!$a.late"), plan("a", undefined)];
  expect(others.map((after) => sameWork(plan("a", "!$a.ok"), after, desk))).toEqual([
    true,
    false,
    false,
    false,
  ]);
});
