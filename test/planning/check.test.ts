import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { referencesIn } from "../../src/core/references.js";
import { checkPlan } from "../../src/planning/check.js";
import { accepted, check } from "./checking.js";
import { desk, member, task } from "./desk.js";

const order = task("t1", "orders", { orderId: "A-17" });
const team = member("team", { ticket: z.string(), note: z.string().optional() }, { delivered: z.boolean() });

test("a right plan comes back as it was", () => {
  const plan = {
    goal: "Decide return SR-17",
    constraints: ["refund to the original card"],
    tasks: [
      task("t2", "logistics", { trackingNo: "$t1.trackingNo" }, { depends_on: ["t1"], optional: true }),
      { ...order, description: "Fetch the order", depends_on: [], estimated_steps: 1 },
    ],
    returns: "t2",
  };
  expect(accepted(plan)).toEqual({ ok: true, plan, repairs: [] });
});

describe("faults", () => {
  test("a member that does not exist is caught before anything runs (failure 24)", () => {
    expect(check([task("t1", "ordrs")]).faults).toEqual([
      'task "t1", assignee: there is no member "ordrs". Did you mean "orders"?',
    ]);
    expect(check([task("t1", "billing")]).faults[0]).toContain("Choose from: orders, logistics");
  });

  test.each([
    [{}, "plan, tasks: missing, expected a list of tasks."],
    [{ tasks: [order], retruns: "t1" }, 'plan: unknown key "retruns". Did you mean "returns"?'],
    [[{ ...order, dependsOn: [] }], 'task "t1": unknown key "dependsOn". Did you mean "depends_on"?'],
    [[{ ...order, optional: "yes" }], 'task "t1", optional: expected true or false, got "yes".'],
    [["orders"], 'task "#1": expected an object'],
    [[{ assignee: "writer" }], 'task "#1", task_id: missing'],
    [[{ task_id: "t1" }], 'task "t1", assignee: missing'],
    [[task("my task", "writer")], "task_id: must start with a letter"],
    [[task("input", "writer")], '"$input" already has a meaning'],
    [[task("item", "writer")], '"$item" already has a meaning'],
    [[order, task("t1", "writer", "$t1")], 'task "t1", task_id: used twice'],
    [[{ ...order, depends_on: ["t1"] }], "waits for its own result"],
    [[task("a", "writer", "$b"), task("b", "writer", "$c"), task("c", "writer", "$b")], "circle: b → c → b"],
    [[{ ...order, depends_on: ["t0"] }], 'depends_on: there is no task "t0". Choose from: t1.'],
    [
      [task("t1", "writer", { price: "$USD" })],
      /input\.price: "\$USD" leads nowhere: there is no task "USD".*"\$\$"/,
    ],
    [
      [order, task("t2", "writer", "$t1.trackingno")],
      'has no field "trackingno". Did you mean "trackingNo"?',
    ],
    [
      [order, task("t2", "writer", "$t1.parcels.trackingNo")],
      'Write "$t1.parcels.*.trackingNo" for that field of every item, or "$item.trackingNo"',
    ],
    [[task("t1", "writer"), task("t2", "writer", "$t1.text")], 'it is string. Refer to "$t1" itself'],
    [[task("t1", "writer", "$item")], 'only the "input" or "where" of a task with "each"'],
    [[order, task("t2", "writer", "$item", { each: "$t1.cents" })], '"$t1.cents" is integer, not a list'],
    [[task("t1", "writer", "$item", { each: "parcels" })], "each: expected a reference to a list"],
    [[order, task("t2", "writer", "$item.id", { each: "$t1.parcels" })], '"$item" has no field "id"'],
    [[task("t1", "logistics")], "input.trackingNo: missing, expected string. Give a value or a reference."],
    [[task("t1", "logistics", "Z1")], 'task "t1", input: expected object, got string.'],
    [[task("t1", "orders", { orderId: 17 })], "input.orderId: expected string, got number."],
    [[task("t1", "orders", { orderId: "17" })], 'must match pattern "^A-"'],
    [
      [order, task("t2", "refund", { cents: "$t1.cents", reason: "bored" })],
      'input.reason: expected "late"|"broken"',
    ],
    [
      [task("t1", "refund", { cents: 1, reson: "late" })],
      'input.reson: unknown field. Did you mean "reason"?',
    ],
    [
      [order, task("t2", "logistics", { trackingNo: "$t1.cents" })],
      '"$t1.cents" does not fit: expected string, got integer',
    ],
    [[order, task("t2", "logistics", "$t1.parcels")], 'set "each" to it and read "$item"'],
    [[order, task("t2", "orders", "$t1")], '"$t1" does not fit at orderId: missing'],
    [{ tasks: [order], returns: "t2" }, 'returns: there is no task "t2"'],
    [{ tasks: [order], returns: "input" }, 'returns: there is no task "input"'],
    [{ tasks: [order], returns: "$t1.cents" }, "Name a whole task"],
    [{ tasks: [order], returns: { paid: "$t1.paid" } }, 'returns.paid: "$t1.paid" leads nowhere'],
  ])("%j has the one fault %s", (plan, fault) => {
    expect(check(plan).faults).toEqual([
      typeof fault === "string" ? expect.stringContaining(fault) : expect.stringMatching(fault),
    ]);
  });

  test.each([[null], ["plan"], [[order]]])("%j is no plan", (candidate) => {
    expect(checkPlan(candidate, { members: desk, hasLead: true, maxTasks: 9 }).faults[0]).toContain(
      "expected an object",
    );
  });

  test.each([
    "order $t1.cents",
    "$t1.cents + $t1.cents",
    "$t1 please",
    "订单$t1的金额",
    "{{t1.cents}}",
    "$" + "{t1.cents}",
    "$t1.cents please",
  ])("a reference buried in %j is refused", (note) => {
    expect(check([order, task("t2", "refund", { cents: 1, note })]).faults).toEqual([
      expect.stringContaining("must be the whole string"),
    ]);
  });

  test.each(["$100-$200", "$$t1", "$$USD", "costs 5 $USD", "$"])("%j is text", (note) => {
    expect(accepted([order, task("t2", "refund", { cents: 1, note })]).plan.tasks[1].depends_on).toEqual([]);
  });

  test("all are reported at once", () => {
    const tasks = [
      task("a b", "nobody"),
      task("t2", "refund", { cents: -1, note: "$t9" }, { depends_on: ["t2"] }),
    ];
    expect(check({ tasks, returns: "t7", extra: 1 }).faults).toHaveLength(7);
  });

  test("too many tasks are refused alone, naming the setting", () => {
    expect(check(Array(201).fill("junk")).faults).toEqual([
      expect.stringMatching(/201.*200.*limits\.planTasks/),
    ]);
  });

  test("an input nested past the limit is refused, not walked", () => {
    const input = JSON.parse("[".repeat(20_000) + "]".repeat(20_000));
    expect(check([task("t1", "writer", input)]).faults).toEqual([expect.stringContaining("100 levels")]);
  });

  test("the answer must be able to fit the team's output", () => {
    const tasks = [
      order,
      task("t2", "logistics", { trackingNo: "Z" }),
      task("t3", "logistics", undefined, { each: "$t1.parcels" }),
    ];
    const faultsOf = (returns) => check({ tasks, returns }, { output: team.output }).faults;
    expect(faultsOf("t2")).toBeUndefined();
    expect(faultsOf({ delivered: "$t3.0.delivered" })).toBeUndefined();
    expect(faultsOf({ delivered: true, dropped: "$t1" })).toBeUndefined();
    expect(faultsOf("t1")[0]).toContain("at delivered: missing");
    expect(faultsOf("t3")[0]).toContain("got a list of {delivered: boolean}");
    expect(faultsOf({ delivered: "$t1.cents" })[0]).toContain("expected boolean, got integer");
  });

  test("a member that takes one value needs it, and one with no schema needs none", () => {
    const members = [
      ...desk,
      member("shout", z.string(), z.string()),
      member("sub", undefined, undefined, "team"),
    ];
    expect(check([task("t1", "shout")], { members }).faults[0]).toContain("input: missing, expected string");
    expect(accepted([task("t1", "writer"), task("t2", "sub")], { members }).repairs).toEqual([]);
  });

  test("an empty plan needs a lead to answer, and a plan with no returns does not", () => {
    accepted([]);
    accepted([order], { hasLead: false });
    expect(check([], { hasLead: false }).faults[0]).toContain("no task");
    expect(check({ tasks: [], returns: { a: 1 } }).faults[0]).toContain("no task");
  });
});

