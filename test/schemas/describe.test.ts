import { expect, test } from "vitest";
import { z } from "zod";
import { describeSchema } from "../../src/schemas/describe.js";
import { jsonSchemaOf } from "../../src/schemas/schema.js";

const Tree = z.object({
  get kids() {
    return z.array(Tree);
  },
});
const Address = z.object({ zip: z.string() }).meta({ id: "Address" });

test.each([
  [
    '{order_id: string /* like #W123 */, items?: {id: string}[], reason: "a"|"b"}',
    z.object({
      order_id: z.string().describe("like #W123"),
      items: z.array(z.object({ id: z.string() })).optional(),
      reason: z.enum(["a", "b"]),
    }),
  ],
  ["{n?: integer /* >0; <=9; default 1 */}", z.object({ n: z.int().positive().max(9).default(1) })],
  ["string /* email */", z.email()],
  ["string[] /* not empty */", z.array(z.string()).min(1)],
  ["(string /* matches ^#W */)[]", z.array(z.string().regex(/^#W/))],
  ["(string|null)[]", z.array(z.string().nullable())],
  ["[string, number]", z.tuple([z.string(), z.number()])],
  ["{[key: string]: number}", z.record(z.string(), z.number())],
  ["object", z.record(z.string(), z.unknown())],
  ["{}", z.object({})],
  ["any", z.unknown()],
  [
    '{k: "a"}|{k: "b", n: number}',
    z.discriminatedUnion("k", [
      z.object({ k: z.literal("a") }),
      z.object({ k: z.literal("b"), n: z.number() }),
    ]),
  ],
  ['{"first name": string, 订单: string}', z.object({ "first name": z.string(), 订单: z.string() })],
  ["string /* two lines * / */", z.string().describe("two\n  lines */")],
  ["Self where Self = {kids: Self[]}", Tree],
  ["{root: T1} where T1 = {kids: T1[]}", z.object({ root: Tree })],
  ["{to: {zip: string}}", z.object({ to: Address })],
  ["{to: Address, from: Address} where Address = {zip: string}", z.object({ to: Address, from: Address })],
  ["{a?: string} & {b: any}", { allOf: [{ properties: { a: { type: "string" } } }, { required: ["b"] }] }],
])("writes %s", (text, schema) => {
  expect(describeSchema(jsonSchemaOf(schema, "input", "here"))).toBe(text);
});

test("no schema is any", () => {
  expect(describeSchema(undefined)).toBe("any");
});

test("definitions that each use the next twice do not double the text", () => {
  const level = (n) => ({
    properties: { a: { $ref: `#/$defs/L${n + 1}` }, b: { $ref: `#/$defs/L${n + 1}` } },
  });
  const $defs = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`L${n}`, level(n)]));
  expect(describeSchema({ $ref: "#/$defs/L0", $defs }).length).toBeLessThan(1_500);
});

test("a reference into the schema that holds it ends", () => {
  const schema = { properties: { node: { properties: { next: { $ref: "#/properties/node" } } } } };
  expect(describeSchema(schema)).toBe("{node?: {next?: {next?: T1}}} where T1 = {next?: T1}");
});
