import type { Json } from "../core/json.js";
import type { Shown } from "../core/model.js";
import type { Task } from "../core/state.js";
import { dataBlock, type Material, type PromptBuilder, tokensIn } from "./builder.js";
import { paragraphs } from "./conversation.js";

/** Words that are always shown whole, or material that may go by reference. */
export type Part = Words | Material;
type Words = {
  readonly kind: Shown["kind"];
  readonly from: readonly string[];
  readonly words: string | false;
};

export function writeBrief(builder: PromptBuilder, parts: readonly Part[], room: number): string {
  const words = parts
    .filter((part) => "words" in part)
    .map(({ kind, from, words }) => builder.note(kind, from, words));
  const materials = parts.filter((part) => "value" in part);
  const shown = builder.showAll(materials, room - tokensIn(paragraphs(...words)));
  // Materials that share one reference no longer match their places, so the original order is dropped.
  if (shown.length !== materials.length) return paragraphs(...words, ...shown);
  return paragraphs(...parts.map((part) => ("words" in part ? part.words : shown[materials.indexOf(part)])));
}

export function material(
  kind: Shown["kind"],
  id: string,
  from: readonly Task[],
  value: Json,
  heading?: string,
): Material {
  const text = [heading, dataBlock(id, value)].filter(Boolean).join("\n");
  return { id, kind, from: from.map(({ path }) => path), value, text, label: heading?.replace(/:$/, "") };
}

export function remark(kind: Shown["kind"], { path }: Task, words: string | false): Part {
  return { kind, from: [path], words };
}
