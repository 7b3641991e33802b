import { ENGINE_ZH } from "./engine-zh.js";

function patternOf(english: string): RegExp {
  const source = english
    .replaceAll("|", "")
    .replace(/[.?()]/g, "\\$&")
    .replace(/"\{\d\}"|\{\d\}/g, (slot) => (slot.startsWith('"') ? '"([^"]{1,200})"' : "(.{1,200}?)"));
  // Chinese puts no space between sentences.
  return new RegExp(`${source}(?: |$)`, "gm");
}

const SENTENCES = ENGINE_ZH.map(([english, chinese]) => ({ pattern: patternOf(english), chinese }));

/** A message with the engine's own sentences in this language. What tools, models and people wrote stays. */
export function reword(message: string, language: string): string {
  if (!language.startsWith("zh")) return message;
  return SENTENCES.reduce(
    (text, { pattern, chinese }) =>
      text.replace(pattern, (...found: string[]) => chinese.replace(/\{(\d)\}/g, (_, n) => found[n] ?? "")),
    message,
  );
}
