/** A full stop, comma or colon ends a clause only before a space, so "3.5" and "a@b.com" stay whole. */
const PUNCTUATION = /[.,:](?=\s|$)|[;!?()\n。，、；：！？（）]/;
const ENGLISH = /\b(?:and|but|also|then|plus|or|otherwise|as well as)\b/;
const CHINESE = /另外|还有|还要|还想|并且|而且|以及|同时|然后|顺便|但是|或者|否则|再|并/;
const BREAK = new RegExp([PUNCTUATION, ENGLISH, CHINESE].map(({ source }) => source).join("|"), "i");

/** The parts of a request that could each ask for something, in English or Chinese. */
export function clausesOf(text: string): string[] {
  return text
    .split(BREAK)
    .map((clause) => clause.trim())
    .filter((clause) => /\p{L}/u.test(clause));
}
