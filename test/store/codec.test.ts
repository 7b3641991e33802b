import fc from "fast-check";
import { expect, test } from "vitest";
import { Codec } from "../../src/store/codec.js";

function stored(values) {
  const codec = new Codec();
  return values.map((value, index) =>
    codec.encode({ seq: index + 1, at: 0, events: [{ type: "task.done", path: "p", value }] }),
  );
}

test("values come back as they were, whichever earlier ones they hold", () => {
  const leaf = fc.oneof(
    fc.jsonValue().map((value) => JSON.parse(JSON.stringify(value))),
    fc
      .tuple(fc.string(), fc.constantFrom(200, 20_000, 40_000))
      .map(([text, size]) => text.padEnd(size, "退")),
  );
  const parts = fc.array(fc.tuple(fc.constantFrom("a", "0", "__proto__", "shares"), fc.nat()));
  const step = fc.record({ leaf, parts, form: fc.constantFrom("leaf", "list", "record", "same", "copy") });
  const property = fc.property(fc.array(step, { maxLength: 8 }), (steps) => {
    const values = [];
    for (const { leaf, parts, form } of steps) {
      const pool = [...values, leaf];
      const entries = parts.slice(0, 3).map(([key, at]) => [key, pool[at % pool.length]]);
      const [list, record] = [entries.map(([, part]) => part), Object.fromEntries(entries)];
      values.push({ leaf, list, record, same: pool[0], copy: structuredClone(pool[0]) }[form]);
    }
    const reader = new Codec();
    const read = stored(values).flatMap((commit) => reader.decode(commit).events);
    expect(JSON.stringify(read)).toBe(
      JSON.stringify(values.map((value) => ({ type: "task.done", path: "p", value }))),
    );
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});

test("a list or a record of earlier results does not store them again", () => {
  const [text, record] = ["x".repeat(1000), { note: "y".repeat(1000) }];
  const [, , list, joined] = stored([text, record, [text, record], { text, record, more: 1 }]);
  expect(list.events.length + joined.events.length).toBeLessThan(300);
});
