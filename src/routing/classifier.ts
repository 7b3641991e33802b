import { ConvokeError } from "../core/errors.js";
import { preview } from "../core/json.js";
import { crossValidate, examsOf, thresholdFor, trialsOf } from "./calibrate.js";
import { type Sample, trainExaminer } from "./evidence.js";
import { type Guess, rank, weightsFor } from "./ranker.js";
import { inSlices, mapSteps, type Steps } from "./slices.js";
import { type Embed, embedChecked, embedExamples } from "./vectors.js";

export type { Embed };

export interface Example {
  readonly text: string;
  /** Null for a request that fits nobody. */
  readonly label: string | null;
  /** It is here because it was passed on or misrouted, and so is harder than most requests. */
  readonly corrected?: boolean;
}

export interface TrainOptions {
  /** The share of settled requests that should be right. 0.975 by default. */
  readonly precision?: number;
  /** Sets the threshold, in place of cross-validation. A label that no example has means nobody. */
  readonly valid?: readonly Example[];
  /** Examples' vectors are remembered for each function, so pass the same one when training again. */
  readonly embed?: Embed;
  readonly signal?: AbortSignal;
}

export interface Decision extends Guess {
  /** Absent where the classifier abstains. */
  readonly label?: string;
}

export interface Classifier {
  /** The confidence that settles a request. Absent where the examples are too few or too alike for any. */
  readonly threshold?: number;
  /** `among` narrows the choice and the ranking. Rejects only if `embed` does, or gives a bad vector. */
  classify(text: string, among?: Iterable<string>, signal?: AbortSignal): Promise<Decision>;
}

/** Only the start of a longer text is read, so that its cost is bounded. */
const LONGEST_TEXT = 1000;
const NO_VECTOR = new Float32Array();

/** The same examples, in the same order, give the same classifier. It trains in slices of a few ms. */
export async function trainClassifier(
  examples: readonly Example[],
  { precision = 0.975, valid, embed, signal }: TrainOptions = {},
): Promise<Classifier> {
  if (!(precision > 0 && precision <= 1)) {
    throw new ConvokeError("bad-config", `"precision" is ${precision}. Give a fraction, such as 0.975.`);
  }
  const texts = [...examples, ...(valid ?? [])].map(({ text }) => startOf(text)).filter(Boolean);
  const vectors = embed && (await embedExamples(embed, texts, signal));
  const samples = await inSlices(samplesOf(examples, vectors), signal);
  const examine = await inSlices(trainExaminer(samples), signal);
  const heldOut = valid?.length && (await inSlices(samplesOf(asKnown(valid, examples), vectors), signal));
  const exams = await inSlices(heldOut ? examsOf(examine, heldOut) : crossValidate(samples), signal);
  const size = samples[0]?.vector.length;
  const weights = await inSlices(weightsFor(exams, Boolean(size)), signal);
  const trials = await inSlices(trialsOf(exams, weights), signal);
  // With one label there is nothing to tell it from, and its scores mean little.
  const hasRivals = samples.some(({ label }) => label !== samples[0]?.label);
  const threshold = hasRivals ? thresholdFor(trials, precision) : undefined;

  return {
    threshold,
    async classify(whole, among, signal) {
      const text = startOf(whole);
      const [vector = NO_VECTOR] =
        embed && size && text ? await embedChecked(embed, [text], size, signal) : [];
      const allowed = among && new Set(among);
      const guess = rank(examine(text, vector, allowed), weights, allowed);
      const settles = threshold !== undefined && guess.confidence >= threshold;
      return settles ? { label: guess.ranking[0]?.label, ...guess } : guess;
    },
  };
}

/** The requests, with null for each label that none of the examples has. */
export function asKnown(requests: readonly Example[], examples: readonly Example[]): Example[] {
  const known = new Set(examples.map(({ label }) => label));
  return requests.map(({ text, label }) => ({ text, label: known.has(label) ? label : null }));
}

/** Blank examples are left out: they teach nothing, and providers refuse to embed them. */
function* samplesOf(
  examples: readonly Example[],
  vectors?: ReadonlyMap<string, Float32Array>,
): Steps<Sample[]> {
  const samples = yield* mapSteps(examples, ({ text: whole, label, corrected }) => {
    const text = startOf(whole);
    return { text, label, corrected, vector: vectors?.get(text) ?? NO_VECTOR };
  });
  return samples.filter(({ text }) => text !== "");
}

function startOf(text: string): string {
  return preview(text, LONGEST_TEXT).trim();
}
