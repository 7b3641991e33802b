/** What the stand-ins share: a conversation in neutral words, and the means to refuse a request. */
import type { SeenRequest, ServerReply } from "../../support/model-server.js";

/** What a request showed the model, whatever its protocol. */
export interface Shown {
  readonly system: string;
  /** The texts of the user's messages and of tools' results, in order. */
  readonly texts: string[];
  readonly tools: { name: string; input: ReturnType<typeof JSON.parse> }[];
  readonly schema?: object;
}

/** What the scripted model behind a stand-in writes. */
export interface Step {
  readonly text?: string;
  readonly calls?: { name: string; input: object }[];
}

export interface Protocol {
  /** A model's name at this provider, and the prefix under which Convoke reaches it. */
  readonly model: string;
  readonly prefix: string;
  /** Throws a `Refusal` for a request that the provider would refuse. */
  read(request: SeenRequest, contextTokens: number): Shown;
  write(step: Step, request: SeenRequest, shown: Shown): ServerReply;
  embed?(request: SeenRequest): object;
  errorBody(refusal: Refusal): object;
}

export class Refusal extends Error {
  constructor(
    message: string,
    readonly status = 400,
    readonly code?: string,
  ) {
    super(message);
  }
}

export function demand(holds: unknown, message: string, status?: number, code?: string): asserts holds {
  if (!holds) throw new Refusal(message, status, code);
}

export const KEY = "stand-in-key";

/** No stand-in has a tokeniser. Four characters make a token. */
export function tokensOf(...values: unknown[]): number {
  const lengthOf = (value) => (typeof value === "string" ? value : (JSON.stringify(value) ?? "")).length;
  return Math.ceil(values.reduce<number>((total, value) => total + lengthOf(value), 0) / 4);
}

export function tokensShown({ system, texts, tools }: Shown): number {
  return tokensOf(system, ...texts, ...tools);
}

/** A schema and each one within it. */
export function partsOf(schema) {
  if (typeof schema !== "object" || schema === null) return [schema];
  const {
    properties = {},
    $defs = {},
    anyOf = [],
    oneOf = [],
    allOf = [],
    prefixItems = [],
    items = [],
  } = schema;
  const inner = [
    ...Object.values(properties),
    ...Object.values($defs),
    anyOf,
    oneOf,
    allOf,
    prefixItems,
    items,
  ];
  return [schema, ...inner.flat().flatMap(partsOf)];
}

export function isCombined(schema): boolean {
  return ["anyOf", "oneOf", "allOf"].some((keyword) => keyword in schema);
}

let ids = 0;
export const nextId = (): string => String(++ids).padStart(6, "0");

export const piecesOf = (text = ""): string[] => text.match(/.{1,9}/gsu) ?? [];
export const vectorOf = (text: string): number[] => [text.length, 1, 0];
