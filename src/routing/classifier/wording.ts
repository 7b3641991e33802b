import type { Steps } from "../slices.js";

/** Above 0 where the words are more usual in this group's examples than in all examples. */
export type Wording = (words: ReadonlySet<string>, group: number) => number;

interface Tally {
  readonly counts: Map<string, number>;
  total: number;
}

/**
 * The log likelihood ratio of a group's unigram model to that of all groups. A support vector machine is
 * content with one telling word. This also counts the words that a group's requests never have.
 */
export function* learnWording(
  examples: readonly { readonly tokens: readonly string[]; readonly group: number }[],
): Steps<Wording> {
  const all: Tally = { counts: new Map(), total: 0 };
  const tallies: Tally[] = [];
  for (const { tokens, group } of examples) {
    tallies[group] ??= { counts: new Map(), total: 0 };
    for (const word of new Set(tokens)) {
      count(all, word);
      count(tallies[group], word);
    }
    yield;
  }
  return (words, group) => {
    const own = tallies[group];
    if (!own?.total || words.size === 0) return 0;
    // Witten-Bell smoothing: the more varied a group's words, the less a new one counts against it.
    const novelty = own.counts.size / (own.counts.size + own.total);
    let sum = 0;
    for (const word of words) {
      const times = own.counts.get(word);
      const lift = times ? times / own.total / (((all.counts.get(word) ?? 0) + 0.5) / all.total) : 0;
      sum += Math.log(novelty + (1 - novelty) * lift);
    }
    // Words are not independent, so their evidence grows more slowly than their number.
    return sum / Math.sqrt(words.size);
  };
}

function count(tally: Tally, word: string): void {
  tally.counts.set(word, (tally.counts.get(word) ?? 0) + 1);
  tally.total++;
}
