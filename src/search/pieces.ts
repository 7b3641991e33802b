/** Where text may be cut, from the best place to the worst: a paragraph, a sentence, a line, a clause, a word. */
const BREAKS = [/\n\n+/g, /[。！？]+[”」』）]*\s*|[.!?]["”)]*\s+/g, /\n/g, /[，；、]|[,;]\s+/g, /\s+/g];

/** Cuts text into pieces of at most `size` characters. It loses only the space between them. */
export function* piecesOf(text: string, size: number): Generator<string> {
  for (let start = 0; start < text.length; ) {
    const window = text.slice(start, start + size);
    const length = start + size >= text.length ? size : cutOf(window);
    const piece = window.slice(0, length).trim();
    if (piece) yield piece;
    start += length;
  }
}

function cutOf(window: string): number {
  for (const pattern of BREAKS) {
    const last = [...window.matchAll(pattern)].at(-1);
    // A break near the start would leave a scrap.
    if (last && last.index >= window.length / 4) return last.index + last[0].length;
  }
  return /[\ud800-\udbff]$/.test(window) ? window.length - 1 : window.length;
}
