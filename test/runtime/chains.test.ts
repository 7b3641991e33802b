import { agent, flow, refuse, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { gate, runOnce } from "../support/apps.js";

const INVOICES = [
  { id: "A", amount: 1, late: true },
  { id: "B", amount: 20, late: false },
  { id: "C", amount: 300, late: true },
];
const reading = (name, run) => tool({ name, effect: "read", retries: 0, run });
const echo = reading("echo", (input) => input);
const each = "$input.invoices";

function office(read = ({ id }) => ({ text: `mail of ${id}`, disputed: id === "B" })) {
  const sent: unknown[] = [];
  const remind = tool({
    name: "remind",
    effect: "once",
    approval: false,
    run: (input) => ({ amount: input.amount, nth: sent.push(input) }),
  });
  return { sent, remind, emails: reading("emails", read) };
}

const CHAIN = [
  { task_id: "t1", assignee: "emails", each },
  {
    task_id: "t2",
    assignee: "remind",
    each,
    where: "!$t1.@.disputed",
    input: { amount: "$item.amount", quote: "$t1.@.text" },
  },
  { task_id: "t3", assignee: "echo", input: "$t2.*.amount" },
];

function planned(members, tasks, options = {}) {
  const plan = { tasks, returns: tasks.at(-1).task_id };
  return runOnce(team({ name: "desk", members }), { invoices: INVOICES, yes: true, no: false }, options, {
    plan,
  });
}

describe("conditions in a plan", () => {
  it("work only on the items for which `where` holds", async () => {
    const { outcome } = await planned(
      [echo],
      [{ task_id: "t1", assignee: "echo", each, where: "$item.late", input: "$item.id" }],
    );
    expect(outcome).toMatchObject({ output: ["A", "C"], missing: [] });
  });

  it("skip a task unless `when` holds, and with it the tasks that cannot do without it", async () => {
    const { outcome } = await planned(
      [echo],
      [
        { task_id: "t1", assignee: "echo", when: "$input.no", input: { list: [1] } },
        { task_id: "t2", assignee: "echo", input: "$t1.list" },
        { task_id: "t3", assignee: "echo", each: "$t1.list" },
        { task_id: "t4", assignee: "echo", when: "!$t1.absent", input: 4 },
        { task_id: "t5", assignee: "echo", when: "!$input.no", input: 5, depends_on: ["t1"] },
      ],
    );
    const statuses = Object.fromEntries(outcome.chain.map(({ task, status }) => [task, status]));
    expect(statuses).toEqual({ t1: "skipped", t2: "skipped", t3: "skipped", t4: "skipped", t5: "done" });
    expect(outcome).toMatchObject({ output: 5, missing: [] });
  });
});

describe("a condition", () => {
  it("with ! fails on a field that is missing, and does not guess", async () => {
    const { outcome } = await planned(
      [echo],
      [
        { task_id: "t0", assignee: "echo", each },
        { task_id: "t1", assignee: "echo", each, where: "!$t0.@.dsiputed" },
      ],
    );
    expect(outcome.asks[0].input).toMatchObject({ code: "missing-input" });
  });

  const typed = tool({
    name: "typed",
    effect: "read",
    output: z.array(
      z.object({ id: z.string(), held: z.boolean().optional(), verdict: z.enum(["remind", "skip"]) }),
    ),
    run: () => [
      { id: "A", held: true, verdict: "skip" },
      { id: "B", verdict: "remind" },
    ],
  });
  const chosenBy = (where) =>
    planned(
      [echo, typed],
      [
        { task_id: "t0", assignee: "typed" },
        { task_id: "t1", assignee: "echo", each: "$t0", where, input: "$item.id" },
      ],
    );

  it("with ! holds where a field that may be absent is absent", async () => {
    expect((await chosenBy("!$item.held")).outcome.output).toEqual(["B"]);
  });

  it("is refused where it is a word from an enum, which would choose every item", async () => {
    await expect(chosenBy("$item.verdict")).rejects.toThrow(/always counts as true/);
  });

  it("hides nothing of the result that it reads from an agent that depends on it", async () => {
    const m = scriptedModel(["Fine."]);
    const tasks = [
      { task_id: "t1", assignee: "echo", input: { eligible: true, why: "in-time" } },
      { task_id: "t2", assignee: "writer", description: "Explain", when: "$t1.eligible" },
    ];
    await planned([echo, agent({ name: "writer", model: "m" })], tasks, { models: { m } });
    expect(m.calls[0].prompt).toContain("in-time");
  });
});

describe("a chain of tasks for each item", () => {
  it("row 81: gives each item its own earlier results", async () => {
    const { emails, remind, sent } = office();
    const { outcome } = await planned([emails, remind, echo], CHAIN);
    expect(sent).toEqual([
      { amount: 1, quote: "mail of A" },
      { amount: 300, quote: "mail of C" },
    ]);
    expect(outcome.output).toEqual([1, 300]);
  });

  it("row 81: keeps items in line after some have dropped out, and reads a plain list by position", async () => {
    const { outcome } = await planned(
      [echo],
      [
        { task_id: "t0", assignee: "echo", input: { zip: ["a", "b", "c"] } },
        { task_id: "t1", assignee: "echo", each, where: "$item.late", input: "$item.id" },
        { task_id: "t2", assignee: "echo", each, input: ["$t1.@", "$t0.zip.@", "$item.amount"] },
      ],
    );
    expect(outcome.output).toEqual([
      ["A", "a", 1],
      ["C", "c", 300],
    ]);
  });

  it("does not pair its items with a list of another length", async () => {
    const tasks = [
      { task_id: "t0", assignee: "echo", input: ["a", "b"] },
      { task_id: "t1", assignee: "echo", each, input: "$t0.@" },
    ];
    expect((await planned([echo], tasks)).outcome.asks[0].input).toMatchObject({ code: "missing-input" });
  });

  it("lets an item write while an earlier one is still being read", async () => {
    const written = gate();
    const { emails, remind, sent } = office(async ({ id }) => {
      if (id === "A") await written.passed;
      return { text: id, disputed: false };
    });
    const ran = planned([emails, remind, echo], CHAIN);
    await vi.waitFor(() => expect(sent).toHaveLength(2), 20_000);
    written.open();
    expect((await ran).outcome.output).toEqual([1, 20, 300]);
  });

  it("asks for approval only for the item that rests on a doubtful result", async () => {
    const { emails, remind, sent } = office(({ id }, { doubt }) => {
      if (id === "C") doubt(0.2, "Blurred.");
      return { text: id, disputed: false };
    });
    const { outcome } = await planned([emails, remind, echo], CHAIN);
    expect([outcome.asks.map(({ path }) => path), sent.length]).toEqual([["desk/plan-1/t2/2"], 2]);
  });

  it("stops at an item that fails after others have written, and goes on from there with no write made twice", async () => {
    let up = false;
    const { emails, remind, sent } = office(async ({ id }) => {
      if (id === "C" && !up)
        await vi.waitFor(() => expect(sent).toHaveLength(2), 20_000).then(() => refuse("down", "Down."));
      return { text: id, disputed: false };
    });
    const { app, run, outcome } = await planned([emails, remind, echo], CHAIN);
    expect(outcome.asks).toMatchObject([
      { kind: "escalation", message: expect.stringContaining("t1/2: Down.") },
    ]);
    up = true;
    await app.approve(outcome.asks[0].id, { by: "p" });
    expect([(await run.outcome()).output, sent.length]).toEqual([[1, 20, 300], 3]);
  });

  it("drops an item whose optional step failed, and lists it as missing", async () => {
    const { emails, remind } = office(({ id }) =>
      id === "A" ? refuse("gone", "Gone.") : { text: id, disputed: false },
    );
    const { outcome } = await planned(
      [emails, remind, echo],
      [{ ...CHAIN[0], optional: true }, ...CHAIN.slice(1)],
    );
    expect(outcome).toMatchObject({
      output: [20, 300],
      missing: [{ path: "desk/plan-1/t1/0", code: "gone" }],
    });
  });

  it.each([
    [
      "functions",
      {
        where: ({ read }) => !read.disputed,
        input: ({ item, read }) => ({ amount: item.amount, quote: read.text }),
      },
    ],
    ["references", { where: "!$read.@.disputed", input: { amount: "$item.amount", quote: "$read.@.text" } }],
  ])("is the same in a flow, with %s", async (_, options) => {
    const { emails, remind, sent } = office();
    const steps = flow({ name: "steps" })
      .each("read", emails, { items: ({ input }) => input })
      .chain("sent", remind, { follows: "read", ...options })
      .chain("last", echo, { follows: "sent" })
      .returns("$last.*.amount");
    expect((await runOnce(steps, INVOICES)).outcome.output).toEqual([1, 300]);
    expect(sent.map(({ quote }) => quote)).toEqual(["mail of A", "mail of C"]);
  });

  it("is refused in a flow where the steps do not share their items", () => {
    const first = flow({ name: "steps" }).step("one", echo).each("read", echo, { items: "$input.a" });
    expect(() => first.chain("next", echo, { follows: "one" }).returns("next")).toThrow(
      /not an earlier step with items/,
    );
    expect(() => first.each("next", echo, { items: "$input.b", input: "$read.@" }).returns("next")).toThrow(
      /has other items/,
    );
  });
});

describe("an agent with `batch`", () => {
  const Verdict = z.object({ twice: z.number() });
  const itemsIn = ({ messages }) => [...messages[0].text.matchAll(/<data from="(\w+)">\{"n":(\d+)/g)];
  const honest = (call) => {
    const answers = itemsIn(call).map(([, item, n]) => ({
      item: Number(item),
      data: { twice: 2 * Number(n) },
    }));
    return { json: call.system.includes('"answers"') ? { answers } : answers[0].data };
  };
  const numbers = (count, more = {}) => Array.from({ length: count }, (_, n) => ({ n, ...more }));

  async function judged(items, step, options = {}, stepOptions = {}) {
    const model = scriptedModel(step);
    const judge = agent({ name: "judge", model: "m", output: Verdict, batch: 4, ...options });
    const steps = flow({ name: "steps" })
      .each("all", judge, { items: "$input", ...stepOptions })
      .returns("$all.*.twice");
    return { model, steps, ...(await runOnce(steps, items, { models: { m: model } })) };
  }

  it.each([
    ["in groups", {}, [4, 4, 1]],
    ["in groups no larger than the step's concurrency", { concurrency: 3 }, [3, 3, 3]],
  ])("is given items %s, and each keeps its own result", async (_, stepOptions, sizes) => {
    const { outcome, model } = await judged(numbers(9), honest, {}, stepOptions);
    expect(outcome.output).toEqual([0, 2, 4, 6, 8, 10, 12, 14, 16]);
    expect(
      model.calls
        .map((call) => itemsIn(call).length)
        .sort()
        .reverse(),
    ).toEqual(sizes);
  });

  it("asks alone for an item that was left out, answered twice or answered wrongly", async () => {
    const answers = [
      { item: 3, data: { twice: 6 } },
      { item: 1, data: { twice: "two" } },
      { item: 2, data: { twice: 4 } },
      { item: 2, data: { twice: 5 } },
    ];
    const { outcome, model } = await judged(numbers(4), (call) =>
      itemsIn(call).length > 1 ? { json: { answers } } : honest(call),
    );
    expect([outcome.output, model.calls.length]).toEqual([[0, 2, 4, 6], 4]);
  });

  it("is given no more at once than its context holds whole", async () => {
    const { outcome, model } = await judged(numbers(4, { pad: "word ".repeat(180) }), honest, {
      contextTokens: 1000,
    });
    expect([outcome.output, model.calls.map((call) => itemsIn(call).length)]).toEqual([
      [0, 2, 4, 6],
      [2, 2],
    ]);
  });

  it("fails once for a call that fails, and is retried as one", async () => {
    const { run, outcome, model } = await judged(numbers(4), [{ error: { status: 401 } }, honest]);
    expect(outcome.error?.code).toBe("bad-key");
    await run.retry();
    expect([(await run.outcome()).output, model.calls.length]).toEqual([[0, 2, 4, 6], 2]);
  });

  it("answers afresh for an item that a fork has edited", async () => {
    const { app, run } = await judged(numbers(4), honest);
    const fork = await app.fork(run.id, { from: "all/2", input: { n: 50 } });
    expect((await fork.outcome()).output).toEqual([0, 2, 100, 6]);
  });

  it("cannot have what each item needs for itself", () => {
    expect(() => agent({ name: "a", model: "m", batch: 4, tools: [echo] })).toThrow(/has "tools"/);
  });
});
