import { useTranslation } from "react-i18next";

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
  ["second", 1000],
] as const;

/** Numbers and times in one language. Intl's formatters are slow to make, so each is made once. */
export function formatsFor(locale: string) {
  const number = (options?: Intl.NumberFormatOptions) => new Intl.NumberFormat(locale, options).format;
  const inUnit = (unit: string, maximumFractionDigits = 1) =>
    number({ style: "unit", unit, maximumFractionDigits });
  const dollars = { style: "currency", currency: "USD", currencyDisplay: "narrowSymbol" } as const;
  const [cents, fractions] = [number(dollars), number({ ...dollars, maximumSignificantDigits: 2 })];
  const spans = UNITS.map(([unit, size]) => ({ size, format: inUnit(unit) }));
  const milliseconds = inUnit("millisecond", 0);
  const relative = new Intl.RelativeTimeFormat(locale, { numeric: "auto" });
  const dateTime = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "medium" });
  const day = new Intl.DateTimeFormat(locale, { month: "short", day: "numeric", timeZone: "UTC" });
  return {
    count: number(),
    compact: number({ notation: "compact", maximumFractionDigits: 1 }),
    percent: number({ style: "percent", maximumFractionDigits: 1 }),
    bytes: number({ style: "unit", unit: "byte", unitDisplay: "narrow" }),
    usd: (amount: number): string => (amount > 0 && amount < 0.1 ? fractions(amount) : cents(amount)),
    duration(ms: number): string {
      const span = spans.find(({ size }) => ms >= size);
      return span ? span.format(ms / span.size) : milliseconds(ms);
    },
    fromNow(ms: number): string {
      const [unit, size] = UNITS.find((one) => Math.abs(ms) >= one[1]) ?? UNITS[3];
      return relative.format(unit === "second" ? 0 : Math.trunc(ms / size), unit);
    },
    dateTime: (iso: string): string => dateTime.format(new Date(iso)),
    day: (iso: string): string => day.format(new Date(iso)),
  };
}

export type Formats = ReturnType<typeof formatsFor>;

const made = new Map<string, Formats>();

export function useFormats(): Formats {
  const { language } = useTranslation().i18n;
  const formats = made.get(language) ?? formatsFor(language);
  made.set(language, formats);
  return formats;
}
