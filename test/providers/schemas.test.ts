import { agent, team, tool } from "convoke";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { fitSchema } from "../../src/models/providers/schemas.js";
import { validate } from "../../src/schemas/schema.js";
import { lookup, refusal, serve } from "../models/harness.js";
import { LANGUAGE_MODELS } from "../models/sdk-objects.js";
import { PROVIDERS, standIn } from "./stand-ins/index.js";
import { runInMemory } from "./work.js";

const objectOf = (properties, rest = {}) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  ...rest,
});
const text = { type: "string" };
const Tree = z.object({
  name: z.string(),
  get children() {
    return z.array(Tree);
  },
});

/** Each schema, with a value that passes it. */
const AWKWARD = [
  ["a tuple", z.object({ at: z.tuple([z.number(), z.string()]) }), { at: [1, "a"] }],
  ["a tuple with a rest", z.object({ at: z.tuple([z.string()], z.number()) }), { at: ["a", 1, 2] }],
  ["a mixed enum", z.object({ size: z.literal([1, "xl", true, null]) }), { size: true }],
  ["an empty choice", z.object({ size: z.enum(["", "xl"]) }), { size: "" }],
  ["a nullable enum", objectOf({ side: { type: ["string", "null"], enum: ["left", null] } }), { side: null }],
  ["a record", z.object({ counts: z.record(z.string(), z.number()) }), { counts: { kettle: 2 } }],
  ["any value", z.object({ value: z.unknown() }), { value: { a: [1] } }],
  ["a field that is `true`", objectOf({ value: true }), { value: 5 }],
  ["a list of anything", objectOf({ list: { type: "array" } }), { list: [1, "a"] }],
  ["several types", objectOf({ ids: { type: ["array", "string"], items: text } }), { ids: ["a"] }],
  [
    "formats",
    z.object({ mail: z.email(), link: z.url() }),
    { mail: "a@example.com", link: "https://example.com" },
  ],
  [
    "a union",
    z.object({
      to: z.discriminatedUnion("by", [
        z.object({ by: z.literal("post"), zip: z.string() }),
        z.object({ by: z.literal("hand") }),
      ]),
    }),
    { to: { by: "hand" } },
  ],
  [
    "an intersection",
    objectOf({ both: { allOf: [objectOf({ a: text }), objectOf({ b: text })] } }),
    { both: { a: "", b: "" } },
  ],
  [
    "a choice at the top",
    { type: "object", oneOf: [objectOf({ id: text }), objectOf({ mail: text })] },
    { mail: "a" },
  ],
  ["recursion", Tree, { name: "a", children: [{ name: "b", children: [] }] }],
  [
    "a reference to a field",
    objectOf({ from: objectOf({ zip: text }), to: { $ref: "#/properties/from" } }),
    { from: { zip: "1" }, to: { zip: "2" } },
  ],
  [
    "Chinese field names",
    z.object({ 订单号: z.string(), "filter[state]": z.string() }),
    { 订单号: "A", "filter[state]": "x" },
  ],
  ["no fields", { type: "object" }, {}],
];

/** A model writes the names that it was offered, which may stand in for the tool's own. */
const inOfferedNames = (value, { properties = {} } = {}) =>
  Object.fromEntries(
    Object.entries(value).map(([name, field]) => [
      Object.keys(properties).find((key) => properties[key].title === name) ?? name,
      field,
    ]),
  );

async function callWith(provider, input, value, modelOf = (server) => server.settings) {
  const got = [];
  const take = tool({ name: "take", effect: "read", input, run: (given) => got.push(given) });
  const server = await standIn(provider, ({ texts, tools }) =>
    texts.length > 1
      ? { text: "Done." }
      : { calls: [{ name: "take", input: inOfferedNames(value, tools[0].input) }] },
  );
  const { outcome } = await runInMemory(agent({ name: "a", model: "m", tools: [take] }), "Go.", {
    models: { m: modelOf(server) },
  });
  return { outcome, got, server };
}

describe.each(PROVIDERS)("%s takes at the first try", (provider) => {
  test.each(AWKWARD)("a tool whose input has %s", async (_, input, value) => {
    const { outcome, got, server } = await callWith(provider, input, value);
    expect([server.refusals, outcome.output, got]).toEqual([[], "Done.", [value]]);
  });

  test.each(AWKWARD)("an output that has %s", async (_, output, value) => {
    const server = await standIn(provider, () => ({ text: JSON.stringify(value) }));
    const { outcome } = await runInMemory(agent({ name: "a", model: "m", output }), "Go.", {
      models: { m: server.settings },
    });
    expect([server.refusals, outcome.output]).toEqual([[], value]);
  });
});

