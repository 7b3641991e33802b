import { type Ranker, type Sample, trainRanker } from "./ranker.js";
import { mapSteps, type Steps } from "./slices.js";
import { tokenize } from "./tokens.js";

/** How a ranker did on a request that it was not trained on. */
export interface Trial {
  readonly confidence: number;
  readonly outcome: "right" | "wrong" | "stranger";
  readonly corrected?: boolean;
}

const FOLDS = 5;
/** No further fold is trained once there are this many typical trials. */
const ENOUGH_TRIALS = 2000;
/** People collect few examples of requests that fit nobody, so those stand for this share of traffic. */
const STRANGER_SHARE = 0.15;
/** Keeps one odd example from setting the threshold by itself. */
const HEAVIEST_STRANGER = 10;
const ENOUGH_STRANGERS = 20;
/** The lowest thresholds. Where trials cannot show what strangers score, only this keeps them out. */
const FLOOR = { withStrangers: 0.75, without: 0.9 };

export function trialsOf(ranker: Ranker, samples: readonly Sample[]): Steps<Trial[]> {
  return mapSteps(samples, ({ text, label, vector, corrected }): Trial => {
    const { ranking, confidence } = ranker(text, vector);
    if (label === null) return { confidence, outcome: "stranger" };
    return { confidence, outcome: ranking[0]?.label === label ? "right" : "wrong", corrected };
  });
}

/** Each label is dealt evenly into folds. Copies of a text share a fold, and count as one trial. */
export function* crossValidate(samples: readonly Sample[]): Steps<Trial[]> {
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
  let trials: Trial[] = [];
  for (let held = 0; held < FOLDS && typical(trials).length < ENOUGH_TRIALS; held++) {
    const ranker = yield* trainRanker(placed.filter(({ fold }) => fold !== held).map(({ sample }) => sample));
    const unseen = placed.filter(({ fold, isCopy }) => fold === held && !isCopy).map(({ sample }) => sample);
    trials = trials.concat(yield* trialsOf(ranker, unseen));
  }
  return trials;
}

/**
 * The lowest confidence at which the trials reach `precision` with a standard error to spare. Nothing
 * if there is none: at 97.5%, it takes 40 right trials to show that.
 */
export function thresholdFor(trials: readonly Trial[], precision: number): number | undefined {
  const safe = [typical(trials), trials].flatMap((some) => lowestSafe(some, precision) ?? []);
  return safe.length > 0 ? Math.min(...safe) : undefined;
}

/** Corrections are the hardest requests. Judged on those, it would settle less the more it was taught. */
function typical(trials: readonly Trial[]): Trial[] {
  return trials.filter(({ corrected }) => !corrected);
}

function lowestSafe(trials: readonly Trial[], precision: number): number | undefined {
  const strangers = trials.filter(({ outcome }) => outcome === "stranger").length;
  const expected = ((trials.length - strangers) * STRANGER_SHARE) / (1 - STRANGER_SHARE);
  const strangerWeight = Math.min(HEAVIEST_STRANGER, Math.max(1, expected / (strangers || 1)));
  const floor = strangers >= ENOUGH_STRANGERS ? FLOOR.withStrangers : FLOOR.without;
  const ordered = trials.filter((one) => one.confidence >= floor).sort((a, b) => b.confidence - a.confidence);

  let threshold: number | undefined;
  let settled = 0;
  let errors = 0;
  let variance = 1;
  for (const [at, { confidence, outcome }] of ordered.entries()) {
    const weight = outcome === "stranger" ? strangerWeight : 1;
    settled += weight;
    if (outcome !== "right") {
      errors += weight;
      variance += weight * weight;
    }
    const next = ordered[at + 1];
    if (next?.confidence === confidence) continue;
    if (1 - (errors + Math.sqrt(variance)) / settled >= precision) threshold = next ? confidence : floor;
  }
  return threshold;
}