describe("types", () => {
  const Tree = z.object({
    n: z.number(),
    get kids() {
      return z.array(Tree);
    },
  });
  const pass = (from, to, input = "$a") =>
    check([task("a", "from"), task("b", "to", input)], {
      members: [member("from", undefined, from), member("to", to)],
    });

  test.each([
    ["integer, number", z.int(), z.number(), true],
    ["number, integer", z.number(), z.int(), true],
    ["unknown, string", z.unknown(), z.string(), true],
    ["nullable string, string", z.string().nullable(), z.string(), true],
    ["string, enum", z.string(), z.enum(["a"]), true],
    ["enums that overlap", z.enum(["a", "b"]), z.enum(["b", "c"]), true],
    ["optional field, required field", { a: z.string().optional() }, { a: z.string() }, true],
    ["no field, field with a default", {}, { a: z.string().default("x") }, true],
    ["record, object", z.record(z.string(), z.number()), { a: z.number() }, true],
    ["recursive types", Tree, Tree, true],
    ["string, number", z.string(), z.number(), false],
    ["enums that do not overlap", z.enum(["a"]), z.enum(["b"]), false],
    ["lists of different things", z.array(z.string()), z.array(z.number()), false],
    ["nested fields", { a: z.object({ b: z.string() }) }, { a: z.object({ b: z.number() }) }, false],
    [
      "extra field, strict object",
      { a: z.string(), b: z.string() },
      z.strictObject({ a: z.string() }),
      false,
    ],
    ["recursive type, another", Tree, { kids: z.array(z.object({ n: z.string() })) }, false],
  ])("%s", (_, from, to, fits) => {
    expect(pass(from, to).ok).toBe(fits);
  });

  test("literals beside references are checked against the branch of a union that they mean", () => {
    const card = z.object({ by: z.literal("card"), no: z.string(), cvc: z.int() });
    const to = { pay: z.union([z.object({ by: z.literal("cash") }), card]) };
    expect(pass(z.string(), to, { pay: { by: "card", no: "$a", cvc: 1 } }).ok).toBe(true);
    expect(pass(z.string(), to, { pay: { by: "card", no: "$a", cvc: "x" } }).faults).toEqual([
      'task "b", input.pay.cvc: expected integer, got string.',
    ]);
  });

  test("a list that holds references is checked by item and by length", () => {
    const to = z.array(z.string()).max(2);
    expect(pass(z.string(), to, ["$a", "b"]).ok).toBe(true);
    expect(pass(z.string(), to, ["$a", 1]).faults[0]).toContain("input.1: expected string");
    expect(pass(z.string(), to, ["$a", "b", "c"]).faults[0]).toContain("at most 2");
  });

  test("fields are found through $ref and allOf", () => {
    const output = {
      allOf: [{ $ref: "#/$defs/A" }, { properties: { n: { type: "number" } } }],
      $defs: { A: { properties: { id: { type: "string" } } } },
    };
    const context = { members: [...desk, { name: "mixed", kind: "tool", description: "", output }] };
    const reading = (trackingNo) =>
      check([task("a", "mixed"), task("b", "logistics", { trackingNo })], context).ok;
    expect(["$a.id", "$a.n", "$a.other"].map(reading)).toEqual([true, false, false]);
  });

  test("any field of an unknown output is left to the run", () => {
    accepted([task("a", "anything"), task("b", "refund", { cents: "$a.x[0].y" }, { each: "$a.list" })]);
  });

  test("a known request is checked by its values", () => {
    const plan = [task("t1", "orders", { orderId: "$input.ticket" })];
    accepted(plan, { input: team.input });
    accepted(plan, { input: team.input, request: { ticket: "A-1" } });
    expect(check(plan, { input: team.input, request: { ticket: "B-1" } }).faults[0]).toContain(
      "must match pattern",
    );
    expect(check(plan, { request: "free text" }).faults[0]).toContain('Refer to "$input" itself');
  });

  test("a field that this request omits may feed only what is optional", () => {
    const context = { input: team.input, request: { ticket: "x" } };
    accepted([task("t1", "refund", { cents: 1, note: "$input.note" })], context);
    accepted([task("t1", "logistics", { trackingNo: "$input.note" }, { optional: true })], context);
    expect(check([task("t1", "logistics", { trackingNo: "$input.note" })], context).faults[0]).toContain(
      "no value in this run",
    );
  });
});

