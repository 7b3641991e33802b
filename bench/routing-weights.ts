import { parseArgs } from "node:util";
import { readData } from "../checks/data.js";
import { intents } from "../checks/routing-sets.js";
import { createEmbedder } from "../src/models/embeddings.js";
import type { Example } from "../src/routing/classifier.js";
import { trainExaminer } from "../src/routing/evidence.js";
import { shuffle } from "../src/routing/shuffle.js";
import { inSlices } from "../src/routing/slices.js";
import { embedExamples } from "../src/routing/vectors.js";

// Fits the weights in src/routing/ranker.ts by maximum likelihood. It reads no test file.

const TERMS = ["base", "score", "support", "wording", "nearness", "nobody"] as const;
/** Requests that fit nobody are weighted to this share of each task that has any. */
const STRANGER_SHARE = 1 / 6;

const { values } = parseArgs({ options: { embeddings: { type: "string" } } });
const embed = values.embeddings === undefined ? undefined : createEmbedder(values.embeddings);

interface Task {
  readonly train: Example[];
  readonly asked: Example[];
}

/** One request: the terms of each candidate, and which is right, or -1. */
interface Choice {
  readonly rows: number[][];
  readonly right: number;
  readonly weight: number;
}

function fewOf(examples: Example[], each: number): Example[] {
  const counts = new Map<string | null, number>();
  return shuffle([...examples], 7).filter(({ label }) => {
    counts.set(label, (counts.get(label) ?? 0) + 1);
    return (counts.get(label) ?? 0) <= each;
  });
}

/** A fifth of the examples is asked, and one label in ten is never taught, which makes near strangers. */
function withUntaught(examples: Example[]): Task {
  const labels = [...new Set(examples.map(({ label }) => label))].sort();
  const mixed = shuffle([...examples], 3);
  const train = mixed.filter(({ label }, at) => at % 5 > 0 && labels.indexOf(label) % 10 !== 1);
  return { train, asked: mixed.filter((_, at) => at % 5 === 0) };
}

/** Many examples and few, narrow intents and broad agents, with and without examples for nobody. */
function tasks(): Task[] {
  const clinc = (...files: string[]) => intents("clinc150", ...files);
  const domains = Object.entries<string[]>(JSON.parse(readData("intents", "clinc150", "domains.json")));
  const broad = (examples: Example[]) =>
    examples.map(({ text, label }) => ({
      text,
      label: domains.find(([, own]) => own.includes(label ?? ""))?.[0] ?? null,
    }));
  const asked = clinc("valid", "oos_train", "oos_valid");
  const three = domains.slice(0, 3).map(([name]) => name);
  return [
    { train: clinc("train", "oos_train"), asked: clinc("valid", "oos_valid") },
    { train: clinc("train", "oos_valid"), asked: clinc("valid", "oos_train") },
    { train: fewOf(clinc("train"), 10), asked },
    { train: fewOf(broad(clinc("train")), 300), asked: broad(asked) },
    {
      train: fewOf(broad(clinc("train")), 60).filter(({ label }) => three.includes(label ?? "")),
      asked: broad(asked),
    },
    // The embedding model is taken to be English. The weights for it are for text that it can read.
    ...(embed ? ["banking77"] : ["banking77", "massive-zh"]).flatMap((set) => [
      { train: intents(set, "train"), asked: intents(set, "valid") },
      { train: fewOf(intents(set, "train"), 10), asked: intents(set, "valid") },
      withUntaught(intents(set, "train")),
    ]),
  ];
}

/** Every task weighs the same. */
async function choicesOf({ train, asked }: Task): Promise<Choice[]> {
  const texts = [...train, ...asked].map(({ text }) => text.trim());
  const vectors = embed && (await embedExamples(embed, texts));
  const vectorOf = (text: string) => vectors?.get(text.trim()) ?? new Float32Array();
  const examine = await inSlices(trainExaminer(train.map((one) => ({ ...one, vector: vectorOf(one.text) }))));
  const taught = new Set(train.flatMap(({ label }) => label ?? []));
  const own = asked.filter(({ label }) => taught.has(label ?? "")).length;
  return asked.map(({ text, label }) => {
    const candidates = examine(text, vectorOf(text));
    return {
      rows: candidates.map(({ evidence }) => TERMS.map((term) => (term === "base" ? 1 : evidence[term]))),
      right: candidates.findIndex((one) => one.label === label),
      weight: taught.has(label ?? "") ? (1 - STRANGER_SHARE) / own : STRANGER_SHARE / (asked.length - own),
    };
  });
}

const nth = (numbers: readonly number[] | undefined, at: number): number => numbers?.[at] ?? 0;
const sum = (numbers: readonly number[]): number => numbers.reduce((total, one) => total + one, 0);

/** One step of Newton's method. The small ridge leaves a term that never varies at 0. */
function improve(weights: number[], choices: Choice[]): number[] {
  const gradient = TERMS.map(() => 0);
  const hessian = TERMS.map((_, i) => TERMS.map((_, j): number => (i === j ? 1e-9 : 0)));
  for (const { rows, right, weight } of choices) {
    const odds = rows.map((row) => Math.exp(sum(row.map((value, i) => value * nth(weights, i)))));
    const total = 1 + sum(odds);
    const expected = (of: (row: number[]) => number) =>
      rows.reduce((all, row, at) => all + of(row) * nth(odds, at), 0) / total;
    const means = TERMS.map((_, i) => expected((row) => nth(row, i)));
    for (const [i, line] of hessian.entries()) {
      gradient[i] = nth(gradient, i) + weight * (nth(rows[right], i) - nth(means, i));
      for (const j of line.keys()) {
        const covariance = expected((row) => nth(row, i) * nth(row, j)) - nth(means, i) * nth(means, j);
        line[j] = nth(line, j) + weight * covariance;
      }
    }
  }
  const steps = solve(hessian, gradient);
  // Far from the best weights, a whole step overshoots.
  const damping = Math.max(1, ...steps.map(Math.abs));
  return steps.map((step, i) => nth(weights, i) + step / damping);
}

/** Gauss-Jordan elimination. The matrix is positive definite, so it needs no pivoting. */
function solve(matrix: number[][], right: number[]): number[] {
  let rows = matrix.map((row, i) => [...row, nth(right, i)]);
  for (const i of matrix.keys()) {
    const pivot = (rows[i] ?? []).map((value, _, row) => value / nth(row, i));
    rows = rows.map((row, at) =>
      at === i ? pivot : row.map((value, j) => value - nth(row, i) * nth(pivot, j)),
    );
  }
  return rows.map((row) => nth(row, matrix.length));
}

let choices: Choice[] = [];
for (const task of tasks()) choices = choices.concat(await choicesOf(task));
let weights = TERMS.map(() => 0);
for (let round = 0; round < 24; round++) weights = improve(weights, choices);
console.log(Object.fromEntries(TERMS.map((term, i) => [term, Number(nth(weights, i).toFixed(2))])));
