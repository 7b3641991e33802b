import { groupBy } from "../core/collections/maps.js";
import type { Overview, Tally } from "../views/types.js";
import type { Tables } from "./formats/schema.js";
import type { Db } from "./sql/prepared.js";
import { rowsOf } from "./sql/rows.js";

/** Durations are counted in buckets, this many to a doubling, so a percentile is within 5%. */
const BUCKETS_PER_DOUBLING = 8;

export function bucketOf(ms: number): number {
  return Math.round(Math.log2(Math.max(ms, 1)) * BUCKETS_PER_DOUBLING);
}

/** How runs have ended, from totals that are kept as they end. A retried run counts for each ending. */
export async function overview(db: Db, tenant: string, since: string): Promise<Overview> {
  const rows = await rowsOf(db, "run_days", { tenant })
    .selectAll()
    .where("day", ">=", since)
    .orderBy("day")
    .execute();
  const days = groupBy(rows, ({ day }) => day);
  return { days: Array.from(days, ([day, ofDay]) => ({ day, ...tally(ofDay) })), total: tally(rows) };
}

function tally(rows: readonly Tables["run_days"][]): Tally {
  const sum = (count: (row: Tables["run_days"]) => number): number =>
    rows.reduce((total, row) => total + count(row), 0);
  const runs = sum((row) => row.runs);
  const ended = (status: string): number => sum((row) => (row.status === status ? row.runs : 0));
  const ordered = rows.toSorted((a, b) => a.bucket - b.bucket);
  const percentile = (share: number): number => {
    let seen = 0;
    const row = ordered.find((one) => {
      seen += one.runs;
      return seen >= runs * share;
    });
    return row ? Math.round(2 ** (row.bucket / BUCKETS_PER_DOUBLING)) : 0;
  };
  return {
    runs,
    done: ended("done"),
    failed: ended("failed"),
    cancelled: ended("cancelled"),
    firstTry: sum((row) => row.first_try),
    replanned: sum((row) => row.replanned),
    intervened: sum((row) => row.intervened),
    p50Ms: percentile(0.5),
    p95Ms: percentile(0.95),
  };
}
