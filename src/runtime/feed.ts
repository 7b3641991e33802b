import type { Event } from "../core/events.js";
import type { RunState } from "../core/state.js";
export interface LiveText {
  readonly attempt: number;
  text: string;
}

/** `stored` is false where only streamed text is new. */
type Listener = (stored: boolean) => void;
/** Hears of each commit that this process makes. `run` is as that commit left it, and must not be changed. */
export type Observer = (run: RunState, events: readonly Event[]) => void;

/** Tells viewers that a run has changed, and holds streamed text. Viewers pull, so a slow one never slows a run. */
export class Feed {
  readonly #viewed = new Map<string, { readonly listeners: Set<Listener>; seq?: number }>();
  readonly #texts = new Map<string, Map<string, LiveText>>();
  readonly #observers = new Set<Observer>();

  constructor(private readonly onObserverError?: (error: unknown) => void) {}

  subscribe(run: string, listener: Listener): () => void {
    const viewed = this.#viewed.get(run) ?? { listeners: new Set() };
    viewed.listeners.add(listener);
    this.#viewed.set(run, viewed);
    return () => {
      if (viewed.listeners.delete(listener) && viewed.listeners.size === 0) this.#viewed.delete(run);
    };
  }

  /** For metrics, logs and telemetry. An observer that throws is dropped, since it must not stop a run. */
  observe(observer: Observer): () => void {
    this.#observers.add(observer);
    return () => this.#observers.delete(observer);
  }

  committed(run: RunState, events: readonly Event[]): void {
    this.changed(run.start.key, run.seq);
    for (const observer of events.length > 0 ? this.#observers : []) {
      try {
        observer(run, events);
      } catch (error) {
        this.#observers.delete(observer);
        this.onObserverError?.(error);
      }
    }
  }

  /** With a `seq`, viewers hear only if that is news. */
  changed(run: string, seq?: number): void {
    const viewed = this.#viewed.get(run);
    if (!viewed || (seq !== undefined && seq === viewed.seq)) return;
    viewed.seq = seq;
    for (const listener of viewed.listeners) listener(true);
  }

  streamed(run: string): void {
    for (const listener of this.#viewed.get(run)?.listeners ?? []) listener(false);
  }

  /** The runs that have viewers. One query for them all finds what other processes have changed. */
  viewed(): string[] {
    return [...this.#viewed.keys()];
  }

  /** Begins an attempt's text. Its writer appends to it, and calls `streamed`. */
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
