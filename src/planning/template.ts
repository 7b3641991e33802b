import { isList, isObject, type Json } from "../core/json.js";
import type { Plan } from "../core/plan.js";
import { parseReference } from "../core/references.js";
import { isMeasure, kindOf, NEVER_A_NAME, openersOf, parse, VALUE, wordsOf } from "./template-words.js";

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
  /** How its quantities compare with each other: paying 80 of 100 is not paying 100 of 80. */
  readonly order?: string;
  /** For people. */
  readonly text: string;
}

/** For each slot that holds a quantity, the least and the most that the lead has planned this way for. */
export type Ranges = Readonly<Record<number, readonly [least: number, most: number]>>;

export const LONGEST_REQUEST = 2000;

const SLOT = /⟨#?(\d+)⟩/g;
/** It has a word in lower case, which a name or an address has not. */
const PROSE = /(?:^|\s)\p{Ll}/u;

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
  const literals = textsOf(plan);
  // In "Send Bob the message: thank you", the courtesy is the point.
  if (literals.some((one) => holdsDropped(one, request, text))) return undefined;
  const [openers, members] = [openersOf(text), plan.tasks.flatMap(({ assignee }) => wordsOf(assignee))];
  const isName = (value: string): boolean =>
    !NEVER_A_NAME.test(value) &&
    !openers.includes(value) &&
    !members.includes(value.toLowerCase()) &&
    literals.some((one) => one.split(" ").includes(value) && text.includes(one) && !PROSE.test(one));
  const open = new Set(
    values.filter(
      (value) =>
        !choices.has(value) && !isMeasure(value, text) && (kindOf(value) !== "name" || isName(value)),
    ),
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
  // A number or date that the plan does not hold may still have decided it.
  const fixed = values.filter(
    (value) => !slots.has(value) && (!open.has(value) || (/^\d/.test(value) && kindOf(value) !== "email")),
  );
  const changing = values.filter((value) => !fixed.includes(value));
  // What is left must owe nothing to a value that may change: cents from dollars, say, or a lower-cased name.
  const isExact =
    leavesOfPlan(template).some((leaf) => mayDerive(leaf, changing, fixed, choices)) ||
    namesOf(template).some((name) => changing.some((value) => isNamedAfter(name, value))) ||
    textsOf(template).some((leaf) => !choices.has(leaf) && mayBeKnownFrom(leaf, changing, text));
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
  return { template, wording: { frame, values: roles, order: orderOf(values), text: shown }, quantities };
}

/** Whether a literal holds some of what was dropped from the request as courtesy. */
function holdsDropped(literal: string, request: string, text: string): boolean {
  const has = (whole: string): boolean => whole.toLowerCase().includes(literal.toLowerCase());
  return has(request) && !has(text) && literal !== request;
}

function orderOf(values: readonly string[]): string | undefined {
  const numbers = values.filter((value) => kindOf(value) === "quantity").map(Number);
  if (numbers.length < 2) return undefined;
  return numbers.map((one) => numbers.filter((other) => other < one).length).join();
}

/** As `$t1.orders.W17` is after `#W17`. */
function isNamedAfter(name: string, value: string): boolean {
  const bare = (text: string): string => text.toLowerCase().replace(/[^\p{L}\d]/gu, "");
  return kindOf(value) !== "quantity" && bare(name).includes(bare(value));
}

/**
 * A lead knows things: that Paris is in France, or that 10001 is in New York. So beside a name that may change,
 * an input may hold only the request's words, and beside any other value, no other proper noun or code.
 */
function mayBeKnownFrom(leaf: string, changing: readonly string[], text: string): boolean {
  const kinds = changing.map(kindOf).filter((kind) => kind !== "quantity");
  if (kinds.length === 0) return false;
  const said = new Set(wordsOf(text));
  const foreign = (leaf.match(/\p{L}+/gu) ?? []).filter((word) => !said.has(word.toLowerCase()));
  const openers = PROSE.test(leaf) ? openersOf(leaf) : [];
  return foreign.some(
    (word) => kinds.includes("name") || (/^\p{Lu}./u.test(word) && !openers.includes(word)),
  );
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
  const said = new Set(wordsOf(left));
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
  if (wording.order !== undefined && wording.order !== orderOf(values)) return undefined;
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

function textsOf({ tasks }: Plan): string[] {
  return tasks.flatMap(({ input }) => leavesOf(input ?? null)).filter((leaf) => typeof leaf === "string");
}

/** Keys and references can hold a value too, as in `$t1.variants.4983901480`, and are never rewritten. */
function namesOf({ tasks, returns }: Plan): string[] {
  const all = JSON.stringify([tasks.map(({ input, each }) => [input, each]), returns]);
  return all.match(/"\$[^"]*"|"[^"]*":/g) ?? [];
}

function leavesOfPlan(plan: Plan): Leaf[] {
  const leaves: Leaf[] = [];
  mapPlan(plan, (leaf) => leaves.push(leaf));
  return [...leaves, ...namesOf(plan).flatMap((text) => text.match(/\d{3,}/g) ?? [])];
}
