import { estimateTokenCount } from "tokenx";
import { isList, isObject, type Json, preview, textOf } from "../core/json.js";
import { summaryIdOf } from "../core/kinds/model/decide.js";
import type { Shown } from "../core/model.js";
import { outputOf, type RunState } from "../core/state.js";

/** Something that a prompt would show whole if it had the room. */
export interface Material {
  /** What the model calls it when it reads more. */
  readonly id: string;
  readonly kind: Shown["kind"];
  readonly from: readonly string[];
  readonly value: Json;
  /** How it reads when it is shown whole. */
  readonly text: string;
  /** What its summary is written from, if not the whole of it. */
  readonly gist?: Json;
  /** What it is called where only a stand-in is shown. */
  readonly label?: string;
}

/** The most that a summary or an outline takes of a prompt. */
const STAND_IN_TOKENS = 300;
const LEAST_STAND_IN_TOKENS = 30;
/** Counting is linear, so text far beyond any budget is only measured. */
const LONGEST_COUNTED = 1_000_000;

export function tokensIn(text: string): number {
  return text.length > LONGEST_COUNTED ? text.length / 4 : estimateTokenCount(text);
}

/** As much of the text as takes about this many tokens. */
export function headOf(text: string, tokens: number): string {
  let head = text.slice(0, Math.ceil(tokens * 5));
  for (let count = tokensIn(head); count > tokens && head.length > 1; count = tokensIn(head)) {
    head = head.slice(0, Math.max(1, Math.floor((head.length * tokens) / count) - 1));
  }
  return head.length < text.length ? head.replace(/[\ud800-\udbff]$/, "") : head;
}

/** Text is shown as it is, and anything else as JSON. Nothing inside can close the block or open another. */
export function dataBlock(source: string, value: Json): string {
  const escaped = typeof value === "string" ? "&lt;" : "\\u003c";
  return `<data from="${source}">${textOf(value).replace(/<(?=[\s/]*data)/gi, escaped)}</data>`;
}

export interface Fit {
  /** Those that go by reference, and the tokens that each one's stand-in may take. */
  readonly referenced: ReadonlySet<Material>;
  readonly standIn: number;
  readonly tokens: number;
}

/** Keeps as many whole as the room allows, the smallest first. */
export function fitInto(materials: readonly Material[], room: number): Fit {
  const sized = materials.map((material) => ({ material, tokens: tokensIn(material.text) }));
  let whole = sized.reduce((total, { tokens }) => total + tokens, 0);
  const referenced = new Set<Material>();
  const standIn = (): number => Math.min(STAND_IN_TOKENS, room / 2 / Math.max(referenced.size, 1));
  for (const { material, tokens } of sized.sort((a, b) => b.tokens - a.tokens)) {
    if (whole + referenced.size * standIn() <= room) break;
    referenced.add(material);
    whole -= tokens;
  }
  return { referenced, standIn: standIn(), tokens: whole + referenced.size * standIn() };
}

/** Tracks everything that goes into one prompt. All that a model is shown must pass through it. */
export class PromptBuilder {
  readonly manifest: Shown[] = [];
  /** What was shown only in part, by the id under which it can be read. */
  readonly references = new Map<string, Material>();
  /** Summaries that would be used if they had been written, by their task's id. */
  readonly wanted = new Map<string, Json>();

  constructor(
    private readonly run: RunState,
    /** The most tokens that the prompt may take. */
    readonly budget: number,
    /** How much of the room for the work itself it uses. Less, as a budget drains. */
    readonly share: number,
    private readonly can: { readonly summarise: boolean; readonly readMore: boolean },
  ) {}

  note<Text extends string | false | undefined>(
    kind: Shown["kind"],
    from: readonly string[],
    text: Text,
  ): Text {
    if (text) this.manifest.push({ kind, from, bytes: Buffer.byteLength(text), how: "whole" });
    return text;
  }

  /** One text for each material. */
  show(materials: readonly Material[], { referenced, standIn }: Fit): string[] {
    return materials.map((one) =>
      referenced.has(one) ? this.refer(one, standIn) : this.note(one.kind, one.from, one.text),
    );
  }

  /** Like `show`, except that materials too many to refer to one by one are referred to together. */
  showAll(materials: readonly Material[], room: number): string[] {
    const fitted = fitInto(materials, room);
    if (fitted.standIn >= LEAST_STAND_IN_TOKENS * 2 || fitted.referenced.size < 2)
      return this.show(materials, fitted);
    const rest = [...fitted.referenced];
    const value = Object.fromEntries(
      materials.filter((one) => rest.includes(one)).map((one) => [one.id, one.value]),
    );
    const merged: Material = {
      id: "more",
      kind: "result",
      from: rest.flatMap(({ from }) => from),
      value,
      text: "",
    };
    const kept = materials.filter((one) => !fitted.referenced.has(one));
    return [...this.show(kept, fitted), this.refer(merged, Math.min(STAND_IN_TOKENS, room / 2))];
  }

  /** Says openly that this is not the whole, and how to get the rest. */
  refer(material: Material, tokens: number): string {
    const { id, kind, from, value } = material;
    this.references.set(id, material);
    const summary = this.summaryOf(value, material.gist);
    const room = Math.max(tokens - LEAST_STAND_IN_TOKENS, LEAST_STAND_IN_TOKENS);
    const how = summary === undefined ? "outline" : "summary";
    const rest = this.can.readMore
      ? `Call read_more with the id "${id}" for the rest.`
      : "The rest is not shown.";
    const standIn = dataBlock(id, summary === undefined ? outline(value, room) : headOf(summary, room));
    const text = `${material.label ? `${material.label}: ` : ""}Only the ${how} of ${textOf(value).length} characters. ${rest}\n${standIn}`;
    this.manifest.push({ kind, from, bytes: Buffer.byteLength(text), how });
    return text;
  }

  /** The summary of a value if one has been written. Given a gist to write it from, asks for one if not. */
  summaryOf(value: Json, gist: Json | false = value): string | undefined {
    if (!this.can.summarise) return undefined;
    const id = summaryIdOf(value);
    const task = this.run.summaries.get(id);
    if (!task?.end && gist !== false) this.wanted.set(id, gist);
    const summary = outputOf(task);
    return typeof summary === "string" ? summary : undefined;
  }
}

const OUTLINED_PARTS = 12;

/** The start of each of its parts. It costs no model call. */
export function outline(value: Json, tokens: number): string {
  const parts = isList(value) || isObject(value) ? Object.entries(value) : [];
  if (parts.length === 0) return `${headOf(textOf(value), tokens)}…`;
  const shown = parts.slice(0, Math.max(1, Math.min(OUTLINED_PARTS, Math.floor(tokens / 15))));
  const lines = shown.map(([key, part]) => {
    const line = `${key}: ${textOf(part)}`;
    return preview(line, headOf(line, tokens / shown.length - 2).length + 1);
  });
  return [...lines, ...(parts.length > shown.length ? [`… ${parts.length} in all`] : [])].join("\n");
}
