import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import { agent, flow, panel, remote, team, tool, wait } from "convoke";
import { scriptedModel } from "convoke/testing";
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import { z as z3 } from "zod/v3";
import { describeSchema } from "../../src/schemas/describe.js";
import { checkJson } from "../../src/schemas/json-schema.js";
import { jsonSchemaOf } from "../../src/schemas/schema.js";
import { openApp, runOnce } from "../support/apps.js";
import { expectRefusal, project } from "../support/cli.js";

const toCents = (dollars: number) => dollars * 100;
const isKnown = (id: string) => id !== "none";

const valibot = v.object({
  id: v.pipe(v.string(), v.check(isKnown)),
  amount: v.pipe(v.number(), v.transform(toCents)),
  note: v.optional(v.string(), "-"),
});

/** In each library: a refinement, a transform and a default. */
const REFUNDS = {
  "Zod 4": z.object({
    id: z.string().refine(isKnown),
    amount: z.number().transform(toCents),
    note: z.string().default("-"),
  }),
  "Zod Mini": mini.object({
    id: mini.string().check(mini.refine(isKnown)),
    amount: mini.pipe(mini.number(), mini.transform(toCents)),
    note: mini._default(mini.string(), "-"),
  }),
  "Zod 3": z3.object({
    id: z3.string().refine(isKnown),
    amount: z3.number().transform(toCents),
    note: z3.string().default("-"),
  }),
  Valibot: valibot,
  "Valibot, wrapped": toStandardJsonSchema(valibot),
  ArkType: type({ id: type.string.narrow(isKnown), amount: type.number.pipe(toCents), note: "string = '-'" }),
};

const WRITTEN = { id: "a", amount: 5 };
const RESULT = { id: "a", amount: 500, note: "-" };
const SHOWN = /\{(?=[^}]*id: string)(?=[^}]*amount: number)[^}]*note\?: string/;

const idle = tool({ name: "idle", effect: "read", run: () => "ok" });
const member = (name: string, options = {}) => agent({ name, model: "m", ...options });
const report = { json: { status: "done", summary: "Done.", data: WRITTEN } };

describe.each(Object.entries(REFUNDS))(
  "with %s, a scripted model is shown the side that it writes",
  (_, schema) => {
    async function played(runnable, steps, input = "Refund me") {
      const m = scriptedModel(steps);
      const { outcome } = await runOnce(runnable, input, { models: { m } });
      m.assertDone();
      return { calls: m.calls, output: outcome.output };
    }
    const refund = tool({ name: "refund", effect: "read", input: schema, run: (input) => input });

    test("of an agent's output", async () => {
      const { calls, output } = await played(member("a", { output: schema }), [{ json: WRITTEN }]);
      expect(calls[0].system).toMatch(SHOWN);
      expect(describeSchema(calls[0].schema)).toMatch(/amount: number/);
      expect(output).toEqual(RESULT);
    });

    test("of the output of an agent that has tools", async () => {
      const { calls, output } = await played(member("a", { output: schema, tools: [idle] }), [
        { json: WRITTEN },
      ]);
      expect(calls[0].system).toMatch(SHOWN);
      expect(output).toEqual(RESULT);
    });

    test("of the items of a batch", async () => {
      const batched = flow({ name: "f" })
        .each("all", member("a", { output: schema, batch: 2 }), { items: () => ["x", "y"] })
        .returns("all");
      const answers = [0, 1].map((item) => ({ item, data: WRITTEN }));
      const { calls, output } = await played(batched, [{ json: { answers } }]);
      expect(calls[0].system).toMatch(SHOWN);
      expect(output).toEqual([RESULT, RESULT]);
    });

    test("of a panel's output", async () => {
      const jury = panel({ name: "p", output: schema, members: [member("a"), member("b")] });
      const { calls, output } = await played(jury, [report, report]);
      expect(calls[0].system).toMatch(SHOWN);
      expect(output).toEqual(RESULT);
    });

    test("of a member's input and a team's output", async () => {
      const desk = team({ name: "t", lead: { model: "m" }, members: [refund, idle], output: schema });
      const plan = { tasks: [{ task_id: "t1", assignee: "refund", input: WRITTEN }] };
      const { calls, output } = await played(desk, [{ json: plan }, { json: WRITTEN }]);
      expect(calls[0].system.split("refund(")[1]).toMatch(SHOWN);
      expect(calls[0].system.split("The answer's type:")[1]).toMatch(SHOWN);
      expect(calls[1].system).toMatch(SHOWN);
      expect(output).toEqual(RESULT);
    });

    test("and those who read a result are told of all that no transform hides", () => {
      const { properties } = jsonSchemaOf(schema, "output", "here");
      expect(properties.id).toEqual({ type: "string" });
      expect(properties.amount).toEqual({});
    });
  },
);

