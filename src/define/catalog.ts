import { ConvokeError, suggest } from "../core/errors.js";
import type { Spec } from "../core/spec.js";
import type { Runnable } from "./runnable.js";

/** Every runnable that a process has the code for, by name. A stored run finds its functions here. */
export class Catalog {
  readonly #entries = new Map<string, { runnable: Runnable; place: string }>();
  readonly #specs = new Map<string, Spec>();

  /** Adds a runnable and all its parts, or nothing if a name is taken. */
  add(root: Runnable): void {
    const found = new Map<string, { runnable: Runnable; place: string }>();
    const visit = (runnable: Runnable, place: string): void => {
      const known = found.get(runnable.name) ?? this.#entries.get(runnable.name);
      if (known?.runnable === runnable) return;
      if (known) {
        const both = `the ${known.runnable.spec.kind} ${known.place}, and the ${runnable.spec.kind} ${place}`;
        throw new ConvokeError("bad-config", `Two things are named "${runnable.name}": ${both}. Rename one.`);
      }
      found.set(runnable.name, { runnable, place });
      for (const part of runnable.parts) visit(part, `in ${runnable.spec.kind} "${runnable.name}"`);
    };
    visit(root, 'in "runs"');
    for (const [name, entry] of found) this.#entries.set(name, entry);
  }

  find(name: string): Runnable | undefined {
    return this.#entries.get(name)?.runnable;
  }

  get(name: string): Runnable {
    const runnable = this.find(name);
    if (runnable) return runnable;
    throw new ConvokeError(
      "not-found",
      `Nothing is named "${name}".${suggest(name, [...this.#entries.keys()])}`,
    );
  }

  all(): Runnable[] {
    return Array.from(this.#entries.values(), ({ runnable }) => runnable);
  }

  specOf(name: string): Spec {
    const spec = this.#specs.get(name) ?? {
      root: name,
      nodes: Object.fromEntries(reachableFrom(this.get(name)).map((part) => [part.name, part.spec])),
    };
    this.#specs.set(name, spec);
    return spec;
  }
}

/** The runnable itself, then its parts at every depth. */
export function reachableFrom(root: Runnable): Runnable[] {
  const found = new Set([root]);
  for (const runnable of found) for (const part of runnable.parts) found.add(part);
  return [...found];
}
