import { isList, isObject, type Json } from "../core/json.js";
import type { Plan } from "../core/plan.js";
import { parseReference } from "../core/references.js";

/**
 * A plan whose literals are slots, and one wording that led to it. It is reused only for a request
 * with the very same words around its values: a negation or a further demand is another wording.
 */
export interface Generalised {
  /** A slot reads ⟨1⟩ inside text, and ⟨#1⟩ where it stands for a number. */
  readonly template: Plan;
  readonly wording: Wording;
  /** What each slot that holds a quantity held. */
  readonly quantities: Readonly<Record<number, number>>;
}

export interface Wording {
  /** The words, with each value reduced to its form. Requests are looked up by this. */
  readonly frame: string;
  /** For each value in turn: its slot, null where the plan has no use for it, or the text that it must be. */
  readonly values: readonly (number | string | null)[];
  /** For people. */
  readonly text: string;
}

/** For each slot that holds a quantity, the least and the most that the lead has planned this way for. */
export type Ranges = Readonly<Record<number, readonly [least: number, most: number]>>;

export const LONGEST_REQUEST = 2000;

/** An email address, anything with a digit in it, or a capitalised word. */
const VALUE =
  /[\w.+-]+@[\w-]+(?:\.[\w-]+)+|#?(?:[A-Za-z]+[-_]?)*\d\w*(?:[-.,:/]\w*\d\w*)*|(?<![\p{L}'’])\p{Lu}\p{Ll}+(?![\p{Ll}'’])/gu;
const QUANTITY = /^(?:0|[1-9]\d{0,3})(?:\.\d+)?$|^\d+\.\d+$/;
const SLOT = /⟨#?(\d+)⟩/g;

/** Courtesy changes no plan. It is dropped at either end of a request, and "please" anywhere. */
const GREETING =
  /^(?:(?:hi|hello|hey|dear|good (?:morning|afternoon|evening|day))(?: (?:there|team|support|all))*(?![\p{L}])|你好|您好|客服你好|客服您好|打扰了|在吗)[\s,.!:，。！：？?]*/iu;
const THANKS =
  /[\s,，]*(?:(?<![\p{L}])(?:(?:many )?thanks|thank you|cheers|(?:best |kind )?regards)(?: (?:a lot|so much|very much|in advance))?|谢谢[你您]?|多谢|非常感谢|感谢|麻烦了|辛苦了)[\s.!。！]*$/iu;
const PLEASE = /,? *(?<![\p{L}])(?:please|kindly)(?![\p{L}]),?/giu;
/** No such word is ever taken for a name. */
const NEVER_A_NAME = /^(?:no|not|never|none|nothing|nobody|neither|without|stop|cancel|all|every|any)$/i;

type Kind = "email" | "quantity" | "id" | "name";

function kindOf(value: string): Kind {
  if (value.includes("@")) return "email";
  if (!/\d/.test(value)) return "name";
  return QUANTITY.test(value) ? "quantity" : "id";
}

/** Ids keep their punctuation and letters, so that an order's is never taken for a payment method's. */
function formOf(value: string): string {
  const kind = kindOf(value);
  return `⟨${kind === "id" ? value.replace(/\d+/g, "0") : kind}⟩`;
}

