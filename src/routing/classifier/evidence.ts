import { mapSteps, type Steps } from "../slices.js";
import { tokenize } from "../tokens.js";
import { learnVocabulary, type Sparse } from "./features.js";
import { learnNearness } from "./nearness.js";
import { type Point, trainScorer } from "./svm.js";
import { centred, meanOf } from "./vectors.js";
import { learnWording } from "./wording.js";

export interface Sample {
  readonly text: string;
  /** Null for a request that fits nobody. */
  readonly label: string | null;
  /** Empty where there is no embedding model. */
  readonly vector: Float32Array;
  readonly corrected?: boolean;
}

/** What speaks for or against giving a request to one label. */
export interface Evidence {
  /** From the label's support vector machine. */
  readonly score: number;
  /** The score again, by the request's length: the same score says more of a longer text. */
  readonly support: number;
  readonly wording: number;
  readonly nearness: number;
  /** The score of "nobody", which is learned like any label and is never a candidate. */
  readonly nobody: number;
}

export interface Candidate {
  readonly label: string;
  readonly evidence: Evidence;
}

/** The best labels by score, and the best of `among` too. */
export type Examiner = (text: string, vector: Float32Array, among?: ReadonlySet<string>) => Candidate[];

export const SHORT_LIST = 10;
/** More words than this add no support. Few of the requests that the weights were fitted on have more. */
const MOST_WORDS = 20;
/** Embeddings of related labels are alike. Forcing their scores far apart leans on stray words instead. */
const CEILING = { words: 0.1, embedded: 0.4 };
/** Beside an embedding, a constant lets each label find its own level. By words alone, a score needs evidence. */
const CONSTANT = 0.5;

export function* trainExaminer(samples: readonly Sample[]): Steps<Examiner> {
  const labels = [...new Set(samples.map(({ label }) => label))];
  const groups = new Map(labels.map((label, group) => [label, group]));
  const examples = yield* mapSteps(samples, ({ text, label, vector }) => ({
    tokens: tokenize(text),
    vector,
    group: groups.get(label) ?? 0,
  }));
  const { vocabulary, rows } = yield* learnVocabulary(examples.map(({ tokens }) => tokens));
  const mean = yield* meanOf(samples.map(({ vector }) => vector));
  const points = yield* mapSteps(rows.entries(), ([at, row]) => {
    const { group = 0, vector = new Float32Array() } = examples[at] ?? {};
    return { ...pointOf(row, centred(vector, mean)), group };
  });
  const ceiling = mean.length === 0 ? CEILING.words : CEILING.embedded;
  const scorer = yield* trainScorer(points, labels.length, vocabulary.size, ceiling);
  const wording = yield* learnWording(examples);
  const nearness = yield* learnNearness(examples, mean);

  return (text, vector, among) => {
    const tokens = tokenize(text);
    const words = new Set(tokens);
    const dense = centred(vector, mean);
    const scores = scorer(pointOf(vocabulary.read(tokens), dense));
    const nobody = Math.max(0, scores[groups.get(null) ?? -1] ?? 0);
    const length = Math.log(1 + Math.min(words.size, MOST_WORDS));
    const best = new Set([...bestOf(labels, scores), ...(among ? bestOf(labels, scores, among) : [])]);
    return [...best].map((group) => {
      // A rise counts for more in a low score than in a high one.
      const score = Math.sqrt(Math.max(0, scores[group] ?? 0) + 0.05);
      const evidence = {
        score,
        support: score * length,
        wording: wording(words, group),
        nearness: nearness(dense, group),
        nobody,
      };
      return { label: labels[group] ?? "", evidence };
    });
  };
}

/** Words and embedding weigh the same. */
function pointOf({ ids, values }: Sparse, dense: Float32Array): Point {
  if (dense.length === 0) return { ids, values, dense };
  const half = (value: number) => value * Math.SQRT1_2;
  const extended = new Float32Array(dense.length + 1).fill(CONSTANT);
  extended.set(dense);
  return { ids, values: values.map(half), dense: extended.map(half) };
}

function bestOf(
  labels: readonly (string | null)[],
  scores: Float64Array,
  among?: ReadonlySet<string>,
): number[] {
  const best: { group: number; score: number }[] = [];
  labels.forEach((label, group) => {
    const score = scores[group] ?? 0;
    if (label === null || among?.has(label) === false) return;
    if (score <= (best[SHORT_LIST - 1]?.score ?? Number.NEGATIVE_INFINITY)) return;
    best.splice(best.findLastIndex((other) => other.score >= score) + 1, 0, { group, score });
    best.length = Math.min(best.length, SHORT_LIST);
  });
  return best.map(({ group }) => group);
}
