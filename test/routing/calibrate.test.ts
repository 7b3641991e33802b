import { expect, test } from "vitest";
import { isWorthEmbedding, thresholdFor } from "../../src/routing/classifier/calibrate.js";

const trials = (count, outcome, confidence) => Array(count).fill({ outcome, confidence });

test("97.5% takes 53 right trials to show", () => {
  expect(thresholdFor(trials(52, "right", 0.99), 0.975)).toBeUndefined();
  expect(thresholdFor(trials(53, "right", 0.99), 0.975)).toBe(0.85);
});

test("the threshold stops above the mistakes, and never splits a tie", () => {
  const mixed = [...trials(100, "right", 0.99), ...trials(100, "right", 0.95), ...trials(10, "wrong", 0.95)];
  expect([thresholdFor(mixed, 0.975), thresholdFor(mixed, 0.9)]).toEqual([0.99, 0.85]);
});

test("a few strangers weigh more than as many mistakes", () => {
  const right = [...trials(500, "right", 0.99), ...trials(500, "right", 0.95)];
  expect(thresholdFor([...right, ...trials(5, "wrong", 0.95)], 0.975)).toBe(0.85);
  expect(thresholdFor([...right, ...trials(5, "stranger", 0.95)], 0.975)).toBe(0.99);
});

test("the threshold goes lower once strangers have been seen to score low", () => {
  expect(thresholdFor([...trials(100, "right", 0.8), ...trials(20, "stranger", 0.3)], 0.975)).toBe(0.6);
  expect(thresholdFor(trials(100, "right", 0.8), 0.975)).toBeUndefined();
});

test("corrections never raise the threshold, and set it where other examples are too few", () => {
  const corrected = (some) => some.map((trial) => ({ ...trial, corrected: true }));
  const hard = corrected([...trials(100, "right", 0.99), ...trials(20, "wrong", 0.95)]);
  expect(thresholdFor([...hard, ...trials(60, "right", 0.95)], 0.975)).toBe(0.85);
  expect(thresholdFor([...hard, ...trials(5, "right", 0.95)], 0.975)).toBe(0.99);
});

test.each([100, 400, 2000])(
  "%i trials at exactly the target seem to beat it about one time in ten",
  (size) => {
    let chance = 0.975 ** size;
    let misled = 0;
    for (let errors = 0; errors < size * 0.025; errors++) {
      const some = [...trials(size - errors, "right", 0.99), ...trials(errors, "wrong", 0.99)];
      if (thresholdFor(some, 0.975) !== undefined) misled += chance;
      chance *= ((size - errors) / (errors + 1)) * (0.025 / 0.975);
    }
    expect(misled).toBeGreaterThan(0.05);
    expect(misled).toBeLessThan(0.13);
  },
);

test("a couple of strangers that score low take nothing away", () => {
  expect(thresholdFor([...trials(100, "right", 0.99), ...trials(2, "stranger", 0.1)], 0.975)).toBe(0.85);
});

test.each([
  ["is about as good as words, and adds nothing", 89, 90, true],
  ["is a little worse than words, and adds nothing", 86, 90, false],
  ["is far worse than words, and adds little", 60, 92, false],
  ["is far worse than words, and still adds much", 60, 98, true],
])("whether to keep a model whose nearness %s", (_, near, embedded, kept) => {
  const rightOf100 = (count) => [...trials(count, "right"), ...trials(100 - count, "wrong")];
  const exams = rightOf100(near).map(({ outcome }) => ({
    label: outcome,
    candidates: ["right", "wrong"].map((label, at) => ({ label, evidence: { nearness: -at } })),
  }));
  expect(isWorthEmbedding(exams, rightOf100(embedded), rightOf100(90))).toBe(kept);
});