test.each(LANGUAGE_MODELS)(
  "a model object of AI SDK %i for %s takes each of them as a tool's input",
  async (_, provider, make) => {
    for (const [name, input, value] of AWKWARD) {
      const { outcome, got } = await callWith(provider, input, value, (server) =>
        make(server.connection, server.id),
      );
      expect([name, outcome.output, got]).toEqual([name, "Done.", [value]]);
    }
  },
);

test.each(AWKWARD)("fitting %s forbids nothing that it allowed", async (_, input, value) => {
  const { spec } = tool({ name: "take", effect: "read", input, run: () => null });
  for (const dialect of ["openai", "anthropic", "google", "deepseek", "alibaba", "compatible"])
    for (const use of ["tool", "reply"])
      expect(await validate(fitSchema(spec.input, use, { dialect, id: "x" }), value)).toMatchObject({
        ok: true,
      });
});

test("Gemini is told in words what its schema cannot hold a model to", () => {
  const at = { type: "array", items: [{ type: "number" }, text], additionalItems: false };
  const fitted = fitSchema(objectOf({ at, size: { enum: [1, "xl"] } }), "tool", {
    dialect: "google",
    id: "x",
  });
  expect(fitted.properties).toEqual({
    at: {
      type: "array",
      items: { anyOf: [{ type: "number" }, text] },
      maxItems: 2,
      description: "In this order: number, string.",
    },
    size: { anyOf: [{ type: "number" }, text], description: 'One of: 1, "xl".' },
  });
});

test("a member whose input has a record leaves Claude's other replies held to their schemas", async () => {
  const input = z.object({ counts: z.record(z.string(), z.number()) });
  const stock = tool({ name: "stock", description: "Stocks.", effect: "read", input, run: () => "Stocked." });
  const tasks = [{ task_id: "t1", assignee: "stock", input: { counts: { kettle: 2 } }, answers: true }];
  const server = await standIn("anthropic", ({ texts }) => ({
    text: JSON.stringify(
      texts[0].includes("Stock it.") ? { goal: "Stock.", constraints: [], tasks } : { id: "A" },
    ),
  }));
  const desk = team({ name: "desk", members: [stock], lead: { model: "m" }, limits: { planTasks: 1 } });
  const finder = agent({ name: "finder", model: "m", output: z.object({ id: z.string() }) });
  const { app, outcome } = await runInMemory(desk, "Stock it.", {
    runs: [desk, finder],
    models: { m: server.settings },
  });
  await (await app.start(finder, "Find it.")).outcome();
  expect([outcome.output, server.refusals]).toEqual(["Stocked.", []]);
  expect(server.shown.at(-1).schema).toMatchObject({ required: ["id"] });
});

describe("a schema that a server refuses affects no other", () => {
  const [awkward, plain] = [objectOf({ awkward: text }), objectOf({ plain: text })];
  const isAwkward = (sent) => JSON.stringify(sent ?? "").includes("awkward");

  test.each([
    "output_config.format.schema: Empty schema ({}) that accepts any JSON value is not supported.",
    "GenerateContentRequest.generation_config.response_schema.items: missing field.",
    "The compiled grammar is too large.",
  ])("where it says: %s", async (message) => {
    const { call, requests } = await serve(({ body }) =>
      isAwkward(body.response_format) ? refusal(message) : "{}",
    );
    for (const schema of [awkward, plain]) expect((await call({ schema })).ok).toBe(true);
    expect(requests.at(-1).body.response_format.type).toBe("json_schema");
  });

  test("whatever it says, once the model has taken a schema", async () => {
    const { call, requests } = await serve(({ body }) =>
      isAwkward(body.response_format) ? refusal("Unsupported response_format") : "{}",
    );
    for (const schema of [plain, awkward, plain]) expect((await call({ schema })).ok).toBe(true);
    expect(requests.at(-1).body.response_format.type).toBe("json_schema");
  });

  test.each([
    "tools.1.custom.input_schema: JSON schema is invalid.",
    "Invalid schema for function 'odd': not supported.",
    "GenerateContentRequest.tools[0].function_declarations[1].parameters.properties[x]: not supported.",
  ])("a tool is offered with plain fields, and its type in words, where it says: %s", async (message) => {
    const tools = [
      { ...lookup, input: objectOf({ inner: plain }), optional: true },
      { name: "odd", description: "Odd.", input: objectOf({ inner: awkward }), optional: true },
    ];
    const { call, requests } = await serve(({ body }) =>
      isAwkward(body.tools?.[1].function.parameters) ? refusal(message) : "ok",
    );
    expect([(await call({ tools })).ok, (await call({ tools })).ok, requests.length]).toEqual([
      true,
      true,
      3,
    ]);
    expect(requests[2].body.tools.map((one) => one.function)).toMatchObject([
      { parameters: tools[0].input },
      {
        description: "Odd.\nArguments: {inner: {awkward: string}}",
        parameters: { properties: { inner: text } },
      },
    ]);
  });
});
