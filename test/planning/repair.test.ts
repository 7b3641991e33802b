import { agent, flow, router, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { repaired } from "../../src/planning/repair.js";
import { jsonSchemaOf } from "../../src/schemas/schema.js";
import { runOnce } from "../support/apps.js";

const repair = (schema, value) => repaired(value, jsonSchemaOf(schema, "input", "here"));
const Payment = z.discriminatedUnion("by", [
  z.object({ by: z.literal("card"), ref: z.number(), note: z.string().optional() }),
  z.object({ by: z.literal("bank"), ref: z.string(), note: z.string().nullable() }),
]);

describe("a slip with one reading is repaired", () => {
  test.each([
    ["null for an optional field", z.object({ n: z.int().optional() }), { n: null }, {}],
    ["null for a field with a default", z.object({ n: z.int().default(1) }), { n: null }, {}],
    ["null deep in a list", z.array(z.object({ n: z.int().optional() })), [{ n: null }], [{}]],
    ["a list as text", z.array(z.string()), '["a"]', ["a"]],
    ["an object as text, with slips of its own", z.object({ n: z.int() }), '{"n":"5"}', { n: 5 }],
    ["a number and a boolean as text", z.tuple([z.number(), z.boolean()]), ["1.5", "false"], [1.5, false]],
    [
      "in the member of a union that the tag names",
      Payment,
      { by: "card", ref: "7", note: null },
      { by: "card", ref: 7 },
    ],
  ])("%s", (_, schema, written, meant) => {
    expect(repair(schema, written)).toEqual(meant);
  });
});

describe("anything else is left for the schema to judge", () => {
  test.each([
    ["null where it is allowed", z.object({ n: z.int().nullish() }), { n: null }],
    ["null for a required field", z.object({ n: z.int() }), { n: null }],
    ["null for a field that is not listed", z.object({ n: z.int().optional() }), { other: null }],
    ["JSON where text is allowed", z.union([z.string(), z.array(z.string())]), '["a"]'],
    ["JSON where anything is", z.object({ x: z.unknown() }), { x: "[1]" }],
    ["JSON of another type", z.array(z.string()), '{"a":1}'],
    ["one item for a list", z.array(z.string()), "a"],
    ["a number for text, whose spelling is gone", z.string(), 1.1],
    ["numbers in other spellings", z.array(z.number()), ["1,200", "007", "$5", "", "0x10", "1e400"]],
    ["a number that would lose digits", z.number(), "1234567890123456789"],
    [
      "what is right for the member of a union that the tag names",
      Payment,
      { by: "bank", ref: "7", note: null },
    ],
    ["what is right for any member of a union with no tag", Payment, { ref: "7", note: null }],
  ])("%s", (_, schema, written) => {
    expect(repair(schema, written)).toEqual(written);
  });

  test("a value that fits is never changed", () => {
    const Tree = z.lazy(() =>
      z.union([
        z.object({ a: z.number().optional(), b: Tree.optional() }),
        z.object({ a: z.string().nullable(), c: z.array(Tree) }),
        z.array(z.union([z.boolean(), Tree])),
        z.literal("1"),
      ]),
    );
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(null, 1, true, "1", "true", "[]"),
        fc.array(tie("value"), { maxLength: 2 }),
        fc.dictionary(fc.constantFrom("a", "b", "c"), tie("value"), { noNullPrototype: true }),
      ),
    }));
    const fitting = value.filter((one) => Tree.safeParse(one).success);
    fc.assert(
      fc.property(fitting, (one) => {
        expect(repair(Tree, one)).toEqual(one);
      }),
      { seed: 32, numRuns: 1000 },
    );
  });
});

describe("whatever a scripted model writes gets the same repairs, with no further call", () => {
  const Search = z.object({ ids: z.array(z.string()), limit: z.int().optional(), page: z.int() });
  const SLIPS = { ids: '["a"]', limit: null, page: "2" };
  const MEANT = { ids: ["a"], page: 2 };
  const finder = (options = {}) => agent({ name: "finder", model: "m", ...options });
  const task = { task_id: "t1", assignee: "search", input: SLIPS, answers: true };
  const inTeam = (search, options = {}) =>
    team({ name: "desk", lead: { model: "m" }, members: [search], planCache: false, ...options });

  test.each([
    [
      "a call",
      (search) => finder({ tools: [search] }),
      [{ calls: [{ name: "search", input: SLIPS }] }, "Found."],
    ],
    [
      "a call whose arguments are all text",
      (search) => finder({ tools: [search] }),
      [{ calls: [{ name: "search", input: JSON.stringify(JSON.stringify(SLIPS)) }] }, "Found."],
    ],
    [
      "a constrained call",
      (search) => finder({ tools: [search], model: "constrained" }),
      [
        { json: { calls: JSON.stringify([{ name: "search", arguments: JSON.stringify(SLIPS) }]) } },
        { json: { calls: [{ name: "reply", arguments: { text: "Found." } }] } },
      ],
    ],
    ["a plan", inTeam, [{ json: { tasks: [task] } }]],
    ["a plan's own keys", inTeam, [{ json: { tasks: JSON.stringify([{ ...task, answers: "true" }]) } }]],
  ])("%s", async (_, make, steps) => {
    const seen = [];
    const search = tool({ name: "search", effect: "read", input: Search, run: (input) => seen.push(input) });
    const m = scriptedModel(steps);
    const models = { m, constrained: { model: m, calls: "constrained" } };
    const { outcome } = await runOnce(make(search), "Find a", { models });
    m.assertDone();
    expect([outcome.status, seen]).toEqual(["done", [MEANT]]);
  });

  const member = finder({ output: Search });
  const byMember = {
    json: { tasks: [{ task_id: "t1", assignee: "finder", description: "Find", answers: true }] },
  };
  const batched = flow({ name: "f" })
    .each("all", finder({ output: Search, batch: 2 }), { items: () => ["x", "y"] })
    .returns("$all.1");
  const chooser = router({ name: "r", model: "m", members: [member, finder({ name: "other" })] });

  test.each([
    ["an answer", member, [{ json: SLIPS }]],
    [
      "a member's report",
      inTeam(member),
      [byMember, { json: { status: "done", data: JSON.stringify(SLIPS) } }],
    ],
    ["a lead's answer", inTeam(member, { output: Search }), [{ json: { tasks: [] } }, { json: SLIPS }]],
    [
      "a batch",
      batched,
      [{ json: { answers: JSON.stringify([0, 1].map((item) => ({ item, data: SLIPS }))) } }],
    ],
    ["a router's choice", chooser, [{ json: { reason: "", choices: '["finder"]' } }, { json: SLIPS }]],
  ])("%s", async (_, runnable, steps) => {
    const m = scriptedModel(steps);
    const { outcome } = await runOnce(runnable, "Find a", { models: { m } });
    m.assertDone();
    expect(outcome.output).toEqual(MEANT);
  });
});