test.each([
  ["Zod 4", z.string().transform(Number).pipe(z.number())],
  ["Zod 3", z3.string().transform(Number).pipe(z3.number())],
  ["Valibot", v.pipe(v.string(), v.transform(Number), v.number())],
  ["ArkType", type("string").pipe(Number, type.number)],
])("a pipe of %s is written as its first type, and read as its last", async (_, output) => {
  const counter = member("a", { output });
  const { outcome } = await runOnce(counter, "Count", { models: { m: scriptedModel(["42"]) } });
  expect([counter.spec.written, counter.spec.output, outcome.output]).toEqual([
    { type: "string" },
    { type: "number" },
    42,
  ]);
});

test("a signal is sent as the side that its schema accepts", async () => {
  const parcel = wait({ name: "w", signal: "back", output: z.string().transform(Number).pipe(z.number()) });
  const run = await (await openApp({ runs: [parcel] })).start(parcel, null);
  await run.signal("back", "42");
  expect(await run.outcome()).toMatchObject({ status: "done", output: 42 });
});

test("an output with no default or transform has only one side", () => {
  expect(member("a", { output: z.object({ id: z.string() }) }).spec.written).toBeUndefined();
});

test("a Zod 3 schema that holds itself still does inside a member's report", async () => {
  const node = z3.lazy(() => z3.object({ name: z3.string(), parts: z3.array(node) }));
  const output = z3.object({ left: node, right: node });
  const tree = (name) => ({ name: "a", parts: [{ name, parts: [] }] });
  const data = { left: tree("b"), right: tree("c") };
  const m = scriptedModel(() => ({ json: { status: "done", summary: "", data } }));
  const members = ["a", "b"].map((name) => member(name, { output }));
  await runOnce(panel({ name: "p", members }), "Draw", { models: { m } });
  const issuesOf = (right) =>
    checkJson({ status: "done", summary: "", data: { ...data, right } }, m.calls[0].schema).issues;
  expect(issuesOf(tree("c"))).toEqual([]);
  expect(issuesOf(tree(5))).not.toEqual([]);
});

describe("a schema that cannot be shown is an error that names the remedy", () => {
  test.each([
    ["Zod 4", z.object({ at: z.date() })],
    ["Zod Mini", mini.object({ at: mini.date() })],
    ["Zod 3", z3.object({ at: z3.date() })],
    ["Valibot", v.object({ at: v.date() })],
    ["ArkType", type({ at: "Date" })],
  ])("a Date in %s", (_, schema) => {
    for (const side of ["input", "output"])
      expect(() => member("a", { [side]: schema })).toThrow(
        new RegExp(`"${side}" cannot be JSON.*Use JSON types`),
      );
  });

  const opaque = { "~standard": { version: 1, vendor: "homemade", validate: (value) => ({ value }) } };
  const takesOpaque = tool({
    name: "t",
    effect: "read",
    input: opaque,
    output: opaque,
    run: (input) => input,
  });

  test.each([
    ["an agent's output", () => member("a", { output: opaque })],
    ["its tool's input", () => member("a", { tools: [takesOpaque] })],
    ["a team's output", () => team({ name: "d", lead: { model: "m" }, members: [idle], output: opaque })],
    ["its member's input", () => team({ name: "d", lead: { model: "m" }, members: [takesOpaque] })],
    ["a panel's output", () => panel({ name: "p", members: [member("a"), member("b")], output: opaque })],
    ["a remote agent's output", () => remote({ name: "r", queue: "q", output: opaque })],
  ])("a library with no JSON Schema, for %s", (_, define) => {
    expect(define).toThrow(/cannot be shown to a model, since its library \("homemade"\).*Use Zod/);
  });

  test("but not where only code meets it", async () => {
    const { outcome } = await runOnce(flow({ name: "f" }).step("t", takesOpaque).returns("t"), 1);
    expect(outcome.output).toBe(1);
  });
});

test("check refuses a project whose schema cannot be shown", async () => {
  const { cli } = project({
    "convoke.config.mjs": `import { agent } from "convoke";
const output = { "~standard": { version: 1, vendor: "homemade", validate: (value) => ({ value }) } };
export default { runs: [agent({ name: "a", model: "m", output })] };`,
  });
  expectRefusal(await cli("check"), /convoke.config.mjs:3.*cannot be shown to a model.*Use Zod/s);
});

test("a replay does not transform a guarded answer a second time", async () => {
  const guards = { output: (refund) => ({ ...refund, id: "hidden" }) };
  const clerk = member("a", { output: REFUNDS["Zod 4"], guards });
  const { app, run } = await runOnce(clerk, "Refund me", {
    models: { m: scriptedModel([{ json: WRITTEN }]) },
  });
  const rehearsal = { recording: await run.recording(), offline: true };
  const replay = await app.start(clerk, "Refund me", { rehearsal });
  expect((await replay.outcome()).output).toEqual({ ...RESULT, id: "hidden" });
});
