import { expect, test } from "vitest";
import { z } from "zod";
import { DEFAULT_LIMITS } from "../../src/core/spec.js";
import { planSchema } from "../../src/planning/reply-schema.js";
import { validate } from "../../src/schemas/schema.js";
import { desk, member, task } from "./desk.js";

const Tree = z.object({
  get kids() {
    return z.array(Tree);
  },
});
const members = [
  ...desk,
  member("nested", { tags: z.record(z.string(), z.int()), ids: z.array(z.int()), tree: Tree }),
];
const schema = planSchema(members, { maxTasks: 3 });
const allows = (tasks, within = schema) => validate(within, { goal: "g", constraints: [], tasks }).ok;

test("the goal and constraints come before the tasks", () => {
  expect(Object.keys(schema.properties)).toEqual(["goal", "constraints", "tasks", "returns"]);
});

test.each([
  task("t1", "refund", { cents: 5, reason: "late" }),
  task(
    "t2",
    "refund",
    { cents: "$t1.items[0].cents", reason: "$input.理由" },
    { depends_on: ["t1"], optional: true },
  ),
  task("t2", "logistics", { trackingNo: "$item.trackingNo" }, { each: "$t1.parcels" }),
  task("t3", "writer", ["$t1", "$input"], { description: "Reply" }),
  task("t3", "writer", undefined, { description: "Reply" }),
  task("t4", "anything", { any: [{ thing: 1 }] }),
  task("t5", "nested", { tags: { a: 1 }, ids: [1, "$t1.cents"], tree: { kids: [{ kids: [{ kids: [] }] }] } }),
])("allows %j", (one) => {
  expect(allows([one])).toBe(true);
});

test.each([
  ["an unknown member", [task("t1", "billing", {})]],
  ["a missing input", [task("t1", "refund", {})]],
  ["another member's input", [task("t1", "logistics", { orderId: "A-1" })]],
  ["text for a number", [task("t1", "refund", { cents: "five" })]],
  ["an agent with no description", [task("t1", "writer")]],
  ["too many tasks", Array(4).fill(task("t1", "anything"))],
])("rules out %s", (_, tasks) => {
  expect(allows(tasks)).toBe(false);
});

test("a replan can refer to finished tasks, whatever their names", () => {
  const tasks = [task("t1", "refund", { cents: "$fetch-order.cents" }, { depends_on: ["fetch-order"] })];
  expect(allows(tasks, planSchema(members, { maxTasks: 3, finished: ["fetch-order"] }))).toBe(true);
});

test("with many members only the assignee is constrained, and the schema stays small", () => {
  const many = Array.from({ length: 100 }, (_, n) => ({ ...desk[2], name: `m${n}` }));
  const plain = planSchema(many, { maxTasks: 10_000 });
  expect(allows([task("t1", "m99", { any: 1 })], plain)).toBe(true);
  expect(allows([task("t1", "m100")], plain)).toBe(false);
  expect(JSON.stringify(plain).length).toBeLessThan(2_000);
  expect(JSON.stringify(plain)).not.toContain("10000");
});

test("members that take the same input share a variant, which holds each of them to it", () => {
  const alike = ["a", "b", "c"].map((name) => member(name, { cents: z.int() }));
  const shared = planSchema([...alike, member("d", { id: z.string() })], { maxTasks: 3 });
  expect(shared.properties.tasks.items.anyOf).toHaveLength(2);
  expect(allows([task("t1", "c", { cents: 5 }), task("t2", "d", { id: "x" })], shared)).toBe(true);
  expect(allows([task("t1", "c", { id: "x" })], shared)).toBe(false);
  expect(allows([task("t1", "d", { cents: 5 })], shared)).toBe(false);
});

test("a whole short list of members is held to their inputs", () => {
  const many = Array.from({ length: DEFAULT_LIMITS.shortList }, (_, n) =>
    member(`m${n}`, { [`f${n}`]: z.int() }),
  );
  const within = planSchema(many, { maxTasks: 3 });
  expect([{ f0: 1 }, { page: 1 }].map((input) => allows([task("t1", "m0", input)], within))).toEqual([
    true,
    false,
  ]);
});
