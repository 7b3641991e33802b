import fc from "fast-check";
import { expect, test } from "vitest";
import { FairQueue } from "../../src/models/limits/fair-queue.js";

const step = fc.oneof(
  fc.record({ tenant: fc.constantFrom("a", "b", "c"), returned: fc.boolean() }),
  fc.record({ leave: fc.nat(20) }),
  fc.constant({ serve: true }),
);

test("it agrees with a plain list of tenants, whoever joins, leaves or is served", () => {
  const agrees = (steps) => {
    const queue = new FairQueue();
    let waiting = [];
    let turns = [];
    const next = () => {
      const own = waiting.filter(({ tenant }) => tenant === turns[0]);
      return own.find(({ returned }) => returned) ?? own[0];
    };
    for (const { tenant, returned, leave, serve } of steps) {
      if (tenant) {
        waiting.push({ tenant, returned });
        queue.add(waiting.at(-1), tenant, returned);
        if (!turns.includes(tenant)) turns.push(tenant);
      } else {
        const item = serve ? next() : waiting[leave];
        expect(queue.remove(item, Boolean(serve))).toBe(item !== undefined);
        waiting = waiting.filter((other) => other !== item);
        if (serve && item) turns.push(turns.shift());
        turns = turns.filter((name) => waiting.some((other) => other.tenant === name));
      }
      expect(queue.next()).toBe(next());
    }
  };
  fc.assert(fc.property(fc.array(step, { maxLength: 80, size: "max" }), agrees), { seed: 4 });
});

test("given loads, the least loaded tenant goes first, and ties take turns", () => {
  const queue = new FairQueue();
  for (const item of ["a1", "a2", "b1", "b2", "c1", "c2"]) queue.add(item, item[0]);
  const served = Array.from({ length: 6 }, () => {
    const item = queue.next((tenant) => (tenant === "a" ? 1 : 0));
    queue.remove(item, true);
    return item;
  });
  expect(served).toEqual(["b1", "c1", "b2", "c2", "a1", "a2"]);
});
