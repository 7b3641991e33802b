import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { DEFAULT_LIMITS } from "../../src/core/spec.js";
import { fitSchema } from "../../src/models/providers/schemas.js";
import { isPlain, planSchema } from "../../src/planning/reply-schema.js";
import { validate } from "../../src/schemas/schema.js";
import { check } from "./checking.js";
import { desk, invoices, member, reminders, task } from "./desk.js";

const Tree = z.object({
  get kids() {
    return z.array(Tree);
  },
});
/** No member gives this, so no task has to say whether it answers. */
const output = { type: "boolean" };
const members = [
  ...desk,
  member("nested", { tags: z.record(z.string(), z.int()), ids: z.array(z.int()), tree: Tree }),
];
const schema = planSchema(members, { maxTasks: 5, output });
const allows = (tasks, within = schema) => validate(within, { goal: "g", constraints: [], tasks }).ok;

test("the goal and constraints come before the tasks", () => {
  expect(Object.keys(schema.properties)).toEqual(["goal", "constraints", "tasks"]);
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
  task("t3", "writer", null, { description: "Reply" }),
  task("t4", "anything", { any: [{ thing: 1 }] }, { answers: false }),
  task(
    "t5",
    "nested",
    { tags: { a: 1 }, ids: [1, "$t1.cents"], tree: { kids: [{ kids: [{ kids: [] }] }] } },
    { answers: false },
  ),
])("allows %j", (one) => {
  expect(allows([one])).toBe(true);
});

test.each([
  ["an unknown member", [task("t1", "billing", {})]],
  ["a missing input", [task("t1", "refund", {})]],
  ["another member's input", [task("t1", "logistics", { orderId: "A-1" })]],
  ["text for a number", [task("t1", "refund", { cents: "five" })]],
  ["an agent with no description", [task("t1", "writer", null)]],
  ["too many tasks", Array(6).fill(task("t1", "refund", { cents: 1 }))],
])("rules out %s", (_, tasks) => {
  expect(allows(tasks)).toBe(false);
});

test("a replan can refer to finished tasks, whatever their names", () => {
  const tasks = [task("t1", "refund", { cents: "$fetch-order.cents" }, { depends_on: ["fetch-order"] })];
  expect(allows(tasks, planSchema(members, { maxTasks: 3, output, finished: ["fetch-order"] }))).toBe(true);
});

test("with many members only the assignee is constrained, and the schema stays small", () => {
  const many = Array.from({ length: 100 }, (_, n) => ({ ...desk[2], name: `m${n}` }));
  const plain = planSchema(many, { maxTasks: 10_000, output });
  expect(allows([task("t1", "m99", { any: 1 })], plain)).toBe(true);
  expect(allows([task("t1", "m100")], plain)).toBe(false);
  expect(JSON.stringify(plain).length).toBeLessThan(4_000);
  expect(JSON.stringify(plain)).not.toContain("10000");
});

test("members that take the same input share a variant, which holds each of them to it", () => {
  const alike = ["a", "b", "c"].map((name) => member(name, { cents: z.int() }, {}));
  const shared = planSchema([...alike, member("d", { id: z.string() }, {})], { maxTasks: 2, output });
  expect(shared.properties.tasks.items.anyOf).toHaveLength(2 * 2);
  expect(allows([task("t1", "c", { cents: 5 }), task("t2", "d", { id: "x" })], shared)).toBe(true);
  expect(allows([task("t1", "c", { id: "x" })], shared)).toBe(false);
  expect(allows([task("t1", "d", { cents: 5 })], shared)).toBe(false);
});

test("a whole short list of members is held to their inputs", () => {
  const many = Array.from({ length: DEFAULT_LIMITS.shortList }, (_, n) =>
    member(`m${n}`, { [`f${n}`]: z.int() }, {}),
  );
  const within = planSchema(many, { maxTasks: 3, output });
  expect([{ f0: 1 }, { page: 1 }].map((input) => allows([task("t1", "m0", input)], within))).toEqual([
    true,
    false,
  ]);
});

test("a chain, a condition and a look-up can be written", () => {
  const within = planSchema(invoices, { maxTasks: 200, output, given: [{ name: "account" }] });
  const tell = task("t6", "writer", ["$item", "$t3.@"], {
    description: "Tell",
    each: "$account.list",
    when: "!$account.muted",
  });
  expect(allows([...reminders, tell], within)).toBe(true);
  expect(allows([{ ...reminders[0], when: "$t2.any" }], within)).toBe(false);
});

test("a task of the wrong type cannot be the answer, and each makes it a list (failure 77)", () => {
  const written = (type, assignee, rest) =>
    allows(
      [
        task("t1", assignee, assignee === "writer" ? null : {}, {
          ...(assignee === "writer" && { description: "d" }),
          ...rest,
        }),
      ],
      planSchema(invoices, { maxTasks: 3, output: type }),
    );
  const [text, texts] = [{ type: "string" }, { type: "array", items: { type: "string" } }];
  expect(written(text, "writer", { answers: true })).toBe(true);
  expect(written(text, "writer", {})).toBe(false);
  expect(written(text, "overdue", {})).toBe(true);
  expect(written(text, "overdue", { answers: true })).toBe(false);
  expect(written(text, "writer", { each: "$input" })).toBe(true);
  expect(written(text, "writer", { each: "$input", answers: true })).toBe(false);
  expect(written(texts, "writer", { each: "$input", answers: true })).toBe(true);
  expect(written(texts, "writer", { answers: true })).toBe(false);
});

