import type { Event } from "../../core/events.js";
import type { Instant, RunState } from "../../core/state.js";
import type { Journal } from "../journal.js";

interface Entry {
  write(run: RunState): Event | undefined;
  resolve(stored: boolean): void;
  wrote?: boolean;
}

/** How work in flight gets a reservation into its run's journal, which only the run's driver appends to. */
export class Reservations {
  #entries: Entry[] = [];
  #recorded = 0;
  #closed = false;
  readonly #stop = new AbortController();

  constructor(
    private readonly wake: () => void,
    /** Takes a settlement, which is stored even if the driver has let go by then. */
    readonly settle: (event: Event & { path: string }) => void,
  ) {}

  /** Aborts once the driver wants to release the run, and is waiting only for reserved requests. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  /** Resolves with true once the event that `write` gives is committed. `write` may be called more than once. */
  enter(write: Entry["write"]): Promise<boolean> {
    if (this.#closed) return Promise.resolve(false);
    this.wake();
    return new Promise((resolve) => this.#entries.push({ write, resolve }));
  }

  recordIn(journal: Journal, now: Instant): void {
    for (const entry of this.#entries.slice(this.#recorded)) {
      const event = entry.write(journal.state);
      entry.wrote = event !== undefined;
      if (event) journal.record([event], now);
    }
    this.#recorded = this.#entries.length;
  }

  /** All that has been recorded is stored. */
  committed(): void {
    for (const { resolve, wrote = false } of this.#entries.splice(0, this.#recorded)) resolve(wrote);
    this.#recorded = 0;
  }

  /** All that has been recorded was discarded. */
  reloaded(): void {
    this.#recorded = 0;
  }

  stop(): void {
    // Aborting makes an error with a stack, which a run that reserves nothing should not pay for.
    this.#stop.abort("The run has stopped.");
  }

  close(): void {
    this.#closed = true;
    this.stop();
    for (const { resolve } of this.#entries.splice(0)) resolve(false);
  }
}
