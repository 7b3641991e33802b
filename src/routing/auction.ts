import { chanceOf, type MemberRecord } from "../core/policy/records.js";
import type { Words } from "../core/words/say.js";

export interface Bid {
  /** From 0 to 1. */
  readonly confidence: number;
  /** In any unit that the bidders share. */
  readonly cost?: number;
  /** From 0, idle, to 1, full. */
  readonly load?: number;
}

export interface Bidder extends Bid {
  readonly name: string;
  readonly record: MemberRecord;
}

export interface Award {
  readonly winner?: string;
  /** Each bidder's chance of success. */
  readonly scores: Readonly<Record<string, number>>;
  readonly reason: Words;
}

/** Bidders whose chances are this close count as equally likely to succeed. */
const CLOSE = 0.9;

/** The best chance of success for the cost wins, among those whose chance reaches the threshold. */
export function award(bidders: readonly Bidder[], threshold: number): Award {
  const rated = bidders.map((bidder) => ({ ...bidder, chance: chanceAmong(bidder, bidders) }));
  const scores = Object.fromEntries(
    rated.map(({ name, chance }) => [name, Math.round(chance * 1000) / 1000]),
  );
  const best = Math.max(...rated.map(({ chance }) => chance));
  const dearest = Math.max(...bidders.map(({ cost = 0 }) => cost)) || 1;
  // A bid that names no cost is taken for the dearest, and one that costs nothing is not infinitely good.
  const value = ({ chance, cost = dearest, load = 0 }: (typeof rated)[number]): number =>
    (chance >= best * CLOSE ? best : chance) / ((cost + dearest / 100) * (1 + load));
  // Between equals, the one that has had less work gets it, which keeps both records fresh.
  const [winner] = rated
    .filter(({ chance }) => chance >= threshold)
    .sort((a, b) => value(b) - value(a) || weightOf(a) - weightOf(b) || b.chance - a.chance);
  if (!winner)
    return {
      scores,
      reason: bidders.length > 0 ? { code: "low-bids", threshold } : { code: "no-bids" },
    };
  const { name, confidence, cost, record } = winner;
  const bid = { name, confidence, good: record.good.toFixed(1), bad: record.bad.toFixed(1) };
  const reason: Words = cost === undefined ? { code: "bid", ...bid } : { code: "priced-bid", ...bid, cost };
  return { winner: name, scores, reason };
}

function weightOf({ record }: Bidder): number {
  return record.good + record.bad;
}

/** With no record, a bidder is rated like any rival that bid no higher, so it is tried again once its failures fade. */
function chanceAmong(bidder: Bidder, all: readonly Bidder[]): number {
  const rivals = all.filter((one) => one !== bidder && one.confidence <= bidder.confidence);
  const expected = Math.max(
    bidder.confidence,
    ...rivals.map(({ record, confidence }) => chanceOf(record, confidence)),
  );
  return chanceOf(bidder.record, expected);
}
