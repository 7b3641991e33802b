import { expect, test } from "vitest";
import { fitWeights, softmax } from "../../src/routing/classifier/fit.js";
import { inSlices } from "../../src/routing/slices.js";

const WIDE = { mean: 0, deviation: 1000 };
const choice = (row, right, weight) => ({ rows: [row.map(() => 0), row], right, weight });

test("with a wide prior, the weights give each choice the odds that were seen", async () => {
  const choices = [choice([1, 0], 1, 3), choice([1, 0], 0, 1), choice([1, 1], 1, 1), choice([1, 1], 0, 9)];
  expect(await inSlices(fitWeights(choices, [WIDE, WIDE]))).toEqual(
    [Math.log(3), Math.log(1 / 27)].map((weight) => expect.closeTo(weight, 4)),
  );
});

test("the prior holds a weight that the choices would send to infinity, and one that they do not touch", async () => {
  const priors = [0, -7].map((mean) => ({ mean, deviation: 2 }));
  const [pulled, untouched] = await inSlices(fitWeights([choice([1, 0], 1, 50)], priors));
  // At the optimum, the choices' pull equals the prior's.
  expect(50 / (1 + Math.exp(pulled))).toBeCloseTo(pulled / 4, 4);
  expect(untouched).toBe(-7);
});

test("a softmax of large numbers does not overflow", () => {
  expect(softmax([1000, 1000, -1000])).toEqual([0.5, 0.5, 0]);
});
