import { LONGEST_TEXT } from "../../core/classified.js";
import { ConvokeError } from "../../core/errors.js";
import { preview } from "../../core/json.js";
import { inSlices, mapSteps, type Steps } from "../slices.js";
import { crossValidate, examsOf, isWorthEmbedding, type Trial, thresholdFor, trialsOf } from "./calibrate.js";
import { type Examiner, type Sample, trainExaminer } from "./evidence.js";
import { BY_WORDS, byEmbeddings, type Exam, type Guess, type Ranker, rank } from "./ranker.js";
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
  /** A way of its own to call that model for the examples, such as one that counts the cost. */
  readonly through?: Embed;
  readonly signal?: AbortSignal;
}

/** For a caller that has somewhere to pass a request on to, as a team has its lead. */
export interface Fallback {
  /** The label of requests that are passed on. Guessing it is never a mistake, so it does not count in `precision`. */
  readonly label: string;
  /** The lowest threshold, in place of a router's. */
  readonly floor?: number;
}

export interface ClassifyOptions {
  /** Narrows the choice and the ranking. */
  readonly among?: Iterable<string>;
  /** A way of its own to call the model that training used, such as one that counts the cost. */
  readonly embed?: Embed;
  readonly signal?: AbortSignal;
}

export interface Decision extends Guess {
  /** Absent where the classifier abstains. */
  readonly label?: string;
}

export interface Classifier {
  /** The precision that its threshold aims for. */
  readonly precision: number;
  /** The confidence that settles a request. Absent where the examples are too few or too alike for any. */
  readonly threshold?: number;
  /** Rejects only if `embed` does, or gives a bad vector. */
  classify(text: string, options?: ClassifyOptions): Promise<Decision>;
}

interface Learned {
  readonly examine: Examiner;
  readonly ranker: Ranker;
  readonly exams: readonly Exam[];
  readonly trials: readonly Trial[];
  /** How many numbers are in an embedding, or 0 where none is used. */
  readonly size: number;
}

type Vectors = ReadonlyMap<string, Float32Array>;

const NO_VECTOR = new Float32Array();

/** The same examples, in the same order, give the same classifier. It trains in slices of a few ms. */
export async function trainClassifier(
  examples: readonly Example[],
  { precision = 0.975, valid, embed, through, signal }: TrainOptions = {},
  fallback?: Fallback,
): Promise<Classifier> {
  if (!(precision > 0 && precision <= 1)) {
    throw new ConvokeError("bad-config", `"precision" is ${precision}. Give a fraction, such as 0.975.`);
  }
  const texts = [...examples, ...(valid ?? [])].map(({ text }) => startOf(text)).filter(Boolean);
  const vectors = embed && (await embedExamples(embed, texts, signal, through));
  const held = valid?.length ? asKnown(valid, examples) : undefined;
  const { examine, ranker, trials, size } = await inSlices(learnBest(examples, held, vectors), signal);
  // With one label there is nothing to tell it from, and its scores mean too little for a router.
  const hasRivals =
    fallback !== undefined ||
    new Set(examples.filter(({ text }) => startOf(text)).map(({ label }) => label)).size > 1;
  const counted = fallback ? trials.filter(({ guess }) => guess !== fallback.label) : trials;
  const threshold = hasRivals ? thresholdFor(counted, precision, fallback?.floor) : undefined;

  return {
    precision,
    threshold,
    async classify(whole, { among, embed: embedOne = embed, signal } = {}) {
      const text = startOf(whole);
      const [vector = NO_VECTOR] =
        embedOne && size && text ? await embedChecked(embedOne, [text], size, signal) : [];
      const allowed = among && new Set(among);
      const guess = rank(examine(text, vector, allowed), ranker, allowed);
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

/** A model that cannot read the requests is left out: it would let strangers in, and cost a call for each. */
function* learnBest(
  examples: readonly Example[],
  valid?: readonly Example[],
  vectors?: Vectors,
): Steps<Learned> {
  const learned = yield* learn(examples, valid, vectors);
  if (learned.size === 0) return learned;
  const byWords = yield* learn(examples, valid);
  return isWorthEmbedding(learned.exams, learned.trials, byWords.trials) ? learned : byWords;
}

function* learn(examples: readonly Example[], valid?: readonly Example[], vectors?: Vectors): Steps<Learned> {
  const samples = yield* samplesOf(examples, vectors);
  const examine = yield* trainExaminer(samples);
  const exams = yield* valid ? examsOf(examine, yield* samplesOf(valid, vectors)) : crossValidate(samples);
  const size = samples[0]?.vector.length ?? 0;
  const ranker = size > 0 ? yield* byEmbeddings(exams) : BY_WORDS;
  return { examine, ranker, size, exams, trials: yield* trialsOf(exams, ranker) };
}

/** Blank examples are left out: they teach nothing, and providers refuse to embed them. */
function* samplesOf(examples: readonly Example[], vectors?: Vectors): Steps<Sample[]> {
  const samples = yield* mapSteps(examples, ({ text: whole, label, corrected }) => {
    const text = startOf(whole);
    return { text, label, corrected, vector: vectors?.get(text) ?? NO_VECTOR };
  });
  return samples.filter(({ text }) => text !== "");
}

function startOf(text: string): string {
  return preview(text, LONGEST_TEXT).trim();
}
