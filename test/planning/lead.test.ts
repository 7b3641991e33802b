import { describe, expect, test } from "vitest";
import { planContext } from "../../src/planning/context.js";
import { accepted, check } from "./checking.js";
import { desk, task } from "./desk.js";

const order = task("t1", "orders", { orderId: "A-17" });
const write = (id, rest) => task(id, "writer", undefined, rest);
const text = { type: "string" };
const oneFault = (words) => [expect.stringContaining(words)];

describe("more", () => {
  test("is kept only when true, and needs a lead", () => {
    expect(accepted({ tasks: [order], more: true }).plan.more).toBe(true);
    expect(accepted({ tasks: [order], more: false }).plan).not.toHaveProperty("more");
    expect(check({ tasks: [order], more: true }, { hasLead: false }).faults).toEqual(oneFault("no lead"));
  });

  test("overrules returns", () => {
    const { plan, repairs } = accepted({ tasks: [order], more: true, returns: "t9" });
    expect([plan.returns, repairs]).toEqual([undefined, oneFault("returns: dropped")]);
  });

  test("is dropped where no task is left", () => {
    const { plan } = accepted(
      { tasks: [order], more: true, returns: "t1" },
      { finished: [{ task: order, data: {} }] },
    );
    expect(plan).toEqual({ tasks: [], returns: "t1" });
  });
});

describe("an answer from several tasks", () => {
  const tasks = [order, write("t2"), write("t3")];

  test.each([
    [
      ["t3", "$t2"],
      ["t3", "t2"],
    ],
    [["t1"], "t1"],
    [["t2", "t2"], "t2"],
    [[], undefined],
  ])("returns %j is read as %j", (returns, read) => {
    expect(accepted({ tasks, returns }).plan.returns).toEqual(read);
  });

  test("needs text from each, and a team that gives text", () => {
    expect(check({ tasks, returns: ["t1", "t2"] }).faults).toEqual(oneFault("only text can be joined"));
    expect(check({ tasks, returns: ["t2", "t9"] }).faults).toEqual(oneFault('no task "t9"'));
    expect(check({ tasks, returns: ["t2", "t3"] }, { output: { type: "object" } }).faults).toEqual(
      oneFault("joined as text"),
    );
    expect(check({ tasks, returns: true }).faults).toEqual(oneFault("expected a task's id"));
  });

  test("may be marked on the tasks, unless returns says otherwise", () => {
    const marked = [true, false, true].map((answers, n) => write(`t${n + 1}`, { answers }));
    const { plan, repairs } = accepted(marked);
    expect([plan.returns, repairs]).toEqual([["t1", "t3"], []]);
    expect(plan.tasks[0]).not.toHaveProperty("answers");
    expect(accepted({ tasks: marked, returns: "t2" }).plan.returns).toBe("t2");
  });
});

describe("a look-up", () => {
  const given = [{ name: "account", member: desk[0] }];
  const track = (trackingNo, rest) => [task("t1", "logistics", { trackingNo }, rest)];

  test("is read by name, and never waited for", () => {
    const { plan, repairs } = accepted(track("$account.trackingNo", { depends_on: ["account"] }), { given });
    expect([plan.tasks[0].depends_on, repairs]).toEqual([[], oneFault("always there")]);
  });

  test("is typed by its value, or else by its member", () => {
    expect(check(track("$account.cents"), { given }).faults).toEqual(oneFault("expected string"));
    const known = [{ ...given[0], data: { cents: 0 } }];
    expect(check([task("t1", "refund", { cents: "$account.cents" })], { given: known }).faults).toEqual(
      oneFault("must be > 0"),
    );
  });

  test("is not a task, and fills no input", () => {
    expect(check({ tasks: [order], returns: "account" }, { given }).faults).toEqual(oneFault("no task"));
    expect(check([write("account")], { given }).faults).toEqual(oneFault("a look-up has this name"));
    expect(check([task("t1", "logistics")], { given }).faults).toEqual(oneFault("trackingNo: missing"));
  });

  test("comes from the team's spec", () => {
    const spec = { root: "desk", nodes: { orders: desk[0] } };
    expect(
      planContext(spec, { members: [], lookUps: { account: "orders" } }, "Hi", undefined, 3).given,
    ).toEqual(given);
  });
});

