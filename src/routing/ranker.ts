import { learnVocabulary, type Sparse } from "./features.js";
import { mapSteps, type Steps } from "./slices.js";
import { type Point, trainScorer } from "./svm.js";
import { centring } from "./vectors.js";

export interface Sample {
  readonly text: string;
  /** Null for a request that fits nobody. */
  readonly label: string | null;
  /** Empty where there is no embedding model. */
  readonly vector: Float32Array;
  readonly corrected?: boolean;
}

export interface Ranked {
  readonly label: string;
  /** From 0, nothing like this label's examples, to 1. Scores do not add up to 1. */
  readonly score: number;
}

export interface Guess {
  /** The best first. */
  readonly ranking: readonly Ranked[];
  /** From 0 to 1, for the first of the ranking. It orders guesses well, and is only roughly a probability. */
  readonly confidence: number;
}

export type Ranker = (text: string, vector: Float32Array, among?: Iterable<string>) => Guess;

const SHORT_LIST = 10;
/** How much of the closest rival's score is held against the best. */
const RIVALRY = 0.6;
/** Spreads a lead over 0 to 1: one of 0.4 gives a confidence of 0.9. */
const LEAD_SCALE = 0.264;

/** "Nobody" is learned like any label. It is never ranked, and only ever a rival. */
export function* trainRanker(samples: readonly Sample[]): Steps<Ranker> {
  const labels = [...new Set(samples.map(({ label }) => label))];
  const groups = new Map(labels.map((label, group) => [label, group]));
  const { vocabulary, rows } = yield* learnVocabulary(samples.map(({ text }) => text));
  const centre = yield* centring(samples.map(({ vector }) => vector));
  const points = yield* mapSteps(rows.entries(), ([at, row]) => {
    const { label = null, vector = new Float32Array() } = samples[at] ?? {};
    return { ...pointOf(row, centre(vector)), group: groups.get(label) ?? 0 };
  });
  const scorer = yield* trainScorer(points, labels.length, vocabulary.size);

  return (text, vector, among) => {
    const features = vocabulary.read(text);
    const scores = scorer(pointOf(features, centre(vector)));
    const ranking = bestOf(labels, scores, among && new Set(among));
    const [best] = ranking;
    // With one label there is nothing to tell it from, and its scores mean little.
    if (!best || labels.length < 2) return { ranking: ranking.map(clamped), confidence: 0 };
    // A label outside `among` is still a rival: its requests must not fall to the next best.
    const rival = scores.reduce(
      (top, score, at) => (labels[at] === best.label ? top : Math.max(top, score)),
      0,
    );
    const lead = rival >= best.score ? 0 : (best.score - RIVALRY * rival) * Math.sqrt(features.known);
    return { ranking: ranking.map(clamped), confidence: 1 - Math.exp(-((lead / LEAD_SCALE) ** 2)) };
  };
}

/** Words and embedding weigh the same, and together have length 1. */
function pointOf({ ids, values }: Sparse, dense: Float32Array): Point {
  if (dense.length === 0) return { ids, values, dense };
  const half = (value: number) => value * Math.SQRT1_2;
  return { ids, values: values.map(half), dense: dense.map(half) };
}

function bestOf(
  labels: readonly (string | null)[],
  scores: Float64Array,
  among?: ReadonlySet<string>,
): Ranked[] {
  const best: Ranked[] = [];
  labels.forEach((label, group) => {
    const score = scores[group] ?? 0;
    if (label === null || among?.has(label) === false) return;
    if (score <= (best[SHORT_LIST - 1]?.score ?? Number.NEGATIVE_INFINITY)) return;
    best.splice(best.findLastIndex((other) => other.score >= score) + 1, 0, { label, score });
    best.length = Math.min(best.length, SHORT_LIST);
  });
  return best;
}

function clamped({ label, score }: Ranked): Ranked {
  return { label, score: Math.min(1, Math.max(0, score)) };
}
