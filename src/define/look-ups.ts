import { NAME } from "../core/references.js";
import type { NodeSpec } from "../core/spec.js";
import * as is from "./options.js";
import type { Runnable } from "./runnable.js";

/** Read-only runnables, by the name of their result. Code runs them, with the request, before the first model call. */
export type LookUps = Readonly<Record<string, Runnable>>;

export const GIVEN: is.Rule = is.mapOf(is.runnable);

export function lookUpsOf(where: string, given: LookUps = {}): NodeSpec["lookUps"] {
  for (const [name, { spec }] of Object.entries(given)) {
    const at = ["given", name];
    if (!NAME.test(name) || name === "input" || name === "item")
      throw is.badOption(
        where,
        at,
        `is given "${name}", which cannot name a result. Use a name such as "account".`,
      );
    if (spec.writes)
      throw is.badOption(where, at, `is given "${spec.name}", which can write. A look-up only reads.`);
  }
  const names = Object.entries(given).map(([name, runnable]) => [name, runnable.name]);
  return names.length > 0 ? Object.fromEntries(names) : undefined;
}
