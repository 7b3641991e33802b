import { z } from "zod";

export const Quote = z.object({
  supplier: z.string(),
  currency: z.enum(["USD", "EUR", "CNY"]),
  unitPrice: z.number().positive(),
  freight: z.number().nonnegative(),
  days: z.int().positive(),
});
export type Quote = z.infer<typeof Quote>;

/** Fixed for the example. A real desk would look them up with a tool. */
const DOLLARS_PER: Readonly<Record<Quote["currency"], number>> = { USD: 1, EUR: 1.1, CNY: 0.14 };

/** The figures of a quote that do not stand in the text that it was read from. */
export function unsupported(quote: Quote, source: string): string[] {
  const numerals = source.match(/\d+(?:\.\d+)?/g) ?? [];
  const grouped = source.match(/\d{1,3}(?:,\d{3})+(?:\.\d+)?/g) ?? [];
  const stated = new Set([...numerals, ...grouped].map((numeral) => Number(numeral.replaceAll(",", ""))));
  return (["unitPrice", "freight", "days"] as const)
    .filter((field) => !stated.has(quote[field]))
    .map((field) => `The file does not say ${quote[field]} for ${field}.`);
}

/** Cheapest first, by what the whole order costs delivered. */
export function ranked(quotes: readonly Quote[], quantity: number) {
  const cents = (quote: Quote): number =>
    Math.round((quote.unitPrice * quantity + quote.freight) * DOLLARS_PER[quote.currency] * 100);
  const best = Math.min(...quotes.map(cents));
  return quotes
    .toSorted((a, b) => cents(a) - cents(b))
    .map((quote) => ({
      supplier: quote.supplier,
      days: quote.days,
      totalUsd: cents(quote) / 100,
      overBestUsd: (cents(quote) - best) / 100,
    }));
}
