/** Shorter values are settings, and would be found all over an ordinary result. */
const SHORTEST_SECRET = 16;

/** The secrets among some headers or variables, told by their names. "Bearer abc…" gives its token. */
export function secretsIn(settings: Readonly<Record<string, string>>): string[] {
  const named = Object.entries(settings).filter(([name]) => /key|token|secret|pass|auth/i.test(name));
  return named
    .map(([, value]) => String(value).split(" ").at(-1) ?? "")
    .filter(({ length }) => length >= SHORTEST_SECRET);
}
