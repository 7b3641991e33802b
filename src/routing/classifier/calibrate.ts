import { mapSteps, type Steps } from "../slices.js";
import { tokenize } from "../tokens.js";
import { type Examiner, type Sample, trainExaminer } from "./evidence.js";
import { type Exam, type Ranker, rank } from "./ranker.js";

/** How the classifier did on a request that it was not trained on. */
export interface Trial {
  readonly confidence: number;
  readonly outcome: "right" | "wrong" | "stranger";
  /** The label that it ranked first. */
  readonly guess?: string;
  readonly corrected?: boolean;
}

const FOLDS = 5;
/** No further fold is trained once there are this many typical trials. */
const ENOUGH_TRIALS = 2000;
/** People collect few out-of-scope examples ("strangers"), so they are weighted to this share of traffic, as in CLINC150. */
const STRANGER_SHARE = 0.18;
/** Keeps one odd example from setting the threshold by itself. */
const HEAVIEST_STRANGER = 10;
/** Each stranger is spread over these shifts of its log odds, or the threshold would leap from one to the next. */
const SPREAD = [-0.6, -0.3, 0, 0.3, 0.6];
const ENOUGH_STRANGERS = 20;
/** The lowest thresholds. Where trials cannot show what strangers score, only this keeps them out. */
const FLOOR = { withStrangers: 0.6, without: 0.85 };
/** The normal quantile for a one-sided bound of 90%. */
const BOUND_Z = 1.2816;

export function examsOf(examine: Examiner, samples: readonly Sample[]): Steps<Exam[]> {
  return mapSteps(samples, ({ text, label, vector, corrected }) => ({
    candidates: examine(text, vector),
    label,
    corrected,
  }));
}

export function trialsOf(exams: readonly Exam[], ranker: Ranker): Steps<Trial[]> {
  return mapSteps(exams, ({ candidates, label, corrected }): Trial => {
    const { ranking, confidence } = rank(candidates, ranker);
    if (label === null) return { confidence, outcome: "stranger" };
    const guess = ranking[0]?.label;
    return { confidence, outcome: guess === label ? "right" : "wrong", guess, corrected };
  });
}

/**
 * Whether an embedding model earns its place beside `byWords`, on the same requests. It does not if its nearest
 * examples are a worse guide than words, as when it does not know the language, and it adds nothing clear.
 */
export function isWorthEmbedding(
  exams: readonly Exam[],
  embedded: readonly Trial[],
  byWords: readonly Trial[],
): boolean {
  const rights = (trials: readonly Trial[]): boolean[] => trials.map(({ outcome }) => outcome === "right");
  const nearest = exams.map(({ candidates, label }) => {
    const own = candidates.find((one) => one.label === label);
    return !!own && candidates.every((one) => one === own || one.evidence.nearness < own.evidence.nearness);
  });
  // When in doubt, drop the model: lacking a good one only settles less, but a bad one accepts out-of-scope requests.
  return leadOf(rights(byWords), nearest) <= 1 || leadOf(rights(embedded), rights(byWords)) > 2;
}

/** By how many standard errors `a` is right more often than `b`, on the same requests (McNemar's test). */
function leadOf(a: readonly boolean[], b: readonly boolean[]): number {
  const differing = a.filter((right, at) => right !== b[at]);
  const wins = differing.filter(Boolean).length;
  return (wins - (differing.length - wins)) / Math.sqrt(differing.length || 1);
}

/** Each label is dealt evenly into folds. Copies of a text share a fold, and count as one trial. */
export function* crossValidate(samples: readonly Sample[]): Steps<Exam[]> {
  const dealt = new Map<string | null, number>();
  const folds = new Map<string, number>();
  const placed = yield* mapSteps(samples, (sample) => {
    const words = tokenize(sample.text).join(" ");
    const earlier = folds.get(words);
    if (earlier !== undefined) return { sample, fold: earlier, isCopy: true };
    const turn = dealt.get(sample.label) ?? dealt.size;
    dealt.set(sample.label, turn + 1);
    folds.set(words, turn % FOLDS);
    return { sample, fold: turn % FOLDS, isCopy: false };
  });
  let exams: Exam[] = [];
  for (let held = 0; held < FOLDS && typical(exams).length < ENOUGH_TRIALS; held++) {
    const examine = yield* trainExaminer(
      placed.filter(({ fold }) => fold !== held).map(({ sample }) => sample),
    );
    const unseen = placed.filter(({ fold, isCopy }) => fold === held && !isCopy).map(({ sample }) => sample);
    exams = exams.concat(yield* examsOf(examine, unseen));
  }
  return exams;
}

/**
 * The lowest confidence at which the trials show `precision`, by a one-sided 90% bound. Nothing
 * if there is none: at 97.5%, it takes 53 right trials to show that. `floor` takes the place of `FLOOR`.
 */
export function thresholdFor(
  trials: readonly Trial[],
  precision: number,
  floor?: number,
): number | undefined {
  const safe = [typical(trials), trials].flatMap((some) => lowestSafe(some, precision, floor) ?? []);
  return safe.length > 0 ? Math.min(...safe) : undefined;
}

/** Leaves out corrections, which are the hardest requests. With them, more teaching would raise the threshold. */
function typical<One extends Trial | Exam>(trials: readonly One[]): One[] {
  return trials.filter(({ corrected }) => !corrected);
}

function lowestSafe(trials: readonly Trial[], precision: number, lowest?: number): number | undefined {
  const strangers = trials.filter(({ outcome }) => outcome === "stranger").length;
  const expected = ((trials.length - strangers) * STRANGER_SHARE) / (1 - STRANGER_SHARE);
  const strangerWeight = Math.min(HEAVIEST_STRANGER, Math.max(1, expected / (strangers || 1)));
  const floor = lowest ?? (strangers >= ENOUGH_STRANGERS ? FLOOR.withStrangers : FLOOR.without);
  const ordered = trials
    .flatMap((trial) => (trial.outcome === "stranger" ? SPREAD.map((by) => shifted(trial, by)) : trial))
    .filter((one) => one.confidence >= floor)
    .sort((a, b) => b.confidence - a.confidence);

  let threshold: number | undefined;
  let settled = 0;
  // Jeffreys' prior is half an error. Where strangers lower the floor, it is half a stranger.
  let errors = strangers >= ENOUGH_STRANGERS ? strangerWeight / 2 : 0.5;
  let variance = 2 * errors * errors;
  for (const [at, { confidence, outcome }] of ordered.entries()) {
    const weight = outcome === "stranger" ? strangerWeight : 1;
    const part = outcome === "stranger" ? weight / SPREAD.length : weight;
    settled += part;
    if (outcome !== "right") {
      errors += part;
      variance += part * weight;
    }
    const next = ordered[at + 1];
    if (next?.confidence === confidence) continue;
    if (1 - mostErrors(errors, variance) / settled >= precision) threshold = next ? confidence : floor;
  }
  return threshold;
}

function shifted({ confidence, outcome }: Trial, by: number): Trial {
  const raised = confidence * Math.exp(by);
  return { confidence: raised / (raised + 1 - confidence), outcome };
}

/** A weighted count's upper bound, as a gamma quantile (Wilson and Hilferty). A normal one understates a few errors. */
function mostErrors(errors: number, variance: number): number {
  const spread = variance / (9 * errors * errors);
  return errors * (1 - spread + BOUND_Z * Math.sqrt(spread)) ** 3;
}
