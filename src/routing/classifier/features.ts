import { mapSteps, type Steps } from "../slices.js";
import { isUnspaced } from "../tokens.js";

export interface Sparse {
  readonly ids: Int32Array;
  readonly values: Float32Array;
}

export interface Vocabulary {
  readonly size: number;
  read(tokens: readonly string[]): Sparse;
}

const WEIGHT = { word: 1, phrase: 0.7, pair: 0.35, piece: 1.1 };
/** How many tokens apart the two of a pair may be. */
const PAIR_REACH = 4;
const LONGEST_PIECE = 5;
/** Below 1, since "how" and "not" are common and still tell intents apart. */
const RARITY_POWER = 0.6;

/** Turns tokenized texts into TF-IDF vectors of length 1, and keeps what is needed to read others the same way. */
export function* learnVocabulary(
  texts: readonly (readonly string[])[],
): Steps<{ vocabulary: Vocabulary; rows: Sparse[] }> {
  const idOf = new Map<string, number>();
  const holders: number[] = [];
  const enter = (feature: string): number => {
    const id = idOf.get(feature) ?? holders.length;
    if (id === holders.length) idOf.set(feature, id);
    holders[id] = (holders[id] ?? 0) + 1;
    return id;
  };
  const counted = yield* mapSteps(texts, (tokens) => sparseOf(featuresOf(tokens), enter));

  const total = texts.length;
  const byCount = Float32Array.from(
    { length: total + 1 },
    (_, count) => (1 + Math.log((total + 1) / (count + 1))) ** RARITY_POWER,
  );
  // An unknown feature (id -1) counts towards the length, so a text that is mostly new scores low.
  function weigh({ ids, values }: Sparse): Sparse {
    let all = 0;
    for (let at = 0; at < ids.length; at++) {
      const id = ids[at] ?? -1;
      const value = (values[at] ?? 0) * (byCount[id < 0 ? 0 : (holders[id] ?? 0)] ?? 0);
      values[at] = value;
      all += value * value;
    }
    const length = Math.sqrt(all);
    for (let at = 0; at < values.length; at++) values[at] = (values[at] ?? 0) / length;
    return { ids, values };
  }

  const read = (tokens: readonly string[]) =>
    weigh(sparseOf(featuresOf(tokens), (feature) => idOf.get(feature) ?? -1));
  return { vocabulary: { size: idOf.size, read }, rows: yield* mapSteps(counted, weigh) };
}

function sparseOf(features: ReadonlyMap<string, number>, idOf: (feature: string) => number): Sparse {
  const ids = new Int32Array(features.size);
  const values = new Float32Array(features.size);
  let at = 0;
  features.forEach((weight, feature) => {
    ids[at] = idOf(feature);
    values[at++] = weight;
  });
  return { ids, values };
}

/** Words, two words in a row, two words near each other in any order, and pieces of words. */
function featuresOf(tokens: readonly string[]): Map<string, number> {
  const features = new Map<string, number>();
  tokens.forEach((token, at) => {
    features.set(`=${token}`, WEIGHT.word);
    features.set(`${tokens[at - 1] ?? ""}>${token}`, WEIGHT.phrase);
    if (at === tokens.length - 1) features.set(`${token}>`, WEIGHT.phrase);
    for (const near of tokens.slice(Math.max(0, at - PAIR_REACH), at)) {
      features.set(near < token ? `${near}&${token}` : `${token}&${near}`, WEIGHT.pair);
    }
    if (!isUnspaced(token)) addPieces(token, features);
  });
  return features;
}

/** Pieces carry a match across endings and typing slips. A long word has more, so each counts for less. */
function addPieces(word: string, features: Map<string, number>): void {
  const padded = ` ${word} `;
  const weight = WEIGHT.piece / Math.sqrt(word.length);
  for (let size = 2; size <= LONGEST_PIECE; size++) {
    for (let start = 0; start + size <= padded.length; start++) {
      const piece = padded.slice(start, start + size);
      features.set(piece, Math.max(weight, features.get(piece) ?? 0));
    }
  }
}