describe("repairs", () => {
  test("a reference implies its dependency", () => {
    const { plan, repairs } = accepted([order, task("t2", "writer", ["$t1.cents", "$t1"])]);
    expect(plan.tasks[1].depends_on).toEqual(["t1"]);
    expect(repairs).toEqual(['task "t2": added "t1" to depends_on, since it reads "$t1.cents".']);
  });

  test("a missing input is taken from the one task or request that has it", () => {
    const { plan, repairs } = accepted([task("t2", "logistics"), task("t1", "orders")], {
      request: { orderId: "A-1" },
    });
    expect(plan.tasks).toEqual([
      task("t2", "logistics", { trackingNo: "$t1.trackingNo" }, { depends_on: ["t1"] }),
      task("t1", "orders", { orderId: "$input.orderId" }, { depends_on: [] }),
    ]);
    expect(repairs[0]).toBe(
      'task "t2", input.trackingNo: filled in with "$t1.trackingNo", its only possible source.',
    );
  });

  test("a missing input is taken from the item", () => {
    const { plan } = accepted([task("t1", "logistics", {}, { each: "$input" })], {
      request: [{ trackingNo: "Z" }],
    });
    expect(plan.tasks[0].input).toEqual({ trackingNo: "$item.trackingNo" });
  });

  test("a task with each and no input gets the item", () => {
    expect(
      accepted([order, task("t2", "logistics", undefined, { each: "$t1.parcels" })]).plan.tasks[1].input,
    ).toBe("$item");
  });

  test("two sources are both named, and neither is chosen", () => {
    expect(check([order, task("t2", "logistics")], { request: { trackingNo: "Z" } }).faults).toEqual([
      'task "t2", input.trackingNo: missing, expected string. Say which: "$input.trackingNo" or "$t1.trackingNo".',
    ]);
  });

  test("a source of the wrong type, or one that waits for the task, does not count", () => {
    const later = task("t3", "orders", { orderId: "A-2" }, { depends_on: ["between"] });
    const tasks = [order, task("t2", "logistics"), task("between", "writer", "$t2"), later];
    expect(accepted(tasks, { request: { trackingNo: 7 } }).plan.tasks[1].input).toEqual({
      trackingNo: "$t1.trackingNo",
    });
  });

  test("a value given under another spelling is not replaced by a repair", () => {
    const { faults } = check([task("t1", "orders", { order_id: "A-2" })], { request: { orderId: "A-1" } });
    expect(faults[0]).toContain('input.order_id: unknown field. Did you mean "orderId"?');
  });

  test("repairs that would together form a circle are refused", () => {
    const members = [
      member("a", { x: z.string() }, { y: z.string() }),
      member("b", { y: z.string() }, { x: z.string() }),
    ];
    expect(check([task("a", "a"), task("b", "b")], { members }).faults).toEqual([
      expect.stringContaining("a → b → a"),
    ]);
  });

  test("a $ too many or too few is put right", () => {
    const tasks = [
      order,
      task("t2", "writer", undefined, { depends_on: ["$t1", "input"], each: "t1.parcels" }),
    ];
    const whole = accepted({ tasks, returns: "$t2" });
    expect(whole.plan).toMatchObject({
      tasks: [{}, { depends_on: ["t1"], each: "$t1.parcels" }],
      returns: "t2",
    });
    expect(whole.repairs).toHaveLength(4);
    const fields = accepted({ tasks, returns: { all: "t2", cents: "t1.cents", label: "done" } });
    expect(fields.plan.returns).toEqual({ all: "$t2", cents: "$t1.cents", label: "done" });
  });

  test("null stands for an optional key or input that is absent", () => {
    const nulls = { description: null, depends_on: null, optional: null, each: null };
    const { plan } = accepted({
      goal: null,
      returns: null,
      tasks: [task("t1", "refund", { cents: 1, reason: null }, nulls)],
    });
    expect(plan).toStrictEqual({ tasks: [task("t1", "refund", { cents: 1 }, { depends_on: [] })] });
  });

  test("numbered tasks are given names, unless a string might refer to one", () => {
    const numbered = (input) => ({
      tasks: [task(1, "anything"), task("2", "writer", input, { depends_on: [1] })],
      returns: 2,
    });
    expect(accepted(numbered("$1.50")).plan).toMatchObject({
      tasks: [{ task_id: "t1" }, { depends_on: ["t1"] }],
      returns: "t2",
    });
    expect(check(numbered("$1.id")).faults.join()).toContain('such as "t1"');
  });
});