test("with no member to use, only an empty plan can be written", () => {
  const within = planSchema([], { maxTasks: 3 });
  expect([[], [task("t1", "a")]].map((tasks) => allows(tasks, within))).toEqual([true, false]);
});

test("a server that compiles a grammar is sent the whole schema", () => {
  const whole = planSchema(invoices, { maxTasks: 200, finished: ["fetch-order", "t19"], more: true });
  expect(fitSchema(whole, "reply", { dialect: "compatible", id: "local" })).toEqual(whole);
});

describe("a team of agents that take and give words", () => {
  const agents = ["pending_orders", "delivered_orders", "account"].map((name) =>
    member(name, undefined, undefined, "agent"),
  );
  const schemaOf = (options) => planSchema(agents, { maxTasks: 3, request: "Hello", ...options });
  const job = (id, rest) => task(id, "account", "$input", { description: "Do it", answers: false, ...rest });
  const small = schemaOf({});

  test("is plain only while no list or field can pass through it", () => {
    const others = [
      desk[4],
      member("a", z.string(), undefined, "agent"),
      member("a", undefined, z.enum(["x"]), "agent"),
    ];
    expect(isPlain([...agents, member("a", undefined, z.string(), "agent")], { request: "Hello" })).toBe(
      true,
    );
    expect(isPlain(agents, { request: { text: "Hello" } })).toBe(false);
    expect(others.map((other) => isPlain([...agents, other], { request: "Hello" }))).toEqual([
      false,
      false,
      false,
    ]);
  });

  test("has a small schema", () => {
    expect(JSON.stringify(small).length).toBeLessThan(1_450);
  });

  test.each([
    ["waits for itself", [job("t1", { depends_on: ["t1"] })]],
    ["waits for the next", [job("t1"), job("t2", { depends_on: ["t3"] }), job("t3")]],
    ["reads itself", [job("t1"), job("t2", { input: "$t2" })]],
    ["reads a later one", [job("t1", { input: "$t2" }), job("t2")]],
    ["reads a field of words", [job("t1", { input: "$input.orderId" })]],
    ["repeats over words", [job("t1", { each: "$input" })]],
  ])("a task that %s cannot be written (failure 77)", (_, tasks) => {
    expect(allows(tasks, small)).toBe(false);
  });

  test("returns is never offered, and more only on request", () => {
    const takes = (within, rest) =>
      validate(within, { goal: "g", constraints: [], tasks: [job("t1")], ...rest }).ok;
    expect([{}, { returns: "t1" }, { more: true }].map((rest) => takes(small, rest))).toEqual([
      true,
      false,
      false,
    ]);
    expect(takes(schemaOf({ more: true }), { more: true })).toBe(true);
  });

  test.each([0, 6, 7, 16, 96, 186])("after task %i, exactly the later ids are free", (last) => {
    const within = schemaOf({ maxTasks: 200, used: [`t${last}`] });
    const numbers = Array.from({ length: 400 }, (_, n) => n);
    expect(numbers.filter((n) => allows([job(`t${n}`)], within))).toEqual(numbers.slice(last + 1));
  });

  test("a plan of up to four tasks can be written exactly if each names only finished and earlier ones", () => {
    const options = { finished: ["t1"], used: ["t1", "t2"] };
    const [short, long] = [4, 200].map((maxTasks) => schemaOf({ ...options, maxTasks }));
    const finished = [{ task: task("t1", "account"), data: "Found" }];
    const id = fc.constantFrom("t1", "t1", "t1", "t2", "t3", "t3", "t4", "t5", "t6");
    const names = fc.array(fc.tuple(id, fc.subarray(["t1", "t3", "t4"], { maxLength: 1 })), {
      minLength: 1,
      maxLength: 4,
    });
    const verdicts = [];
    const property = fc.property(names, (named) => {
      const tasks = named.map(([read, depends_on], n) => job(`t${n + 3}`, { input: `$${read}`, depends_on }));
      const sound = named.every((ids, n) =>
        ids.flat().every((one) => one !== "t2" && Number(one.slice(1)) < n + 3),
      );
      expect(allows(tasks, short)).toBe(sound);
      if (sound)
        expect([allows(tasks, long), check(tasks, { members: agents, finished }).ok]).toEqual([true, true]);
      verdicts.push(sound);
    });
    fc.assert(property, { seed: 14, numRuns: 500 });
    expect(verdicts.filter(Boolean).length).toBeGreaterThan(20);
  });

  test("a long plan can be written", () => {
    const tasks = Array.from({ length: 30 }, (_, n) =>
      job(`t${n + 1}`, n > 0 && { input: `$t${n}`, depends_on: ["t1"] }),
    );
    expect(allows(tasks, schemaOf({ maxTasks: 200 }))).toBe(true);
  });
});
