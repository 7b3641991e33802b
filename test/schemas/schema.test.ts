import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { jsonSchemaOf, validate } from "../../src/schemas/schema.js";

const object = (properties, rest = {}) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  ...rest,
});
const custom = (check) => ({ "~standard": { version: 1, vendor: "test", validate: check } });
const faultsOf = async (schema, value) => (await validate(schema, value)).faults;

describe("jsonSchemaOf", () => {
  test("leaves out the header and what tells a model nothing", () => {
    const schema = z.object({
      n: z.int(),
      mail: z.email(),
      id: z.string().startsWith("#W"),
      stock: z.record(z.string(), z.int().min(0)),
    });
    expect(jsonSchemaOf(schema, "input", "here")).toEqual(
      object({
        n: { type: "integer" },
        mail: { type: "string", format: "email" },
        id: { type: "string", pattern: "^#W.*" },
        stock: { type: "object", additionalProperties: { type: "integer", minimum: 0 } },
      }),
    );
  });

  test("keeps fields and defaults that are named like keywords", () => {
    const schema = object({ id: { type: "string" }, nullable: { default: { id: 1, $schema: "x" } } });
    expect(jsonSchemaOf(schema, "input", "here")).toEqual(schema);
  });

  test("a field with a default is optional going in and certain coming out", () => {
    const schema = z.object({ n: z.number().default(1) });
    expect(jsonSchemaOf(schema, "input", "here").required).toBeUndefined();
    expect(jsonSchemaOf(schema, "output", "here").required).toEqual(["n"]);
  });

  test.each([z.string(), { type: "string" }])("converts a schema once", (schema) => {
    expect(jsonSchemaOf(schema, "input", "a")).toBe(jsonSchemaOf(schema, "input", "b"));
  });

  test("what cannot be described allows anything", () => {
    expect(jsonSchemaOf(z.string().transform(Number), "output", "here")).toEqual({});
    expect(
      jsonSchemaOf(
        custom((value) => ({ value })),
        "input",
        "here",
      ),
    ).toEqual({});
  });

  test("takes a Standard Schema that is a function", () => {
    const schema = Object.assign(() => {}, { "~standard": z.string()["~standard"] });
    expect(jsonSchemaOf(schema, "input", "here")).toEqual({ type: "string" });
  });

  const circular = { type: "object", properties: {} };
  circular.properties.self = circular;

  test.each([
    ["a raw Zod shape", { id: z.string() }, "z.object"],
    ["Zod inside a JSON Schema", object({ id: z.string() }), "z.object"],
    ["a bare map of fields", { orderId: { type: "string" } }, "no JSON Schema keyword"],
    ["a constructor", z.string, "is not a schema"],
    ["a string", "string", "is not a schema"],
    ["null", null, "is not a schema"],
    ["a misspelt type", object({ id: { type: "strnig" } }), "properties.id.type"],
    ["a dangling $ref", { $ref: "#/$defs/Nope" }, "#/$defs/Nope"],
    ["a broken pattern", { type: "string", pattern: "(" }, "regular expression"],
    ["a circular object", circular, "circular"],
    ["a date", z.object({ at: z.date() }), "z.iso.datetime()"],
  ])("refuses %s, naming the place", (_, schema, cause) => {
    for (const side of ["input", "output"]) {
      const convert = () => jsonSchemaOf(schema, side, 'the schema of tool "pay"');
      expect(convert).toThrow(expect.objectContaining({ code: "bad-config" }));
      expect(convert).toThrow(/^the schema of tool "pay" /);
      expect(convert).toThrow(cause);
    }
  });
});

const Order = z.object({
  items: z.array(z.object({ id: z.string() })),
  count: z.number().default(1),
  reason: z.enum(["late", "broken"]).optional(),
  address: z.object({ zip: z.string() }).nullable().optional(),
  key: z.union([z.string(), z.array(z.string())]).optional(),
  pay: z
    .union([
      z.object({ by: z.literal("cash") }),
      z.object({ by: z.literal("card"), number: z.string(), expiry: z.string() }),
    ])
    .optional(),
});

describe.each([
  ["Zod", Order],
  ["JSON Schema", jsonSchemaOf(Order, "input", "here")],
])("validate with %s", (_, schema) => {
  test("applies defaults to a copy", async () => {
    const value = { items: [{ id: "a" }] };
    const checked = await validate(schema, value);
    expect(checked).toEqual({ ok: true, value: { items: [{ id: "a" }], count: 1 } });
    expect(checked.value.items).not.toBe(value.items);
    expect(value).toEqual({ items: [{ id: "a" }] });
  });

  test.each([
    [{ items: [{ id: 7 }] }, ["items.0.id: expected string, got number"]],
    [{ items: [{}] }, ["items.0.id: missing, expected string"]],
    [{ items: [], count: "2" }, ["count: expected number, got string"]],
    [{ items: [], reason: "bored" }, ['reason: expected "late"|"broken", got "bored"']],
    [{ items: [], address: { zip: 1 } }, ["address.zip: expected string, got number"]],
    [{ items: [], key: 1 }, ["key: expected string or array, got number"]],
    [
      { items: [], pay: { by: "card" } },
      ["pay.number: missing, expected string", "pay.expiry: missing, expected string"],
    ],
    ["text", ["expected object, got string"]],
  ])("says what is wrong with %j", async (value, faults) => {
    expect(await faultsOf(schema, value)).toEqual(faults);
  });

  test("caps the number of faults", async () => {
    const faults = await faultsOf(schema, { items: Array(500).fill(1) });
    expect(faults).toHaveLength(11);
    expect(faults.at(-1)).toBe("and 490 more");
  });

  test("any JSON gets a verdict, and a refusal always has a reason", async () => {
    const values = fc.oneof(
      fc.jsonValue(),
      fc.record({ items: fc.constant([]), pay: fc.jsonValue(), key: fc.jsonValue() }),
    );
    const property = fc.asyncProperty(values, async (value) => {
      const checked = await validate(schema, value);
      expect(checked.ok).toBe(Order.safeParse(value).success);
      expect(checked.ok || checked.faults.length > 0).toBe(true);
    });
    await fc.assert(property, { seed: 1 });
  });
});