describe("a replan", () => {
  const finished = [{ task: { ...order, depends_on: [] }, data: { trackingNo: "Z", cents: 0, parcels: [] } }];

  test("reads finished tasks, and drops one that it restates", () => {
    const { plan, repairs } = accepted([{ ...order, description: "Again" }, task("t2", "logistics")], {
      finished,
    });
    expect(plan.tasks).toEqual([
      task("t2", "logistics", { trackingNo: "$t1.trackingNo" }, { depends_on: ["t1"] }),
    ]);
    expect(repairs[0]).toContain("already finished");
  });

  test("cannot give a finished id to other work", () => {
    expect(check([task("t1", "orders", { orderId: "A-2" })], { finished }).faults).toEqual([
      expect.stringContaining("new id"),
    ]);
  });

  test("is checked against the results themselves", () => {
    expect(check([task("t2", "refund", { cents: "$t1.cents" })], { finished }).faults[0]).toContain(
      "must be > 0, got 0",
    );
    accepted([task("t2", "logistics", undefined, { each: "$t1.parcels" })], { finished });
  });

  test("may only return what is finished", () => {
    accepted({ tasks: [], returns: "t1" }, { finished, hasLead: false });
    accepted({ tasks: [], returns: { cents: "$t1.cents" } }, { finished, hasLead: false });
  });
});