describe("a lead's slips are repaired, and a caller's refused (failure 77)", () => {
  const lead = { byLead: true, output: text };
  const waiting = (...needs) => needs.map((depends_on, n) => write(`t${n + 1}`, { depends_on }));

  test.each([
    ["itself", waiting(["t1"], ["t1", "t2"]), [[], ["t1"]]],
    ["the next, which waits for it", waiting(["t2"], ["t1"]), [[], ["t1"]]],
    ["the next, in a long circle", waiting(["t2", "t4"], ["t3"], ["t1"], []), [["t4"], [], ["t1"], []]],
    [
      "the next, which reads it",
      [write("t1", { depends_on: ["t2"] }), task("t2", "writer", "$t1")],
      [[], ["t1"]],
    ],
  ])("a task that waits for %s", (_, tasks, needs) => {
    expect(accepted(tasks, lead).plan.tasks.map((one) => one.depends_on)).toEqual(needs);
    expect(check(tasks).faults[0]).toContain("circle");
  });

  test("a dependency that a reference needs is never dropped", () => {
    expect(check([task("t1", "writer", "$t1")], lead).faults).toEqual(oneFault("its own result"));
    expect(check([task("t1", "writer", "$t2"), write("t2", { depends_on: ["t1"] })], lead).faults).toEqual(
      oneFault("circle"),
    );
  });

  test.each([["t1"], ["t7"], [["t1", "t2"]], [{ a: "$t1.nothing" }], [7]])("returns %j", (returns) => {
    const plan = { tasks: [order, write("t2")], returns };
    const checked = accepted(plan, lead);
    expect([checked.plan.returns, checked.repairs]).toEqual([
      undefined,
      oneFault("the lead writes the answer"),
    ]);
    expect(check(plan, { output: text }).ok).toBe(false);
  });
});

describe("constraints are the requester's own words (failure 78)", () => {
  const kept = (constraint, ...said) =>
    accepted({ constraints: [constraint], tasks: [order] }, { byLead: true, said });

  test.each(["payment was made via credit card", "", "..."])("%j is dropped", (constraint) => {
    const { plan, repairs } = kept(constraint, "Return the desk lamp...");
    expect([plan.constraints, repairs]).toEqual([[], oneFault("nobody said it")]);
  });

  test("case, spaces, quotation marks and end punctuation do not matter", () => {
    const { plan, repairs } = kept("don't  use 'Express'!", "Hello", "Hi. Don’t use\n“express”. Thanks");
    expect([plan.constraints, repairs]).toEqual([["Don’t use\n“express”."], []]);
  });

  test.each([
    ["refund to the card", "Return it. Do not refund to the card. Thanks.", ["Do not refund to the card."]],
    [
      "refund to the card",
      "Do not, e.g. by habit,\nrefund to the card\n\nAnn",
      ["Do not, e.g. by habit,\nrefund to the card"],
    ],
    ["refund $5.50", "Hi! Refund $5.50 only if it is late.", ["Refund $5.50 only if it is late."]],
    ["blue. Not red", "Hi. I want blue. Not red, please. Bye.", ["I want blue. Not red, please."]],
    ["ship it", "Ship it. Wait. No, do not ship it.", ["Ship it.", "No, do not ship it."]],
    ["退款到信用卡。", "我要退货。请不要退款到信用卡，谢谢！再见", ["请不要退款到信用卡，谢谢！"]],
  ])("%j is widened to its sentences in %j", (constraint, said, sentences) => {
    const { plan, repairs } = check(
      { constraints: [constraint], tasks: [order] },
      { byLead: true, said: [said] },
    );
    expect([plan.constraints, repairs]).toEqual([sentences, oneFault("widened")]);
  });

  test.each([".", " ", "\n ", "A. ", "。"])(
    "a request of 200,000 times %j is read within the test's time limit",
    (filler) => {
      const said = `Be quick${filler.repeat(200_000)}x`;
      expect(kept("be quick", said).plan.constraints).toEqual([expect.stringMatching(/^Be quick/)]);
    },
  );
});
