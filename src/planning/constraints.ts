import { type Findings, quote } from "./read.js";

/**
 * Between sentences. A comma, a single line break and a full stop before a small letter are no boundary:
 * each may stand between a "not" or an "if" and the words that it governs.
 */
const BOUNDARY =
  /(?<=[.!?]["'”’)]?)(?=\s+[^\s\p{Ll}])|(?<=[。！？][”」』]?)(?![。！？”」』])|(?=\n[ \t\r]*\n)/u;
const IGNORED = /[\s\p{Quotation_Mark}`]/gu;
/** The lookbehind keeps the search linear on a long run of punctuation. */
const END_PUNCTUATION = /(?<![.,;:!?。、])[.,;:!?。、]+$/;

interface Source {
  readonly sentences: readonly string[];
  /** The sentences as they are compared, joined. */
  readonly folded: string;
  /** Where each sentence ends in `folded`. */
  readonly ends: readonly number[];
}

/**
 * Members are given constraints as facts, so a lead may only quote them. Each quote is replaced by the
 * whole sentences that hold it, since "refund to the card" is also found in "do not refund to the card".
 */
export function ownWords(
  constraints: readonly string[],
  said: readonly string[],
  { repairs }: Findings,
): string[] {
  const sources = said.map(sourceOf);
  const kept = constraints.flatMap((constraint) => {
    const words = wordsOf(constraint);
    const passages = new Set(words === "" ? [] : sources.flatMap((source) => passagesWith(words, source)));
    if (passages.size === 0) repairs.push(`constraints: dropped ${quote(constraint)}, since nobody said it.`);
    else if ([...passages].some((passage) => wordsOf(passage) !== words)) {
      repairs.push(`constraints: widened ${quote(constraint)} to the whole of what was said.`);
    }
    return [...passages];
  });
  return [...new Set(kept)];
}

function fold(text: string): string {
  return text.normalize("NFKC").toLowerCase().replace(IGNORED, "");
}

function wordsOf(text: string): string {
  return fold(text).replace(END_PUNCTUATION, "");
}

function sourceOf(text: string): Source {
  const sentences = text.split(BOUNDARY);
  const ends: number[] = [];
  let folded = "";
  for (const sentence of sentences) {
    folded += fold(sentence);
    ends.push(folded.length);
  }
  return { sentences, folded, ends };
}

/** Every occurrence is kept, so that "do it" does not hide a later "do not do it". */
function passagesWith(words: string, { sentences, folded, ends }: Source): string[] {
  const passages: string[] = [];
  let next = 0;
  const sentenceAt = (offset: number): number => {
    while ((ends[next] ?? Number.POSITIVE_INFINITY) <= offset) next++;
    return next;
  };
  for (let at = folded.indexOf(words); at >= 0; at = folded.indexOf(words, ends[next])) {
    passages.push(
      sentences
        .slice(sentenceAt(at), sentenceAt(at + words.length - 1) + 1)
        .join("")
        .trim(),
    );
  }
  return passages;
}