describe("validate with a Standard Schema", () => {
  test("code that changes or keeps the value reaches neither the original nor the result", () => {
    let kept = {};
    const schema = custom((value) => {
      value.inner.n = 2;
      kept = value;
      return { value };
    });
    const value = { inner: { n: 1 } };
    const checked = validate(schema, value);
    kept.inner.n = 3;
    expect([value.inner.n, checked.value.inner.n]).toEqual([1, 2]);
  });

  test("awaits an asynchronous check and keeps its message", async () => {
    const schema = z.object({ id: z.string().refine(async (id) => id === "a", "no such order") });
    expect(await faultsOf(schema, { id: "b" })).toEqual(["id: no such order"]);
  });

  test("a check that throws is a fault", async () => {
    const fail = () => {
      throw new Error("boom");
    };
    for (const schema of [custom(fail), z.string().refine(fail)]) {
      expect(await faultsOf(schema, "a")).toEqual(["the schema's own code threw: boom"]);
    }
  });

  test.each([
    ["Date", (text) => new Date(text)],
    ["Set", (text) => new Set([text])],
    ["BigInt", () => 1n],
    ["NaN", Number],
  ])("a transform that yields a %s tells the author where to convert", async (name, convert) => {
    const [fault] = await faultsOf(z.object({ due: z.string().transform(convert) }), { due: "2027-01-01" });
    for (const part of [name, "due", "inside your own code"]) expect(fault).toContain(part);
  });
});

describe("validate with a plain JSON Schema", () => {
  test("reads draft-07 and OpenAPI habits, and ignores what it does not know", async () => {
    const schema = object(
      {
        pair: {
          type: "array",
          items: [{ type: "string" }, { $ref: "#/definitions/n" }],
          additionalItems: false,
        },
        note: { type: "string", nullable: true, format: "postcode", "x-widget": "area", example: 1 },
        id: { type: "string", pattern: "^\\#W\\d+$" },
        price: { type: "number", multipleOf: 0.01 },
      },
      { $schema: "http://json-schema.org/draft-07/schema#", definitions: { n: { type: "number" } } },
    );
    const value = { pair: ["a", 1], note: null, id: "#W1", price: 19.99 };
    expect(validate(schema, value)).toEqual({ ok: true, value });
    expect(await faultsOf(schema, { ...value, pair: ["a", "b"] })).toEqual([
      "pair.1: expected number, got string",
    ]);
  });

  test.each([
    ["email", "a@example.com", "a"],
    ["date", "2027-02-28", "2027-02-30"],
    ["uri", "https://example.com/订单", "订单"],
  ])("checks the format %s", (format, good, bad) => {
    expect([good, bad].map((value) => validate({ type: "string", format }, value).ok)).toEqual([true, false]);
  });

  test("two schemas may share an $id", () => {
    expect(validate({ $id: "https://example.com/a", type: "string" }, "a").ok).toBe(true);
    expect(validate({ $id: "https://example.com/a", type: "number" }, "a").ok).toBe(false);
  });

  test("faults inside a union are found where parts have an $id or an anchor", async () => {
    const schema = {
      $id: "https://example.com/order.json",
      anyOf: [{ $id: "none.json", type: "null" }, { $ref: "#/$defs/a" }, { $ref: "#b" }, { $ref: "c.json" }],
      $defs: {
        a: object({ n: { $id: "#/properties/n", type: "number" } }),
        b: { $anchor: "b", type: "string" },
        c: { $id: "c.json", type: "boolean" },
      },
    };
    expect(await faultsOf(schema, { n: "1" })).toEqual(["n: expected number, got string"]);
  });

  test("follows recursion, also inside a union", async () => {
    const tree = object({ n: { type: "number" }, next: { anyOf: [{ $ref: "#" }, { type: "null" }] } });
    const value = { n: 1, next: { n: 2, next: { n: "3", next: null } } };
    expect(await faultsOf(tree, value)).toEqual(["next.next.n: expected number, got string"]);
  });

  test("a value that fits two branches of oneOf is refused with a reason", async () => {
    expect(await faultsOf({ oneOf: [{ type: "number" }, { minimum: 0 }] }, 1)).toEqual([
      "must match exactly one schema in oneOf, got 1",
    ]);
  });

  test("suggests the field that an unknown one meant", async () => {
    const schema = { properties: { reason: {} }, additionalProperties: false };
    expect(await faultsOf(schema, { reson: 1 })).toEqual(['reson: unknown field. Did you mean "reason"?']);
  });

  test("an inherited name does not count as a field", () => {
    expect(validate({ type: "object", required: ["constructor"] }, {}).ok).toBe(false);
  });
});

test("with no schema, any value passes as a copy", () => {
  const value = { a: [1] };
  expect(validate(undefined, value)).toEqual({ ok: true, value });
  expect(validate(undefined, value).value).not.toBe(value);
});
