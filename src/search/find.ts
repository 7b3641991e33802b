/**
 * BM25, worked out here and not by the database. SQLite's own ranking counts the words of every tenant, and
 * PostgreSQL's ignores how rare a word is. So the database only says which entries have a term.
 *
 * The cost does not grow with the collection: a sample shows which terms are common, the rare ones choose the
 * candidates, and only the candidates are read and scored.
 */
import { counterOf, queryTermsOf } from "./terms.js";
import type { FindOptions, Found, Index, Indexed, Stored } from "./types.js";

const SAMPLE = 128;
/** A term that more of a collection's entries have is common. */
const MOST_HOLDERS = 600;
const MOST_LOOKED_UP = 64;
const CANDIDATES = 60;
/** BM25's k1 and b. */
const SATURATION = 1.2;
const LENGTH_EFFECT = 0.5;

/** What one collection has of a term. `ids` is empty for one that was not looked up. */
interface Presence {
  readonly term: string;
  readonly holders: number;
  readonly isCommon: boolean;
  readonly ids: readonly number[];
}

interface Survey {
  readonly index: Index;
  readonly size: number;
  /** Of all its entries' words together. */
  readonly length: number;
  readonly terms: readonly Presence[];
}

interface Scored extends Indexed {
  readonly score: number;
}

/** Searches several collections as one. The best comes first, and of equals the latest in its part. */
export async function find(indexes: readonly Index[], query: string, options: FindOptions): Promise<Found[]> {
  const terms = queryTermsOf(query);
  if (terms.length === 0) return [];
  const surveys = await Promise.all(indexes.map((index) => survey(index, terms, options.part)));
  const size = sum(surveys, (one) => one.size);
  const weights = terms.map((_, at) => {
    const holders = Math.min(
      size,
      sum(surveys, (one) => one.terms[at]?.holders ?? 0),
    );
    return Math.log(1 + (size - holders + 0.5) / (holders + 0.5));
  });
  const score = scorer(terms, weights, sum(surveys, (one) => one.length) / size);
  const found = await Promise.all(
    surveys.map(async (one) => {
      const scored = (await one.index.read(await candidatesOf(one, weights, options))).map(score);
      return options.lend ? withNeighbours(one.index, scored, score, options) : scored;
    }),
  );
  return best(found.flat(), options.limit).map(({ entry, score }) => ({ ...entry, score }));
}

async function survey(index: Index, terms: readonly string[], part?: string): Promise<Survey> {
  const { size, words } = await index.sample(SAMPLE);
  const scale = size / Math.max(1, words.length);
  const guesses = terms.map((term) => {
    const seen = words.filter(counterOf(term)).length;
    // In a large collection, one sighting may be chance.
    return { term, holders: seen * scale, isCommon: seen > 1 && seen * scale > MOST_HOLDERS };
  });
  const rare = guesses
    .filter(({ isCommon, holders }) => !isCommon && (holders > 0 || size >= SAMPLE))
    .sort((a, b) => a.holders - b.holders)
    .slice(0, MOST_LOOKED_UP);
  const lists = await index.holders(
    rare.map(({ term }) => [term]),
    MOST_HOLDERS,
    part,
  );
  const presences = guesses.map((guess): Presence => {
    const ids = lists[rare.indexOf(guess)];
    if (!ids) return { ...guess, ids: [] };
    const isCommon = ids.length === MOST_HOLDERS;
    const isExact = !isCommon && part === undefined;
    return { ...guess, ids, isCommon, holders: isExact ? ids.length : Math.max(ids.length, guess.holders) };
  });
  return { index, size, length: scale * sum(words, ({ length }) => length), terms: presences };
}

/** The entries with the most weight in rare terms, and some that have the common terms together. */
async function candidatesOf(
  { index, terms }: Survey,
  weights: readonly number[],
  { limit, part }: FindOptions,
): Promise<number[]> {
  const totals = new Map<number, number>();
  for (const [at, { ids }] of terms.entries())
    for (const id of ids) totals.set(id, (totals.get(id) ?? 0) + (weights[at] ?? 0));
  const ranked = [...totals].sort(([a, first], [b, second]) => second - first || b - a);
  const chosen = ranked.slice(0, CANDIDATES + limit).map(([id]) => id);

  const byRarity = terms.filter(({ holders }) => holders > 0).sort((a, b) => a.holders - b.holders);
  const common = byRarity.filter(({ isCommon }) => isCommon).map(({ term }) => term);
  const rarest = byRarity.find(({ ids, isCommon }) => !isCommon && ids.length > 0)?.term;
  const lengths = new Set([8, 4, 2, 1].map((length) => Math.min(length, common.length)).filter(Boolean));
  const lists = [...lengths].flatMap((length) => {
    const list = common.slice(0, length);
    return [...(length > 1 ? [list] : []), ...(rarest === undefined ? [] : [[rarest, ...list]])];
  });
  const together = new Set([...chosen, ...(await index.holders(lists, limit, part)).flat()]);
  if (together.size >= limit) return [...together];
  const alone = common.slice(0, MOST_LOOKED_UP).map((term) => [term]);
  return [...together, ...(await index.holders(alone, CANDIDATES, part)).flat()];
}

function scorer(terms: readonly string[], weights: readonly number[], usualLength: number) {
  const counters = terms.map(counterOf);
  const whole = sum(weights, (weight) => weight);
  return (indexed: Indexed): Scored => {
    const damping = SATURATION * (1 - LENGTH_EFFECT + (LENGTH_EFFECT * indexed.words.length) / usualLength);
    const total = sum(counters, (countIn, at) => {
      const count = countIn(indexed.words);
      return ((weights[at] ?? 0) * count * (SATURATION + 1)) / (count + damping);
    });
    return { ...indexed, score: total / whole };
  };
}

async function withNeighbours(
  index: Index,
  scored: readonly Scored[],
  score: (indexed: Indexed) => Scored,
  { limit, lend = 0 }: FindOptions,
): Promise<Scored[]> {
  const beside = ({ entry: { part, position } }: Indexed) =>
    position === undefined ? [] : [position - 1, position + 1].map((position) => ({ part, position }));
  const neighbours = await index.readAt(best(scored, 2 * limit).flatMap(beside));
  const all = [...new Map([...neighbours.map(score), ...scored].map((one) => [one.id, one])).values()];
  const placeOf = ({ part, position }: Partial<Stored>): string => `${position} ${part}`;
  const own = new Map(all.map((one) => [placeOf(one.entry), one.score]));
  return all.map((one) => ({
    ...one,
    score: one.score + lend * sum(beside(one), (place) => own.get(placeOf(place)) ?? 0),
  }));
}

function best(scored: readonly Scored[], limit: number): Scored[] {
  const later = (a: Stored, b: Stored): number =>
    (b.position ?? 0) - (a.position ?? 0) || (a.key < b.key ? -1 : 1);
  return scored.toSorted((a, b) => b.score - a.score || later(a.entry, b.entry)).slice(0, limit);
}

function sum<Item>(items: readonly Item[], measure: (item: Item, at: number) => number): number {
  return items.reduce((total, item, at) => total + measure(item, at), 0);
}