test("ids and fields named like Object's own are ordinary names", () => {
  const input = JSON.parse('{"cents": "$__proto__.cents", "__proto__": "$constructor"}');
  const tasks = [
    { ...order, task_id: "__proto__" },
    task("constructor", "writer"),
    task("toString", "refund", input),
  ];
  const { plan } = accepted({ tasks, returns: "toString" });
  expect(plan.tasks[2].depends_on).toEqual(["__proto__", "constructor"]);
  expect(Object.keys(plan.tasks[2].input)).toEqual(["cents", "__proto__"]);
  expect(check([order, task("t2", "valueOf", ["$t1.constructor", "$hasOwnProperty"])]).faults).toHaveLength(
    3,
  );
});

describe("10,000 tasks", () => {
  const big = { maxTasks: 10_000 };
  const chain = (make) => Array.from({ length: 10_000 }, (_, n) => make(`t${n}`, `t${n + 1}`, n));

  test("a chain is repaired from a source at its far end", () => {
    const tasks = chain((id, next, n) =>
      n === 9_999 ? { ...order, task_id: id } : task(id, "logistics", {}, { depends_on: [next] }),
    );
    expect(check(tasks, big).repairs).toHaveLength(9_999);
  });

  test("a source at the end of a chain is seen to wait for its start", () => {
    const tasks = chain((id, next, n) =>
      n === 9_999
        ? task(id, "logistics")
        : task(id, n === 0 ? "orders" : "writer", { orderId: "A-1" }, { depends_on: [next] }),
    );
    expect(check(tasks, big).faults).toEqual([expect.stringContaining("trackingNo: missing")]);
  });

  test("one long circle is named briefly", () => {
    const [fault] = check(
      chain((id, next, n) => task(id, "writer", `$${n === 9_999 ? "t0" : next}`)),
      big,
    ).faults;
    expect(fault).toContain("t0 → t1 → t2 → t3 → t4 → t5 → … → t9998 → t9999 → t0");
  });

  test("faults are capped", () => {
    expect(
      check(
        chain((id) => task(id, "writer", "$nowhere")),
        big,
      ).faults,
    ).toHaveLength(101);
  });
});

