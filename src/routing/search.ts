import { remembered } from "../core/collections/maps.js";
import { isUnspaced, tokenize } from "./tokens.js";

export interface Document<Id> {
  readonly id: Id;
  readonly text: string;
}

export interface Match<Id> {
  readonly id: Id;
  /** The cosine of the two texts' TF-IDF vectors: above 0, and 1 for the same words. */
  readonly score: number;
}

export interface SearchIndex<Id> {
  /** The best first, equals in the order given. A document that shares nothing with the query is left out. */
  search(query: string, limit: number): Match<Id>[];
}

/** Only the start of a longer query is read, so that its cost is bounded. */
const LONGEST_QUERY = 10_000;
/** Words that agree this far count as half a match, which stands in for a stemmer in any language. */
const STEM = 4;

export function searchIndex<Id>(documents: readonly Document<Id>[]): SearchIndex<Id> {
  const counted = documents.map(({ id, text }, order) => ({ id, order, terms: countTerms(text) }));
  const holders = new Map<string, number>();
  for (const { terms } of counted) {
    for (const term of terms.keys()) holders.set(term, (holders.get(term) ?? 0) + 1);
  }

  // A query's unknown terms count towards its length, so one word in common is not a close match.
  function weigh(terms: ReadonlyMap<string, number>): [term: string, weight: number][] {
    const rarity = (term: string) => Math.log((documents.length + 1) / ((holders.get(term) ?? 1) - 0.5));
    const raw = [...terms].map(([term, n]) => ({ term, weight: (1 + Math.log(n)) * rarity(term) }));
    const length = Math.sqrt(raw.reduce((sum, { weight }) => sum + weight * weight, 0));
    return raw.map(({ term, weight }) => [term, weight / length]);
  }

  type Entry = { readonly id: Id; readonly order: number };
  const postings = new Map<string, { entry: Entry; weight: number }[]>();
  for (const { terms, ...entry } of counted) {
    for (const [term, weight] of weigh(terms)) remembered(postings, term, () => []).push({ entry, weight });
  }

  return {
    search(query, limit) {
      const scores = new Map<Entry, number>();
      for (const [term, asked] of weigh(countTerms(query.slice(0, LONGEST_QUERY)))) {
        for (const { entry, weight } of postings.get(term) ?? []) {
          scores.set(entry, (scores.get(entry) ?? 0) + asked * weight);
        }
      }
      return [...scores]
        .sort(([a, first], [b, second]) => second - first || a.order - b.order)
        .slice(0, Math.max(0, limit))
        .map(([{ id }, score]) => ({ id, score: Math.min(1, score) }));
    },
  };
}

function countTerms(text: string): Map<string, number> {
  const counts = new Map<string, number>();
  const add = (term: string) => counts.set(term, (counts.get(term) ?? 0) + 1);
  let previous = "";
  for (const token of tokenize(text)) {
    add(token);
    if (token.length >= STEM) add(`${token.slice(0, STEM)}*`);
    const unspaced = isUnspaced(token);
    // Most Chinese words have two characters.
    if (unspaced && previous) add(previous + token);
    previous = unspaced ? token : "";
  }
  return counts;
}
