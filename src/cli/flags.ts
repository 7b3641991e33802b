import { type Language, languageAmong } from "../core/words/say.js";

/** The options that say where a command acts, and how it answers. */
export interface Flags {
  readonly config?: string;
  readonly store?: string;
  readonly tenant?: string;
  readonly json?: boolean;
  readonly language?: Language;
}

/** JSON is read by programs, so it does not change with the locale. */
export function languageOf({ language, json }: Flags): Language {
  return language ?? (json ? "en" : languageAmong([new Intl.Collator().resolvedOptions().locale]));
}

export interface PageFlags extends Flags {
  readonly limit: number;
  readonly after?: string;
}

export interface DeciderFlags extends Flags {
  readonly by?: string;
  readonly input?: string;
}
