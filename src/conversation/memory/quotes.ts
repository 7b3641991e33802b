/**
 * A fact is a quotation of the requester. A model chooses which words to keep and cannot write any, so nothing from
 * a tool's result or a file can become a fact's text.
 */

export const FACT_LENGTH = 300;
export const TOPIC_LENGTH = 40;

/** One spelling for each topic, in letters and digits. It is empty if there are none. */
export function topicOf(given: string): string {
  const words = given
    .normalize("NFKC")
    .toLowerCase()
    .match(/[\p{L}\p{N}\p{M}]+/gu);
  return words?.join(" ") ?? "";
}

/**
 * The whole sentences of `said` that hold the quotation, whatever its case, spaces and punctuation. Part of a sentence
 * could say the opposite of it: "allergic to nuts", from "I am not allergic to nuts".
 */
export function sentencesWith(said: string, quote: string): string | undefined {
  const sought = bare(quote);
  const sentences = said.split(/(?<=[。！？\n])|(?<=[.!?])(?=\s)/);
  const letters = sentences.map(bare);
  const start = sought ? letters.join("").indexOf(sought) : -1;
  if (start < 0) return undefined;
  let end = 0;
  const holding = sentences.filter((_, at) => {
    const from = end;
    end += letters[at]?.length ?? 0;
    return end > start && from < start + sought.length;
  });
  return holding.join("").trim();
}

function bare(text: string): string {
  return topicOf(text).replaceAll(" ", "");
}