function parse(request: string): { text: string; values: string[]; frame: string } {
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

/** `choices` are the members' enum values: those are decisions, and never slots. */
export function generalise(
  request: string,
  plan: Plan,
  choices: ReadonlySet<string>,
): Generalised | undefined {
  // A goal paraphrases the request, values and all. Without one, members get the new request itself.
  const { goal: _, ...rest } = plan;
  if (request.length > LONGEST_REQUEST || /[⟨⟩]/.test(request + JSON.stringify(rest))) return undefined;
  const { text, values, frame } = parse(request);
  const literals = plan.tasks.flatMap(({ input }) => leavesOf(input ?? null));
  const isName = (value: string): boolean =>
    !NEVER_A_NAME.test(value) &&
    literals.some((one) => typeof one === "string" && one.split(" ").includes(value) && text.includes(one));
  const open = new Set(
    values.filter((value) => !choices.has(value) && (kindOf(value) !== "name" || isName(value))),
  );
  const slots = new Map<string, number>();
  const slotOf = (value: string): number => slots.get(value) ?? slots.set(value, slots.size + 1).size;
  const lift = (leaf: Leaf): Json => {
    if (typeof leaf === "string")
      return leaf.replace(VALUE, (value) => (open.has(value) ? `⟨${slotOf(value)}⟩` : value));
    const value = [...open].find((one) => Number(one) === leaf);
    return value === undefined ? leaf : `⟨#${slotOf(value)}⟩`;
  };
  const template = mapPlan(rest, lift);
  // What is left must owe nothing to a value that may change: cents from dollars, say, or a lower-cased name.
  const fixed = values.filter(
    (value) => !slots.has(value) && (!open.has(value) || kindOf(value) === "quantity"),
  );
  const changing = values.filter((value) => !fixed.includes(value));
  const isExact = leavesOfPlan(template).some((leaf) => mayDerive(leaf, changing, fixed, choices));
  if (isExact) return { template: rest, wording: { frame, values, text }, quantities: {} };
  const roles = values.map((value) => slots.get(value) ?? (fixed.includes(value) ? value : null));
  const quantities = Object.fromEntries(
    [...slots].flatMap(([value, slot]) =>
      kindOf(value) === "quantity" || isNumeric(template, slot) ? [[slot, Number(value)]] : [],
    ),
  );
  const shown = text.replace(VALUE, (value) =>
    slots.has(value) ? `⟨${slots.get(value)}⟩` : fixed.includes(value) ? value : "⟨…⟩",
  );
  return { template, wording: { frame, values: roles, text: shown }, quantities };
}

function isNumeric(template: Plan, slot: number): boolean {
  return leavesOfPlan(template).includes(`⟨#${slot}⟩`);
}

function mayDerive(
  leaf: Leaf,
  changing: readonly string[],
  fixed: readonly string[],
  choices: ReadonlySet<string>,
): boolean {
  if (changing.length === 0 || choices.has(String(leaf))) return false;
  const left = String(leaf).replace(SLOT, " ");
  const numbers = (left.match(VALUE) ?? []).filter((value) => /\d/.test(value) && !fixed.includes(value));
  const words = changing.flatMap((value) =>
    kindOf(value) === "id"
      ? []
      : (value
          .split("@")[0]
          ?.toLowerCase()
          .match(/\p{L}{2,}/gu) ?? []),
  );
  const said = new Set(left.toLowerCase().match(/\p{L}+/gu));
  return numbers.length > 0 || words.some((word) => said.has(word));
}

/** The plan for a request, if it has this wording and its quantities lie within what has been seen. */
export function instantiate(
  request: string,
  template: Plan,
  wording: Wording,
  ranges: Ranges,
): Plan | undefined {
  const { values, frame } = parse(request);
  if (frame !== wording.frame || /[⟨⟩]/.test(request)) return undefined;
  const filled = new Map<number, string>();
  for (const [at, role] of wording.values.entries()) {
    const value = values[at] ?? "";
    if (typeof role === "string" && role !== value) return undefined;
    if (typeof role !== "number") continue;
    // A lead may well plan otherwise for a larger amount.
    const [least, most] = ranges[role] ?? [];
    if (least !== undefined && most !== undefined && !(Number(value) >= least && Number(value) <= most))
      return undefined;
    if (NEVER_A_NAME.test(value) || (filled.get(role) ?? value) !== value) return undefined;
    filled.set(role, value);
  }
  // The same value twice is another request than two different ones.
  if (new Set(filled.values()).size < filled.size) return undefined;
  return mapPlan(template, (leaf) => {
    if (typeof leaf === "number") return leaf;
    const text = leaf.replace(SLOT, (_, slot) => filled.get(Number(slot)) ?? "");
    return /^⟨#\d+⟩$/.test(leaf) ? Number(text) : text;
  });
}

type Leaf = string | number;

/** Changes the text and numbers that a lead wrote, and leaves ids and references alone. */
export function mapPlan(plan: Plan, change: (leaf: Leaf) => Json): Plan {
  const prose = (text: string): string => String(change(text));
  const { returns, constraints } = plan;
  const tasks = plan.tasks.map(({ input, description, ...task }) => ({
    ...task,
    ...(input !== undefined && { input: mapLeaves(input, change) }),
    ...(description !== undefined && { description: prose(description) }),
  }));
  const fields = isObject(returns) ? mapLeaves(returns, change) : undefined;
  return {
    ...plan,
    tasks,
    ...(constraints && { constraints: constraints.map(prose) }),
    ...(isObject(fields) && { returns: fields }),
  };
}

function mapLeaves(value: Json, change: (leaf: Leaf) => Json): Json {
  if (isList(value)) return value.map((item) => mapLeaves(item, change));
  if (isObject(value))
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapLeaves(item, change)]));
  return typeof value === "number" || (typeof value === "string" && !parseReference(value))
    ? change(value)
    : value;
}

function leavesOf(value: Json): Leaf[] {
  const leaves: Leaf[] = [];
  mapLeaves(value, (leaf) => leaves.push(leaf));
  return leaves;
}

/** Keys and references can hold a value too, as in `$t1.variants.4983901480`, and are never rewritten. */
function leavesOfPlan(plan: Plan): Leaf[] {
  const leaves: Leaf[] = [];
  mapPlan(plan, (leaf) => leaves.push(leaf));
  const named =
    JSON.stringify([plan.tasks.map(({ input, each }) => [input, each]), plan.returns]).match(
      /"\$[^"]*"|"[^"]*":/g,
    ) ?? [];
  return [...leaves, ...named.flatMap((text) => text.match(/\d{3,}/g) ?? [])];
}
