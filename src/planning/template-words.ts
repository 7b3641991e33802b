// How the plan cache reads a request: which of its words are values, and what is left without them.

/** An email address, anything with a digit in it, or a capitalised word. */
export const VALUE =
  /[\w.+-]+@[\w-]+(?:\.[\w-]+)+|#?(?:[A-Za-z]+[-_]?)*\d\w*(?:[-.,:/]\w*\d\w*)*|(?<![\p{L}'’])\p{Lu}\p{Ll}+(?![\p{Ll}'’])/gu;
const QUANTITY = /^(?:0|[1-9]\d{0,3})(?:\.\d+)?$|^\d+\.\d+$/;
/** A size, a rank or a sum of money, however large: `5kg`, `4th`, `1,200`, `$20000`, `20000元`. */
const MEASURE = /^\d+(?:\.\d+)?[A-Za-z]+$|^\d{1,3}(?:,\d{3})+(?:\.\d+)?$/;
const MONEY =
  /(?<=(?:\p{Sc}|\b(?:USD|EUR|GBP|CNY|RMB|JPY)) ?)\d+|\d+(?= ?(?:\p{Sc}|[美欧日港]?元|块|(?:dollars|euros|pounds|yuan|yen|cents|points|USD|EUR|GBP|CNY|RMB|JPY)\b))/giu;

/** Courtesy changes no plan. It is dropped at either end of a request, and "please" anywhere. */
const GREETING =
  /^(?:(?:hi|hello|hey|dear|good (?:morning|afternoon|evening|day))(?: (?:there|team|support|all))*(?![\p{L}])|你好|您好|客服你好|客服您好|打扰了|在吗)[\s,.!:，。！：？?]*/iu;
const THANKS =
  /[\s,，]*(?:(?<![\p{L}])(?:(?:many )?thanks|thank you|cheers|(?:best |kind )?regards)(?: (?:a lot|so much|very much|in advance))?|谢谢[你您]?|多谢|非常感谢|感谢|麻烦了|辛苦了)[\s.!。！]*$/iu;
const PLEASE = /,? *(?<![\p{L}])(?:please|kindly)(?![\p{L}]),?/giu;
/** No such word is ever taken for a name. */
export const NEVER_A_NAME =
  /^(?:no|not|never|none|nothing|nobody|neither|without|stop|cancel|all|every|any)$/i;

type Kind = "email" | "quantity" | "id" | "name";

export function kindOf(value: string): Kind {
  if (value.includes("@")) return "email";
  if (!/\d/.test(value)) return "name";
  return QUANTITY.test(value) ? "quantity" : "id";
}

/** Ids keep their punctuation and letters, so that an order's is never taken for a payment method's. */
function formOf(value: string): string {
  const kind = kindOf(value);
  return `⟨${kind === "id" ? value.replace(/\d+/g, "0") : kind}⟩`;
}

export function parse(request: string): { text: string; values: string[]; frame: string } {
  const bare = request.normalize("NFC").trim().replace(GREETING, "").replace(THANKS, "").replace(PLEASE, " ");
  const spaced = bare
    .replace(/\s+/g, " ")
    .trim()
    .replace(/[.!。！]+$/, "");
  // A first word is capitalised for being first.
  const text = spaced.replace(/^\p{Lu}(?=\p{Ll}+\s)/u, (first) => first.toLowerCase());
  return { text, values: text.match(VALUE) ?? [], frame: text.replace(VALUE, formOf) };
}

export function frameOf(request: string): string {
  return parse(request).frame;
}

/** These are too irregular to have a range, and a lead may well plan otherwise for another one. */
export function isMeasure(value: string, text: string): boolean {
  const isSum = text.match(MONEY)?.includes(value) ?? false;
  return kindOf(value) === "id" && (MEASURE.test(value) || isSum);
}

/** A word that opens a sentence has its capital for that reason, and may be the very thing that is asked. */
export function openersOf(text: string): string[] {
  return text.match(/(?<=(?:^|[.!?:;。！？：；])[\s"'“(]*)\p{Lu}\p{Ll}+/gu) ?? [];
}

export function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/\p{L}+/gu) ?? [];
}
