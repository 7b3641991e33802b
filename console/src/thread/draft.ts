/** What a person has written and the server does not have yet. It outlives the page that it was written on. */

import { type QueryClient, useQueryClient } from "@tanstack/react-query";
import { useMemo, useSyncExternalStore } from "react";

export interface Picked {
  readonly file: File;
  readonly encoding?: string;
}

interface Written {
  readonly text: string;
  readonly files: readonly Picked[];
}

interface Outgoing extends Written {
  deliver(): Promise<unknown>;
}

interface State extends Written {
  /** Oldest first. Each is sent once the one before it has arrived, which keeps their order. */
  readonly outbox: readonly Outgoing[];
  readonly error: Error | null;
}

export class Draft {
  state: State = { text: "", files: [], outbox: [], error: null };
  /** The thread that was made for a new conversation. */
  thread?: string;
  #last?: { readonly content: string; readonly id: string };
  readonly #listeners = new Set<() => void>();

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  set(change: Partial<State>): void {
    this.state = { ...this.state, ...change };
    for (const listener of this.#listeners) listener();
  }

  /** The box is free for the next message at once. Whatever fails to arrive is put back into it. */
  send(message: Outgoing): void {
    const { outbox, text, files } = this.state;
    const left = { text: message.text ? "" : text, files: message.files.length > 0 ? [] : files };
    this.set({ ...left, outbox: [...outbox, message], error: null });
    if (outbox.length === 0) void this.#drain();
  }

  /** The same until that content has arrived, so that sending it again after a lost reply adds nothing. */
  idFor(content: string): string {
    if (this.#last?.content !== content) this.#last = { content, id: newId() };
    return this.#last.id;
  }

  async #drain(): Promise<void> {
    try {
      for (let [next] = this.state.outbox; next; [next] = this.state.outbox) {
        await next.deliver();
        this.#last = undefined;
        this.set({ outbox: this.state.outbox.slice(1) });
      }
    } catch (error) {
      const unsent = [...this.state.outbox, this.state];
      const byName = new Map(unsent.flatMap(({ files }) => files.map((one) => [one.file.name, one])));
      this.set({
        text: unsent.flatMap(({ text }) => text || []).join("\n"),
        files: [...byName.values()],
        outbox: [],
        error: error instanceof Error ? error : new Error(String(error)),
      });
    }
  }
}

/** By query client, since each key has its own: nobody finds what the person before them wrote. */
const kept = new WeakMap<QueryClient, Map<string, Draft>>();

export function draftsOf(client: QueryClient): Map<string, Draft> {
  const drafts = kept.get(client) ?? new Map<string, Draft>();
  kept.set(client, drafts);
  return drafts;
}

/** `place` names the box. The caller is drawn again whenever the draft changes. */
export function useDraft(place: string): Draft {
  const drafts = draftsOf(useQueryClient());
  const draft = useMemo(() => {
    const found = drafts.get(place) ?? new Draft();
    drafts.set(place, found);
    return found;
  }, [drafts, place]);
  useSyncExternalStore(draft.subscribe, () => draft.state);
  return draft;
}

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
function newId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(8)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");
}