describe("for any plan", () => {
  const id = fc.constantFrom("a", "b", "c", "d", "__proto__");
  const reference = fc
    .tuple(
      fc.oneof(id, fc.constantFrom("input", "item")),
      fc.constantFrom("", "", ".cents", ".trackingNo", ".parcels", ".*.delivered", ".@.delivered"),
    )
    .map(([head, trail]) => `$${head}${trail}`);
  const rarely = (arbitrary) =>
    fc.oneof({ weight: 5, arbitrary: fc.constant(null) }, { weight: 1, arbitrary });
  const tasks = fc.uniqueArray(
    fc.record({
      task_id: id,
      assignee: fc.constantFrom(...desk.map(({ name }) => name)),
      input: rarely(fc.oneof(reference, fc.dictionary(fc.constantFrom("cents", "trackingNo"), reference))),
      depends_on: rarely(fc.array(id, { maxLength: 2 })),
      each: rarely(reference),
      when: rarely(rarely(reference)),
    }),
    { selector: (one) => one.task_id, minLength: 2 },
  );
  const context = { request: { orderId: "A-1", parcels: [{ trackingNo: "Z" }] } };

  test("an accepted one keeps its order, lists what it reads, can be run, and is a fixed point", () => {
    let passed = 0;
    const property = fc.property(tasks, (written) => {
      if (!check(written, context).ok) return;
      passed++;
      const { plan } = accepted(written, context);
      expect(plan.tasks.map((one) => one.task_id)).toEqual(written.map((one) => one.task_id));
      const done = new Set();
      for (const _ of plan.tasks) {
        for (const one of plan.tasks)
          if (one.depends_on.every((need) => done.has(need))) done.add(one.task_id);
      }
      expect(done.size).toBe(plan.tasks.length);
      for (const one of plan.tasks) {
        for (const { reference } of referencesIn([
          one.input ?? null,
          one.each ?? null,
          one.when ?? null,
          one.where ?? null,
        ])) {
          expect([...one.depends_on, "input", "item"]).toContain(reference.source);
        }
      }
    });
    fc.assert(property, { seed: 2, numRuns: 1_500 });
    expect(passed).toBeGreaterThan(100);
  });

  test("junk in any key gets a verdict, and the candidate is not changed", () => {
    const key = fc.constantFrom(
      "task_id",
      "assignee",
      "input",
      "depends_on",
      "each",
      "optional",
      "when",
      "where",
      "answers",
    );
    const property = fc.property(
      tasks,
      key,
      fc.jsonValue(),
      rarely(fc.jsonValue()),
      (written, name, junk, returns) => {
        const candidate = { tasks: [{ ...written[0], [name]: junk }, ...written.slice(1)], returns };
        const before = JSON.stringify(candidate);
        const checked = check(candidate, context);
        expect(checked.ok || checked.faults.length > 0).toBe(true);
        expect(JSON.stringify(candidate)).toBe(before);
      },
    );
    fc.assert(property, { seed: 3, numRuns: 500 });
  });
});
