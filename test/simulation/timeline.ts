import type { Clock } from "../../src/time/clock.js";

interface Entry {
  readonly at: number;
  readonly act: () => void;
  readonly process?: Process;
  readonly background?: boolean;
  cancelled?: boolean;
}

/** Simulated time. One thing happens at a time, and all that follows from it settles before the next. */
export class Timeline {
  /** The process whose code is running. */
  current?: Process;
  /** Counts what has happened, to order things within one millisecond. */
  step = 0;
  /** Latest first. */
  readonly #entries: Entry[] = [];
  #queries = 0;

  constructor(public now: number) {}

  after(ms: number, act: () => void, process?: Process, background?: boolean): () => void {
    const entry: Entry = { at: this.now + ms, act, process, background };
    this.#insert(entry);
    return () => {
      entry.cancelled = true;
    };
  }

  sleep(ms: number, process?: Process): Promise<void> {
    return new Promise((resolve) => this.after(ms, resolve, process));
  }

  /** Time stands still while real code that waits by itself, such as the store, is at work. */
  async query<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#queries += 1;
    try {
      return await work();
    } finally {
      this.#queries -= 1;
    }
  }

  /** Whether anything but background timers is still to happen. */
  get isBusy(): boolean {
    return this.#entries.some((entry) => !entry.background && isLive(entry));
  }

  /** Gives false if things were still happening at the deadline. */
  async play(deadline: number): Promise<boolean> {
    while (this.isBusy) {
      const entry = this.#entries.pop();
      if (!entry || !isLive(entry)) continue;
      if (entry.at > deadline) return false;
      const resumesAt = entry.process?.stalledUntil ?? 0;
      if (entry.at < resumesAt) {
        this.#insert(Object.assign(entry, { at: resumesAt }));
        continue;
      }
      this.now = entry.at;
      this.current = entry.process;
      this.step += 1;
      entry.act();
      do await new Promise(setImmediate);
      while (this.#queries > 0);
    }
    return true;
  }

  #insert(entry: Entry): void {
    this.#entries.splice(this.#entries.findLastIndex(({ at }) => at > entry.at) + 1, 0, entry);
  }
}

function isLive({ cancelled, process }: Entry): boolean {
  return !cancelled && !process?.dead;
}

/** An operating system's process. Nothing reaches a dead one, and everything waits for a stalled one. */
export class Process implements Clock {
  dead = false;
  stalledUntil = 0;

  constructor(
    readonly name: string,
    private readonly timeline: Timeline,
    /** How late its background timers fire, as on a busy machine. */
    private readonly lateness: () => number,
  ) {}

  now(): number {
    return this.timeline.now;
  }

  after(ms: number, act: () => void, background?: boolean): () => void {
    return this.timeline.after(background ? ms + this.lateness() : ms, act, this, background);
  }

  tick(): Promise<void> {
    return this.timeline.sleep(0, this);
  }
}
