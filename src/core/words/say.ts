import { PHRASES, type Slots } from "./phrases.js";

/** In the order of each entry in `PHRASES`. */
export const LANGUAGES = ["en", "zh"] as const;
export type Language = (typeof LANGUAGES)[number];

/** A sentence of the engine's: its code, and a parameter for each of its slots. */
export type Phrase = {
  [Code in keyof typeof PHRASES]: { readonly code: Code } & {
    readonly [Slot in Slots<(typeof PHRASES)[Code][0]>]: Words | number;
  };
}[keyof typeof PHRASES];

/** A string is what a person, a model or a tool wrote, and is never translated. A list is several sentences. */
export type Words = string | Phrase | readonly Words[];

/** Models and logs are always told in English. */
export function say(words: Words, language: Language = "en"): string {
  if (typeof words === "string") return words;
  if ("code" in words) {
    const given: Readonly<Record<string, Words | number>> = words;
    return PHRASES[words.code][language === "zh" ? 1 : 0].replace(/\{(\w+)\}/g, (_, slot: string) => {
      const value = given[slot] ?? "";
      return typeof value === "number" ? String(value) : say(value, language);
    });
  }
  const sentences = words.map((one) => say(one, language)).filter(Boolean);
  // Chinese puts no space between sentences.
  const gapAfter = (text: string): string => (language === "zh" && /[。？]$/.test(text) ? "" : " ");
  return sentences.reduce((text, next) => (text ? text + gapAfter(text) + next : next), "");
}

/** "a and b and c", or "a or b or c". */
export function joined(code: "both" | "either", items: readonly Words[]): Words {
  return items.reduce((first, second) => ({ code, first, second }));
}

/** The first of these tags or locales, such as "zh-CN" or "zh_CN.UTF-8", that Convoke speaks. */
export function languageAmong(tags: readonly string[]): Language {
  const names = tags.map((tag) => tag.toLowerCase().split(/[-_.]/)[0]);
  return names.flatMap((name) => LANGUAGES.filter((language) => language === name))[0] ?? "en";
}

/** A failure or an error. Programs and prompts read its English `message`, so its phrase is kept beside that. */
export interface Worded {
  readonly message: string;
  /** What `message` was made from, where the engine wrote it. A run's views leave it out. */
  readonly phrase?: Words;
}

export function worded(words: Words): Worded {
  const message = say(words);
  return [words].flat().every((one) => typeof one === "string") ? { message } : { message, phrase: words };
}

/** A failure or an ask as it is shown: in one language, and without its phrase. */
export function inLanguage<Shown extends Worded>(stored: Shown, language?: Language): Omit<Shown, "phrase"> {
  const { phrase: _, ...shown } = stored;
  return { ...shown, message: say(wordsOf(stored), language) };
}

/** The phrase, unless the message has been rewritten since, as by redaction. */
export function wordsOf({ message, phrase }: Worded): Words {
  return phrase && say(phrase) === message ? phrase : message;
}
