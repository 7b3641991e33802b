import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { gist } from "../../console/src/api/json.js";
import { fieldOf, readForm, schemaLike, textInputOf } from "../../console/src/form/fields.js";
import { href, parseRoute } from "../../console/src/shell/route.js";
import { preview } from "../../src/core/json.js";

const schemaOf = (shape) => z.toJSONSchema(z.object(shape), { io: "input" });
const typed = (texts) =>
  Object.fromEntries(Object.entries(texts).map(([keys, text]) => [JSON.stringify(keys.split(".")), text]));

describe("a form made from a schema", () => {
  it("gives each field its type, and leaves out what is optional and empty", () => {
    const Input = {
      id: z.string(),
      count: z.number(),
      urgent: z.boolean(),
      size: z.enum(["s", "m"]),
      items: z.array(z.string()),
      tags: z.array(z.string()),
      extra: z.union([z.string(), z.array(z.number())]),
      note: z.string().optional(),
      address: z.object({ city: z.string() }).optional(),
    };
    const draft = typed({
      id: "007",
      count: "0",
      urgent: "false",
      size: '"m"',
      items: "a\n\n b ",
      extra: "[1]",
      note: " ",
    });
    expect(readForm(fieldOf(schemaOf(Input)), draft)).toEqual({
      id: "007",
      count: 0,
      urgent: false,
      size: "m",
      items: ["a", "b"],
      tags: [],
      extra: [1],
    });
  });

  it("demands neither a field with a default nor the fields of an optional object", () => {
    const { fields } = fieldOf(
      schemaOf({ a: z.string(), b: z.string().default("x"), c: z.object({ d: z.string() }).optional() }),
    );
    expect([fields[0].required, fields[1].required, fields[2].fields[0].required]).toEqual([
      true,
      false,
      false,
    ]);
  });

  it("changes nothing that was not edited", () => {
    const edited = fc.property(fc.jsonValue(), (other) => {
      const value = { cents: 1, other };
      expect(readForm(fieldOf(schemaLike(value)), typed({ cents: "2" }), value)).toEqual({ cents: 2, other });
    });
    fc.assert(edited, { seed: 5 });
  });

  it("is a text box where the input is only text", () => {
    expect(textInputOf(undefined)("Hi")).toBe("Hi");
    expect(textInputOf(schemaOf({ ticket: z.string() }))("Hi")).toEqual({ ticket: "Hi" });
    expect(textInputOf(schemaOf({ ticket: z.string(), order: z.string() }))).toBeUndefined();
  });
});

it("lists a request by its values, also when its preview was cut short", () => {
  const request = { order_id: "#W1", item_ids: [201], reason: 'It says "no":\n茶杯有裂纹' };
  expect(gist(preview(request))).toBe('#W1 · 201 · It says "no": 茶杯有裂纹');
  expect(gist(preview(request, 52))).toBe("#W1 · 201 · It say…");
  expect(gist("Plain text")).toBe("Plain text");
});

it("carries any id and parameter through a route", () => {
  const text = fc.string({ unit: "grapheme", minLength: 1 });
  const awkward = fc.oneof(text, fc.string({ minLength: 1 }));
  const survives = fc.property(awkward, awkward, (id, task) => {
    expect(parseRoute(href("runs", id, { task }))).toEqual({ view: "runs", id, params: { task } });
  });
  fc.assert(survives, { seed: 5 });
  expect(parseRoute("#/runs/100%").id).toBe("100%");
});
