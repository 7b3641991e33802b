import { describe, expect, test } from "vitest";
import { z } from "zod";
import { accepted, check } from "./checking.js";
import { invoices, member, reminders, task } from "./desk.js";

const members = [
  ...invoices,
  member("anything"),
  member("grid", undefined, { rows: z.array(z.object({ cells: z.array(z.object({ n: z.number() })) })) }),
  member("matrix", z.array(z.array(z.number()))),
  member("odd", undefined, { "*": z.number(), "@": z.string(), maybe: z.object({}).optional() }),
];
const context = { members };
const [list, emails, judge] = reminders;
const each = "$t1.invoices";
const last = (...tasks) => accepted(tasks, context).plan.tasks.at(-1);
const faultsOf = (...tasks) => check(tasks, context).faults;
const oneFault = (text) => [expect.stringContaining(text)];

test("a plan can read, judge and act on each item, and add up the results (failures 80 and 81)", () => {
  const { plan } = accepted(reminders, context);
  expect(plan.tasks).toMatchObject(reminders);
  expect(plan.tasks.map((one) => one.depends_on)).toEqual([[], ["t1"], ["t1", "t2"], ["t1", "t3"], ["t4"]]);
});

describe("every item", () => {
  test("is a list of the field's type, nested once for each *", () => {
    const grid = task("t1", "grid");
    last(grid, task("t2", "matrix", "$t1.rows.*.cells.*.n"));
    expect(faultsOf(grid, task("t2", "sum", { numbers: "$t1.rows.*.cells.*.n" }))).toEqual(
      oneFault("does not fit"),
    );
    expect(faultsOf(grid, task("t2", "writer", "$t1.rows.*.cels"))).toEqual(
      oneFault('Did you mean "cells"?'),
    );
  });

  test("is checked by its values where the list exists, and by its schema where that is empty", () => {
    const sum = [task("t5", "sum", { numbers: "$t4.*.amount" })];
    const after = (data) => check(sum, { members, finished: [{ task: reminders[3], data }] }).ok;
    expect([[{ amount: 1 }], [], [{ amount: "1" }]].map(after)).toEqual([true, true, false]);
  });

  test("on an object, * and @ are keys", () => {
    last(task("t1", "odd"), task("t2", "sum", { numbers: ["$t1.*"] }), task("t3", "remind", { id: "$t1.@" }));
  });

  test("a field of a list is never answered with its first item (failure 81)", () => {
    const [fault] = faultsOf(list, emails, task("t3", "judge", { emails: "$t2.emails" }));
    expect(fault).toContain(
      '"$t2.*.emails" for that field of every item, or "$t2.@.emails" in a task whose "each" is "$t1.invoices"',
    );
    expect(fault).not.toContain(".0");
  });
});

describe("the current item", () => {
  test("needs each, and the same one", () => {
    expect(faultsOf(list, emails, { ...judge, each: null })).toEqual(
      oneFault('a task with "each" can read "@"'),
    );
    expect(faultsOf(list, emails, { ...judge, each: "$t2" })).toEqual(
      oneFault('the same "each", "$t1.invoices"'),
    );
    expect(faultsOf(list, emails, task("t3", "writer", "$item", { each: "$t2.@.emails" }))).toEqual(
      oneFault('can read "@"'),
    );
  });

  test("may be read from a plain list, and has the item's type", () => {
    const remind = (id) => [task("t1", "remind", { id }, { each: "$input.names" })];
    const request = { names: ["a"], ids: ["I-1"], prices: [5] };
    accepted(remind("$input.ids.@"), { members, request });
    expect(check(remind("$input.prices.@"), { members, request }).faults).toEqual(
      oneFault("expected string"),
    );
  });

  test("may be read from a finished task, whose spelling of the list is kept", () => {
    const finished = [{ task: { ...emails, each: "$input[0]" }, data: [{ emails: [] }] }];
    const { plan } = accepted([{ ...judge, each: "input.0" }], { members, finished });
    expect(plan.tasks[0].each).toBe("$input[0]");
  });

  test("a missing @ is added before a field of the items (failure 81)", () => {
    expect(last(list, emails, { ...judge, input: { emails: "$t2.emails" } }).input).toEqual(judge.input);
    expect(faultsOf(list, emails, { ...judge, input: { emails: "$t2.length" } })).toEqual(
      oneFault("it is a list"),
    );
  });

  test("a bare task is read as its item only where the list cannot be meant", () => {
    expect(last(list, emails, { ...judge, input: "$t2" }).input).toBe("$t2.@");
    expect(last(list, emails, task("t3", "writer", "$t2", { each })).input).toBe("$t2");
    const words = task("t2", "writer", "$item", { each });
    expect(last(list, words, task("t3", "remind", { id: "$t2" }, { each })).input).toEqual({ id: "$t2.@" });
    expect(last(list, words, { ...judge, input: { emails: "$t2" } }).input).toEqual({ emails: "$t2" });
  });

  test("fills a missing input only as the one possible source", () => {
    const bare = { ...judge, input: {} };
    expect(last(list, emails, bare)).toMatchObject({ input: judge.input, depends_on: ["t1", "t2"] });
    expect(faultsOf(list, emails, { ...emails, task_id: "t9" }, bare)).toEqual(
      oneFault('"$t2.@.emails" or "$t9.@.emails"'),
    );
    expect(faultsOf(list, emails, { ...bare, each: "$input" })).toEqual(oneFault("emails: missing"));
  });
});

