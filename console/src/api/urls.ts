export type Query = Readonly<Record<string, string | number | undefined>>;

/** Leaves out what is empty. */
export function searchOf(query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) =>
    value === undefined || value === "" ? [] : [[name, String(value)]],
  );
  return given.length > 0 ? `?${new URLSearchParams(given)}` : "";
}

/** A path whose interpolated parts are each one segment, whatever they hold. */
export function path(fixed: TemplateStringsArray, ...parts: string[]): string {
  return String.raw(fixed, ...parts.map(encodeURIComponent));
}
