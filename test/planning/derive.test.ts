import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { checkPlan } from "../../src/planning/check.js";
import { derivePlan } from "../../src/planning/derive.js";
import { member } from "./desk.js";

const text = z.string();
const maybe = text.optional();

function derive(input, output, members) {
  const team = member("desk", input, output, "team");
  const derived = derivePlan(team, members);
  if (derived.ok) {
    const context = { members, input: team.input, output: team.output, hasLead: false, maxTasks: 200 };
    expect(checkPlan(derived.plan, context)).toEqual({ ok: true, plan: derived.plan, repairs: [] });
  }
  return derived;
}

const orders = member("orders", { orderId: text }, { orderId: text, trackingNo: text });
const logistics = member("logistics", { trackingNo: text }, { state: text });
const optionals = ({ plan }) => plan.tasks.filter((task) => task.optional).map((task) => task.task_id);

test("works back from the output, and returns the one member that gives all of it", () => {
  const policy = member("policy", { orderId: text, state: text, hint: maybe }, { verdict: text });
  const spare = member("spare", { verdict: text }, { other: text });
  expect(derive({ orderId: text }, { verdict: text }, [policy, spare, logistics, orders])).toEqual({
    ok: true,
    unused: ["spare"],
    plan: {
      goal: "Does desk.",
      tasks: [
        {
          task_id: "policy",
          assignee: "policy",
          description: "Does policy.",
          input: { orderId: "$input.orderId", state: "$logistics.state" },
          depends_on: ["logistics"],
        },
        {
          task_id: "logistics",
          assignee: "logistics",
          description: "Does logistics.",
          input: { trackingNo: "$orders.trackingNo" },
          depends_on: ["orders"],
        },
        {
          task_id: "orders",
          assignee: "orders",
          description: "Does orders.",
          input: { orderId: "$input.orderId" },
          depends_on: [],
        },
      ],
      returns: "policy",
    },
  });
});

test("builds the answer from the request, members' fields and members of a field's name", () => {
  const reply = member("reply", { state: text }, undefined, "agent");
  const output = {
    orderId: text,
    orders: z.object({ trackingNo: text }),
    state: text,
    reply: text,
    absent: maybe,
  };
  expect(derive({ orderId: text }, output, [orders, logistics, reply]).plan.returns).toEqual({
    orderId: "$input.orderId",
    orders: "$orders",
    state: "$logistics.state",
    reply: "$reply",
  });
});

test("a member that feeds only optional fields is optional, as is all that only it needs", () => {
  const policy = member("policy", { state: maybe }, { verdict: text });
  const members = [orders, logistics, policy];
  expect(optionals(derive({ orderId: text }, { verdict: text }, members))).toEqual(["orders", "logistics"]);
  expect(optionals(derive({ orderId: text }, { verdict: text, trackingNo: text }, members))).toEqual([
    "logistics",
  ]);
});

test("an optional field is not dropped just because one member gives all the required ones", () => {
  const derived = derive({ orderId: text }, { trackingNo: text, state: maybe }, [orders, logistics]);
  expect(derived.plan.returns).toEqual({ trackingNo: "$orders.trackingNo", state: "$logistics.state" });
});

test("a field of the wrong type is no source", () => {
  const derived = derive({ orderId: text, trackingNo: z.number() }, { state: text }, [orders, logistics]);
  expect(derived.plan.tasks[1].input).toEqual({ trackingNo: "$orders.trackingNo" });
});

test("a member that may be given a field is its source when nothing else has it", () => {
  const finder = member("finder", { trackingNo: maybe }, { trackingNo: text, more: text });
  expect(derive({}, { state: text }, [finder, logistics]).plan.tasks[1].depends_on).toEqual(["finder"]);
});

test("a lone text -> text member is the whole plan", () => {
  expect(derive({ text }, { text }, [member("edit", { text }, { text })]).plan).toMatchObject({
    tasks: [{ input: { text: "$input.text" } }],
    returns: "edit",
  });
});

test("contracts with no fields are wired by type, where that leaves one choice", () => {
  const members = [member("count", text, z.number()), member("judge", z.number(), z.boolean())];
  expect(derive(text, z.boolean(), members).plan).toMatchObject({
    tasks: [{ input: "$input" }, { input: "$count" }],
    returns: "judge",
  });
});

test.each([
  [
    "two sources",
    { orderId: text, trackingNo: text },
    { state: text },
    [orders, logistics],
    /"trackingNo" in the input of member "logistics" is ambiguous.*"\$input.trackingNo" or "\$orders.trackingNo".*Rename/,
  ],
  [
    "two members that could answer",
    { trackingNo: text },
    { state: text },
    [logistics, { ...logistics, name: "post" }],
    /"\$logistics.state" or "\$post.state"/,
  ],
  [
    "a text -> text member that would be passed over",
    { topic: text },
    { text },
    [member("write", { topic: text }, { text }), member("edit", { text }, { text })],
    /"text" is ambiguous: member "edit"/,
  ],
  [
    "two members of one type",
    text,
    z.number(),
    [member("a", text, z.number()), member("b", text, z.number())],
    /ambiguous.*"\$a" or "\$b"/,
  ],
  [
    "a required field with no source",
    {},
    { state: text },
    [orders, logistics],
    /"orderId" in the input of member "orders" is impossible.*Add it/,
  ],
  [
    "a source of another type",
    { trackingNo: z.number() },
    { state: text },
    [logistics],
    /needs string, and "\$input.trackingNo" is number/,
  ],
  [
    "a circle",
    {},
    { y: text },
    [member("a", { x: text }, { y: text }), member("b", { y: text }, { x: text })],
    /circle: a → b → a/,
  ],
  ["no output schema", { orderId: text }, undefined, [orders], /no output schema/],
  [
    "a member with no contract",
    { orderId: text },
    { trackingNo: text },
    [orders, member("helper")],
    /member "helper" has no input or output schema/,
  ],
  ["an output that needs no member", { id: text }, { id: text }, [orders], /No member/],
])("refuses %s", (_, input, output, members, fault) => {
  expect(derive(input, output, members).faults).toEqual([expect.stringMatching(fault)]);
});

test("the order of the members changes neither the verdict nor the wiring", () => {
  const fields = (maxKeys) =>
    fc.dictionary(fc.constantFrom(..."abcdef"), fc.constantFrom(text, maybe), { minKeys: 1, maxKeys });
  const wiring = ({ plan }) =>
    plan && [plan.returns, plan.tasks.toSorted((a, b) => a.task_id.localeCompare(b.task_id))];
  let derivable = 0;
  const contracts = fc.array(fc.tuple(fields(2), fields(2)), { minLength: 2, maxLength: 4 });
  const property = fc.property(fields(2), fields(2), contracts, (input, output, pairs) => {
    const members = pairs.map(([takes, gives], n) => member(`m${n}`, takes, gives));
    const derived = derive(input, output, members);
    if (derived.ok) derivable++;
    expect(wiring(derive(input, output, members.toReversed()))).toEqual(wiring(derived));
  });
  fc.assert(property, { seed: 6, numRuns: 400 });
  expect(derivable).toBeGreaterThan(20);
});
