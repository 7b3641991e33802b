import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseJson } from "../../src/core/outside-json.js";
import { readJson } from "../../src/models/read-json.js";

const anything = (value) => ({ ok: true, value });
const hasA = (value) =>
  value?.a === undefined ? { ok: false, faults: ['"a" is missing.'] } : anything(value);
const refused = (fault) => ({ ok: false, faults: expect.arrayContaining([expect.stringMatching(fault)]) });

describe("JSON after reasoning tags, in a fence, amid prose or with raw newlines is read without another call", () => {
  test.each([
    ['<think>Maybe {"a": 0}, or {"a": </think>\n{"a": 1}', 1],
    ['Maybe {"a": 0}.\n</think>\n\n{"a": 1}', 1],
    ['Well. <thinking>{"a": 0}</thinking> {"a": 1}', 1],
    ['```json\n{"a": "<think>kept</think>"}\n```', "<think>kept</think>"],
    ['Here: {"a": "ends with </think>"}', "ends with </think>"],
    ['```json\n{"a": "```js\\nf({})\\n```"}\n```', "```js\nf({})\n```"],
    ['It\'s {name} in [0, 5), see [1] and {"b": 2}: {"a": 1}. Or {1: 2} :-(', 1],
    ['In the form {"a": <number>}:\n{"a": 1}', 1],
    ['$\\boxed{{"a": 1}}$', 1],
    ['{"a": 1, "b": 2}\nThat is, {"b": 2, "a": 1}', 1],
    ['{"a": "one\n\ttwo"}', "one\n\ttwo"],
    ['{"a": "one\ntwo"}\nOn one line: {"a": "one two"}', "one two"],
    ['{"a": "it\\\'s \\d+ \\u4e2d"}', "it's \\d+ 中"],
    ["{a: 'say \"hi\"', b: None, // why\n c: [True,], /* } */}", 'say "hi"'],
    ['{"a": "Let me think\n\nAnswer:\n{\n  "a": "done"\n}', "done"],
  ])("%j", async (text, a) => {
    expect(await readJson(text, "stop", hasA)).toMatchObject({ ok: true, value: { a } });
  });

  test.each([
    ["42", 42],
    ['<think>hm</think> "yes"', "yes"],
    ['It is:\n```json\n"see [1]"\n```', "see [1]"],
    ['The list: [{"a": 1}, {"a": 2}].', [{ a: 1 }, { a: 2 }]],
    ["null", null],
  ])("a root that is no object: %j", async (text, value) => {
    expect(await readJson(text, "stop", anything)).toEqual({ ok: true, value });
  });

  test("any object survives any of the wrappings", async () => {
    const tricky = fc.constantFrom("</think>", "<think>", "```", '"}', "\\", "//", '\n{"a":', "'");
    const values = fc.record({
      a: fc.oneof(
        fc.jsonValue(),
        fc.array(tricky).map((parts) => parts.join("")),
      ),
    });
    const wrappings = fc.constantFrom(
      ["Sure:\n```json\n", "\n```"],
      ['<think>{"a"</think>', " Done."],
      ["hm</think>", ""],
    );
    const property = fc.asyncProperty(
      values,
      wrappings,
      fc.nat(2),
      async (value, [before, after], indent) => {
        const json = JSON.stringify(value, null, indent);
        expect(await readJson(before + json + after, "stop", hasA)).toEqual(anything(parseJson(json)));
      },
    );
    await fc.assert(property, { seed: 19, numRuns: 1000 });
  });
});

describe("JSON that was cut off is never completed by guessing", () => {
  test("a reply that ended at the token limit is refused even if it parses", async () => {
    expect(await readJson('{"a": 12}', "length", hasA)).toEqual(refused(/token limit/));
    expect(await readJson('{"a": 12}', "filtered", hasA)).toEqual(refused(/content filter/));
  });

  test("no prefix of an object is read, nor any object inside it", async () => {
    const property = fc.asyncProperty(fc.jsonValue(), fc.nat(2), async (inner, indent) => {
      const json = JSON.stringify({ a: [{ a: inner }, { a: 1 }], b: { a: 2 } }, null, indent);
      for (let end = 1; end < json.length; end++) {
        expect(await readJson(`So: ${json.slice(0, end)}`, "stop", anything)).toEqual(refused(/unclosed/));
      }
    });
    await fc.assert(property, { seed: 20, numRuns: 30 });
  });
});

test.each([
  ["two answers", '{"a": 1} or rather {"a": 2}', /conflicting/],
  ["two answers that differ in a space", '{"a": "x y"} {"a": "xy"}', /conflicting/],
  ["an answer and a broken correction", '{"a": 1} No: {"a": 1,200}', /conflicting/],
  ["an answer and an unclosed correction", '{"a": 1} No: {"a": 2', /unclosed/],
  ["a thousands separator", '{"a": 1,200}', /not valid near: .*200/],
  ["a sum", '{"a": 3 + 4}', /not valid/],
  ["a floor division", '{"a": 7 // 2\n}', /not valid/],
  ["two numbers", '{"a": [1 2]}', /not valid/],
  ["a bare word", '{"a": yes}', /not valid/],
  ["a missing value", '{"a": }', /not valid/],
  ["an elided list", '{"a": [1, ...]}', /not valid/],
  ["a number too large to hold", '{"a": 1e999}', /Infinity/],
  ["a path whose \\n may be no newline", '{"a": "C:\\dir\\new"}', /backslash/],
  ["a good object inside one that fails the check", 'Here: {"result": {"a": 1}}', /"a" is missing/],
  ["a good object inside a broken one", '{"x": oops oops, "y": {"a": 1}}', /not valid/],
  ["a good object after a stray quote", '{"x": "say "}" now", "y": {"a": 1}}', /./],
  ["a good object whose parent lost its opening", '"x": 1, "y": {"a": 1}}', /pair up/],
  ["a good object whose parent closed early", '{"a": {"b": 1}}, "c": 2}', /pair up/],
  ["a good object quoted in a string", '{"a": "such as\n{"a": 1}\n", "b": 2}', /./],
  ["JSON only in the reasoning", '<think>{"a": 1}', /no JSON/],
  ["prose alone", "I cannot help.", /no JSON/],
  ["nesting past the limit", `{"a":${"[".repeat(200)}${"]".repeat(200)}}`, /100 levels/],
])("refuses %s", async (_, text, fault) => {
  expect(await readJson(text, "stop", hasA)).toEqual(refused(fault));
});

test("the value is the one that an async check returns", async () => {
  const result = await readJson('Here: {"a": 1}', "stop", async (value) => anything({ ...value, b: 2 }));
  expect(result).toEqual(anything({ a: 1, b: 2 }));
});

// Quadratic work on any of these would outlast the test's timeout many times over.
test.each([
  "{",
  "[",
  '{"a":',
  '{"b":"\n',
  '"',
  "{ ",
  "<think>",
  "</think>",
  "x<think>{}",
  "\\",
  "/*",
  '```\n"',
  " ",
  "[1 ",
])("half a megabyte of %j is refused", async (unit) => {
  const text = unit.repeat(500_000 / unit.length);
  expect((await readJson(text, "stop", hasA)).ok).toBe(false);
  expect((await readJson(`{"b": ${text}`, "stop", hasA)).ok).toBe(false);
});
