/** Shorter values are settings, and would be found all over an ordinary result. */
const SHORTEST_SECRET = 16;

/** Gives a function that redacts secrets. It recognises the secret headers or variables by their names. */
export function redactorFor(settings: Readonly<Record<string, string>>): (text: string) => string {
  const secrets = Object.entries(settings)
    .filter(([name]) => /key|token|secret|pass|auth/i.test(name))
    // "Bearer abc…" gives its token.
    .map(([, value]) => String(value).split(" ").at(-1) ?? "")
    .filter(({ length }) => length >= SHORTEST_SECRET);
  return (text) => secrets.reduce((clean, secret) => clean.replaceAll(secret, "[redacted]"), text);
}
