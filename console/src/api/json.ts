import type { Json, JsonObject } from "./types.js";

export function isList(value: Json | undefined): value is readonly Json[] {
  return Array.isArray(value);
}

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !isList(value);
}

export function pretty(value: Json): string {
  return JSON.stringify(value, null, 2);
}

/** The text of a value that is only text: a string, or an object whose one field is a string. */
export function proseOf(value: Json | undefined): string | undefined {
  const [only, ...rest] = isObject(value) ? Object.values(value) : [value];
  return typeof only === "string" && rest.length === 0 ? only : undefined;
}

/** A preview of JSON, which may be cut short, as the values that a person would look for in it. */
export function gist(preview: string): string {
  if (!preview.startsWith("{")) return preview;
  const tokens = preview.matchAll(/"((?:[^"\\]|\\.)*)\\?(?:"(:?)|$)|-?\d[\d.]*/g);
  const values = [...tokens].flatMap(([token, text, colon]) => (colon ? [] : (text ?? token)));
  const line = values.join(" · ").replace(/\\(.)/g, (_, char) => ("nrt".includes(char) ? " " : char));
  return line || preview;
}
