import type { Steps } from "../slices.js";

/** One request: the terms of each alternative, and which alternative is right. */
export interface Choice {
  readonly rows: readonly (readonly number[])[];
  readonly right: number;
  /** How many requests it counts for. */
  readonly weight: number;
}

/** What is believed of one term's weight before any choice is seen: a normal distribution. */
export interface Prior {
  readonly mean: number;
  readonly deviation: number;
}

const MOST_STEPS = 40;
const TOLERANCE = 0.001;

/** The most probable weights for a softmax over each choice's rows, by Newton's method. */
export function* fitWeights(choices: readonly Choice[], priors: readonly Prior[]): Steps<number[]> {
  let weights = priors.map(({ mean }) => mean);
  for (let count = 0; count < MOST_STEPS; count++) {
    // Each line is a row of the Hessian, and then that term's gradient.
    const system = priors.map(({ mean, deviation }, i) =>
      [...priors.map((_, j) => Number(i === j)), mean - nth(weights, i)].map((one) => one / deviation ** 2),
    );
    for (const choice of choices) {
      addChoice(system, choice, weights);
      yield;
    }
    const steps = solve(system);
    const longest = Math.max(...steps.map(Math.abs));
    // Far from the best weights, a whole step overshoots.
    weights = weights.map((weight, i) => weight + nth(steps, i) / Math.max(1, longest));
    if (longest < TOLERANCE) break;
  }
  return weights;
}

/** Shares of 1, in proportion to the exponentials. */
export function softmax(logOdds: readonly number[]): number[] {
  const most = Math.max(...logOdds);
  const odds = logOdds.map((one) => Math.exp(one - most));
  const total = odds.reduce((sum, one) => sum + one, 0);
  return odds.map((one) => one / total);
}

function addChoice(system: number[][], { rows, right, weight }: Choice, weights: readonly number[]): void {
  const shares = softmax(rows.map((row) => inner(row, weights)));
  const means = weights.map((_, i) => rows.reduce((sum, row, at) => sum + nth(shares, at) * nth(row, i), 0));
  for (const [at, row] of rows.entries()) {
    const offsets = row.map((value, i) => value - nth(means, i));
    system.forEach((line, i) => {
      const pull = weight * nth(offsets, i);
      for (let j = 0; j < offsets.length; j++)
        line[j] = nth(line, j) + pull * nth(shares, at) * nth(offsets, j);
      if (at === right) line[offsets.length] = nth(line, offsets.length) + pull;
    });
  }
}

/** Gauss-Jordan elimination. The matrix is positive definite, so it needs no pivoting. */
function solve(system: readonly number[][]): number[] {
  let lines = system;
  for (const i of system.keys()) {
    const pivot = (lines[i] ?? []).map((value, _, line) => value / nth(line, i));
    lines = lines.map((line, at) =>
      at === i ? pivot : line.map((value, j) => value - nth(line, i) * nth(pivot, j)),
    );
  }
  return lines.map((line) => nth(line, system.length));
}

function inner(a: readonly number[], b: readonly number[]): number {
  return a.reduce((sum, value, at) => sum + value * nth(b, at), 0);
}

function nth(numbers: readonly number[], at: number): number {
  return numbers[at] ?? 0;
}
