export interface LiveText {
  readonly attempt: number;
  text: string;
}

/**
 * Tells this process's viewers that a run has changed, and holds the text that models are streaming.
 * Viewers read when they are ready, so a slow one queues nothing and never slows a run.
 */
export class Feed {
  readonly #listeners = new Map<string, Set<() => void>>();
  readonly #texts = new Map<string, Map<string, LiveText>>();

  subscribe(run: string, listener: () => void): () => void {
    const listeners = this.#listeners.get(run) ?? new Set();
    this.#listeners.set(run, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#listeners.delete(run);
    };
  }

  changed(run: string): void {
    for (const listener of this.#listeners.get(run) ?? []) listener();
  }

  /** Begins an attempt's text. Its writer appends to it, and calls `changed`. */
  beginText(run: string, path: string, attempt: number): LiveText {
    const live = { attempt, text: "" };
    this.#texts.set(run, (this.#texts.get(run) ?? new Map<string, LiveText>()).set(path, live));
    return live;
  }

  endText(run: string, path: string, live: LiveText): void {
    const texts = this.#texts.get(run);
    if (texts?.get(path) === live) texts.delete(path);
    if (texts?.size === 0) this.#texts.delete(run);
  }

  textsOf(run: string): ReadonlyMap<string, LiveText> {
    return this.#texts.get(run) ?? new Map();
  }
}
