import type { Overview, Tally } from "../api/types.js";

const DAY_MS = 86_400_000;

/** With no runs there is no rate, which is not the same as a rate of zero. */
export function measuresOf(tally: Tally | undefined) {
  const rate = (count: keyof Tally): number | null => (tally?.runs ? tally[count] / tally.runs : null);
  return {
    done: tally?.done ?? 0,
    failed: tally?.failed ?? 0,
    cancelled: tally?.cancelled ?? 0,
    success: rate("done"),
    firstTry: rate("firstTry"),
    replanned: rate("replanned"),
    intervened: rate("intervened"),
    p50: tally?.runs ? tally.p50Ms : null,
    p95: tally?.runs ? tally.p95Ms : null,
  };
}

export type Measure = keyof ReturnType<typeof measuresOf>;
export type Day = ReturnType<typeof measuresOf> & { readonly day: string };

/** One for each UTC day up to today. The server leaves out those on which no run ended. */
export function everyDay({ days }: Overview, count: number, now: number): Day[] {
  const known = new Map(days.map((tally) => [tally.day, tally]));
  return Array.from({ length: count }, (_, index) => {
    const day = new Date(now - (count - 1 - index) * DAY_MS).toISOString().slice(0, 10);
    return { day, ...measuresOf(known.get(day)) };
  });
}
