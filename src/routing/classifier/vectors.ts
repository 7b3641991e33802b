import { remembered } from "../../core/collections/maps.js";
import { ConvokeError } from "../../core/errors.js";
import { inSlices, mapSteps, type Steps } from "../slices.js";
import { dot } from "./svm.js";

/** One vector for each text, in order. */
export type Embed = (
  texts: string[],
  signal?: AbortSignal,
) => Promise<readonly (readonly number[] | Float32Array)[]>;

const BATCH = 100;
/** 128 MB for each embedding function. The vectors used longest ago go first. */
const NUMBERS_KEPT = 32 * 1024 * 1024;
const caches = new WeakMap<Embed, Map<string, Float32Array>>();

/** Embeds only new texts, and keeps finished batches on failure. `through` calls the same model another way, as to pay. */
export async function embedExamples(
  embed: Embed,
  texts: readonly string[],
  signal?: AbortSignal,
  through: Embed = embed,
): Promise<Map<string, Float32Array>> {
  const cache = remembered(caches, embed, () => new Map());
  const found = new Map<string, Float32Array>();
  const missing = new Set<string>();
  const keep = (text: string, vector: Float32Array): void => {
    found.set(text, vector);
    cache.delete(text);
    cache.set(text, vector);
  };
  const recall = (text: string): void => {
    const vector = cache.get(text);
    if (vector) keep(text, vector);
    else missing.add(text);
  };
  await inSlices(mapSteps(texts, recall), signal);

  const pending = [...missing];
  const sizeOfVectors = () => cache.values().next().value?.length;
  for (let start = 0; start < pending.length; start += BATCH) {
    const batch = pending.slice(start, start + BATCH);
    const vectors = await embedChecked(through, batch, sizeOfVectors(), signal);
    const keepAll = mapSteps(vectors.entries(), ([at, vector]) => keep(batch[at] ?? "", vector));
    await inSlices(keepAll, signal);
  }
  const most = NUMBERS_KEPT / (sizeOfVectors() ?? 1);
  for (const text of cache.keys()) {
    if (cache.size <= most) break;
    cache.delete(text);
  }
  return found;
}

/** Vectors of length 1, each of `size` numbers if that is given. */
export async function embedChecked(
  embed: Embed,
  texts: string[],
  size?: number,
  signal?: AbortSignal,
): Promise<Float32Array[]> {
  const refuse = (fault: string) => new ConvokeError("bad-config", `The embedding model gave ${fault}.`);
  const given = await embed(texts, signal);
  if (given.length !== texts.length) throw refuse(`${given.length} vectors for ${texts.length} texts`);
  const wanted = size ?? given[0]?.length;
  return given.map((numbers) => {
    const vector = new Float32Array(numbers);
    if (vector.length !== wanted) throw refuse(`a vector of ${vector.length} numbers after one of ${wanted}`);
    if (wanted === 0 || !Number.isFinite(dot(vector, vector))) throw refuse("an empty vector, or NaN in one");
    return unit(vector);
  });
}

export function* meanOf(vectors: readonly Float32Array[]): Steps<Float32Array> {
  const mean = new Float32Array(vectors[0]?.length ?? 0);
  const count = vectors.length;
  for (const vector of vectors) {
    for (let at = 0; at < mean.length; at++) mean[at] = (mean[at] ?? 0) + (vector[at] ?? 0) / count;
    yield;
  }
  return mean;
}

/** Some models put all texts close together. Measured from the examples' mean, all spread alike. */
export function centred(vector: Float32Array, mean: Float32Array): Float32Array {
  return unit(vector.map((value, at) => value - (mean[at] ?? 0)));
}

function unit(vector: Float32Array): Float32Array {
  const length = Math.sqrt(dot(vector, vector)) || 1;
  for (let at = 0; at < vector.length; at++) vector[at] = (vector[at] ?? 0) / length;
  return vector;
}
