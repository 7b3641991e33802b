import { remembered } from "../core/collections/maps.js";
import { parseReference } from "../core/references.js";
import { fits } from "./fit.js";
import { fieldNamesOf, fieldOf, type Type, type WantedField } from "./types.js";

/** A place that a value could come from. */
export interface Source {
  /** A task's id, `input` or `item`. */
  readonly head: string;
  readonly reference: string;
  readonly type: Type;
}

export type FindSources = (field: WantedField) => readonly Source[];

/** Finds the fields of these heads that match a wanted field's name and type. `path` leads from a head to its value. */
export function indexSources(heads: Iterable<readonly [head: string, type: Type]>, path = ""): FindSources {
  const byName = new Map<string, Source[]>();
  for (const [head, type] of heads) {
    for (const name of fieldNamesOf(type)) {
      const reference = `$${head}${path}.${name}`;
      // No reference can reach a field with, say, a dot in its name.
      if (parseReference(reference)?.fields.at(-1) !== name) continue;
      remembered(byName, name, () => []).push({ head, reference, type: fieldOf(type, name) });
    }
  }
  // Thousands of tasks may ask the same question of thousands of sources.
  const answers = new Map<Type, Map<string, readonly Source[]>>();
  return ({ name, type }) => {
    const known = remembered(answers, type, () => new Map());
    return remembered(known, name, () => byName.get(name)?.filter((one) => fits(one.type, type)) ?? []);
  };
}

/** `"$a.x" or "$b.x"` */
export function nameSources(sources: readonly Source[]): string {
  return sources.map((source) => `"${source.reference}"`).join(" or ");
}
