import { type Candidate, type Evidence, SHORT_LIST } from "./evidence.js";
import { mapSteps, type Steps } from "./slices.js";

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

export type Weights = Evidence & { readonly base: number };

/** `bench/routing-weights.ts` fits these. They are fixed, since most routers have too few examples to fit on. */
const WORDS: Weights = { base: -7.16, score: 7.85, support: 1.48, wording: 0.5, nearness: 0, nobody: -10.73 };
const EMBEDDED: Weights = {
  base: -10.04,
  score: 9.26,
  support: 0.38,
  wording: 0.26,
  nearness: 6.6,
  nobody: -7.71,
};

/** A softmax over the candidates and "none of them", whose log odds are 0. */
export function rank(candidates: readonly Candidate[], weights: Weights, among?: ReadonlySet<string>): Guess {
  const odds = candidates.map(({ evidence }) => Math.exp(logOdds(evidence, weights)));
  // A label outside `among` is still a rival: its requests must not fall to the next best.
  const total = odds.reduce((sum, one) => sum + one, 1);
  const ranking = candidates
    .map(({ label }, at) => ({ label, score: (odds[at] ?? 0) / total }))
    .filter(({ label }) => among?.has(label) !== false)
    .sort((a, b) => b.score - a.score)
    .slice(0, SHORT_LIST);
  return { ranking, confidence: ranking[0]?.score ?? 0 };
}

/**
 * Nearness misleads where the embedding model does not know the language. It is left out if held-out
 * requests are ranked better without it, by two standard errors.
 */
export function* weightsFor(exams: readonly Exam[], embedded: boolean): Steps<Weights> {
  if (!embedded) return WORDS;
  const gains = yield* mapSteps(exams, (exam) => surprise(exam, EMBEDDED) - surprise(exam, WORDS));
  const sum = gains.reduce((total, gain) => total + gain, 0);
  const squares = gains.reduce((total, gain) => total + gain * gain, 0);
  return sum > 2 * Math.sqrt(squares) ? WORDS : EMBEDDED;
}

/** The log loss of the right label among the candidates, or 0 if it is not one. */
function surprise({ candidates, label }: Exam, weights: Weights): number {
  const right = candidates.find((one) => one.label === label);
  if (!right) return 0;
  const total = candidates.reduce((sum, { evidence }) => sum + Math.exp(logOdds(evidence, weights)), 0);
  return Math.log(total) - logOdds(right.evidence, weights);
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
