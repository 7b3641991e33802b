import { preview } from "../core/json.js";

/** One way in which a value breaks a schema. */
export interface Issue {
  readonly at: readonly string[];
  readonly text: string;
  /** Set where the value is the wrong thing altogether, and not a flawed one of the right kind. */
  readonly mismatch?: { readonly expected: string; readonly got: string };
  /** Set where the field must hold one fixed value, as the tag of a union does. */
  readonly tag?: boolean;
}

const MAX_FAULTS = 10;

export function mismatch(expected: string, got: string, at: readonly string[] = []): Issue {
  return { at, text: `expected ${expected}, got ${got}`, mismatch: { expected, got } };
}

/** Told only that a number is expected, a model would round the id until it passed. */
export function tooManyDigits(written: string, at: readonly string[]): Issue {
  const text = `${preview(written, 60)} has more digits than a number can hold. Never shorten an id or an exact amount: its schema must take a string`;
  return { at, text };
}

export function within(keys: readonly string[], issues: readonly Issue[]): Issue[] {
  return issues.map((issue) => ({ ...issue, at: [...keys, ...issue.at] }));
}

/** Given each branch's issues with one value, those of the branch that the value most likely meant. */
export function closest(branches: readonly (readonly Issue[])[]): readonly Issue[] {
  if (branches.length === 1) return branches.flat();
  const outright = branches.map((issues) => issues.find((issue) => issue.at.length === 0)?.mismatch);
  const wrongTags = (issues: readonly Issue[]): number => issues.filter((issue) => issue.tag).length;
  const [nearest] = branches
    .filter((_, index) => !outright[index])
    .sort((a, b) => wrongTags(a) - wrongTags(b) || a.length - b.length);
  if (nearest) return nearest;
  const expected = new Set(outright.map((found) => found?.expected));
  return [mismatch([...expected].join(" or ") || "nothing", outright[0]?.got ?? "a value")];
}

export function faultOf({ at, text }: Issue): string {
  return at.length > 0 ? `${at.join(".")}: ${text}` : text;
}

/** Lines such as `items.0.id: expected string, got number`, few enough for a person or a model to read. */
export function faultsOf(issues: readonly Issue[]): string[] {
  const shown = [...new Set(issues.slice(0, MAX_FAULTS).map(faultOf))];
  return issues.length > MAX_FAULTS ? [...shown, `and ${issues.length - MAX_FAULTS} more`] : shown;
}
