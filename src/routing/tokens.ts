/** Scripts that put no space between words. Each of their characters is a token. */
export const UNSPACED =
  "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}";
const TOKEN = new RegExp(`[${UNSPACED}]|[[\\p{L}\\p{N}\\p{M}]--[${UNSPACED}]]+|[\\p{Sc}\\p{So}]`, "gv");
const STARTS_UNSPACED = new RegExp(`^[${UNSPACED}]`, "v");

/** Lower-case words, symbols and single Chinese characters, in plain width. `a_b` and `aB` are two words each. */
export function tokenize(text: string): string[] {
  const plain = text
    .normalize("NFKC")
    .replace(/['’\p{Cf}\p{Variation_Selector}]/gu, "")
    .replace(/(?<=\p{Ll}{2})(?=\p{Lu}\p{Ll})/gu, " ");
  return plain.toLowerCase().match(TOKEN) ?? [];
}

export function isUnspaced(token: string): boolean {
  return STARTS_UNSPACED.test(token);
}