describe("conditions", () => {
  const remind = (rest) => task("t4", "remind", { id: "I-1" }, rest);

  test("imply a dependency, and get a missing $", () => {
    expect(last(list, remind({ when: "!t1.any" }))).toMatchObject({ when: "!$t1.any", depends_on: ["t1"] });
    expect(last(list, remind({ each, where: "item.late" })).where).toBe("$item.late");
  });

  test.each([
    ["$item.late", "$item.late"],
    ["!$t3.@.disputed", "!$t3.@.disputed"],
    ["!$t3.disputed", "!$t3.@.disputed"],
  ])("when %s is about one item, so it is read as where", (when, where) => {
    const repaired = last(list, emails, judge, remind({ each, when }));
    expect([repaired.when, repaired.where]).toEqual([undefined, where]);
  });

  test("a when about the whole task stays", () => {
    expect(last(list, remind({ each, when: "$t1.any" })).when).toBe("$t1.any");
  });

  test.each([
    [{ when: "$t1.total > 5" }, "a member that judges it"],
    [{ when: "$t8.total>5" }, '"more": true'],
    [{ when: "$t8.status is late" }, "cannot compare"],
    [{ when: "if it is late" }, "cannot compare"],
    [{ when: "" }, "is not a reference"],
    [{ when: true }, "when: expected a reference"],
    [{ when: "$t1.anny" }, 'Did you mean "any"?'],
    [{ when: "$t2" }, "always counts as true"],
    [{ when: "!$t1" }, "always counts as true"],
    [{ when: "$t1.invoices.*.late" }, "always counts as true"],
    [{ when: "$t9" }, "a reply in words"],
    [{ each, where: "$t2.@" }, "always counts as true"],
    [{ when: "$item.late" }, 'can read "$item"'],
    [{ each, when: "$item.late", where: "$item.late" }, 'when: "$item.late" leads nowhere'],
    [{ where: "$t1.any" }, 'use "when"'],
    [{ when: "$t4.amount" }, "waits for its own result"],
  ])("%j is refused", (rest, fault) => {
    expect(faultsOf(list, emails, task("t8", "anything"), task("t9", "writer"), remind(rest))).toEqual(
      oneFault(fault),
    );
  });

  test("an object that may be absent is a real condition", () => {
    last(task("t1", "odd"), remind({ when: "$t1.maybe" }));
    last({ ...list, optional: true }, remind({ when: "!$t1" }));
    last(list, remind({ when: "$t1.invoices.0" }));
  });

  test("a finished id cannot be used for other items", () => {
    const finished = [
      { task: list, data: { invoices: [] } },
      { task: emails, data: [] },
    ];
    expect(check([{ ...emails, where: "$item.late" }], { members, finished }).faults).toEqual(
      oneFault("new id"),
    );
  });
});
