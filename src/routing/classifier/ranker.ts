import type { Steps } from "../slices.js";
import { type Candidate, type Evidence, SHORT_LIST } from "./evidence.js";
import { type Choice, fitWeights, softmax } from "./fit.js";

export interface Ranked {
  readonly label: string;
  /** Roughly the chance that it is right. What the scores leave of 1 is the chance that none is. */
  readonly score: number;
}

export interface Guess {
  /** The best first. */
  readonly ranking: readonly Ranked[];
  /** From 0 to 1, for the first of the ranking. It orders guesses well, and is only roughly a probability. */
  readonly confidence: number;
}

/** The candidates for a request that was held out of training, and its right label. */
export interface Exam {
  readonly candidates: readonly Candidate[];
  readonly label: string | null;
  readonly corrected?: boolean;
}

export const TERMS = ["base", "score", "support", "wording", "nearness", "nobody"] as const;

export type Weights = Readonly<Record<(typeof TERMS)[number], number>>;

export interface Ranker {
  /** Judges whether any candidate is right. Fixed, since most routers know of few requests that fit nobody. */
  readonly whether: Weights;
  /** Shares that chance among the candidates. */
  readonly which: Weights;
}

/** `bench/routing-weights.ts` fits both. */
const WORDS: Weights = { base: -7.16, score: 7.85, support: 1.48, wording: 0.5, nearness: 0, nobody: -10.73 };
const EMBEDDED: Weights = {
  base: -16.28,
  score: 15.6,
  support: 0.36,
  wording: 0.3,
  nearness: 6.51,
  nobody: -2.65,
};
/** How far one router's weights are expected to lie from those, as a share of each. */
const LEEWAY = 0.4;

export const BY_WORDS: Ranker = { whether: WORDS, which: WORDS };

/** What an embedding is worth differs by model and by trade, so held-out requests adjust the weights. */
export function* byEmbeddings(exams: readonly Exam[]): Steps<Ranker> {
  const choices: Choice[] = [];
  for (const { candidates, label } of exams) {
    const right = candidates.findIndex((one) => one.label === label);
    if (right >= 0) choices.push({ rows: candidates.map(termsOf), right, weight: 1 });
    yield;
  }
  const priors = TERMS.map((term) => ({ mean: EMBEDDED[term], deviation: LEEWAY * EMBEDDED[term] }));
  const which = { ...EMBEDDED };
  for (const [at, weight] of (yield* fitWeights(choices, priors)).entries())
    which[TERMS[at] ?? "base"] = weight;
  return { whether: EMBEDDED, which };
}

export function rank(
  candidates: readonly Candidate[],
  { whether, which }: Ranker,
  among?: ReadonlySet<string>,
): Guess {
  // A label outside `among` still competes, so that its requests are not given to the next best.
  const [none = 1] = softmax([0, ...candidates.map(({ evidence }) => logOdds(evidence, whether))]);
  const shares = softmax(candidates.map(({ evidence }) => logOdds(evidence, which)));
  const ranking = candidates
    .map(({ label }, at) => ({ label, score: (1 - none) * (shares[at] ?? 0) }))
    .filter(({ label }) => among?.has(label) !== false)
    .sort((a, b) => b.score - a.score)
    .slice(0, SHORT_LIST);
  return { ranking, confidence: ranking[0]?.score ?? 0 };
}

/** In the order of `TERMS`. */
export function termsOf({ evidence }: Candidate): number[] {
  return TERMS.map((term) => (term === "base" ? 1 : evidence[term]));
}

function logOdds({ score, support, wording, nearness, nobody }: Evidence, weights: Weights): number {
  return (
    weights.base +
    weights.score * score +
    weights.support * support +
    weights.wording * wording +
    weights.nearness * nearness +
    weights.nobody * nobody
  );
}
