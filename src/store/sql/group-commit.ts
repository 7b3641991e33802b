import type { Batch, Database, Grouped } from "./database.js";

interface Queued extends Grouped {
  readonly repeatable: boolean;
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

/** Writes that arrive in one turn of the event loop, or during one commit, share a transaction and its sync. */
export class GroupCommit {
  #queue: Queued[] = [];
  #flushing = false;

  constructor(private readonly database: Database) {}

  /** A `repeatable` write changes nothing outside the transaction. */
  add<Result>(rank: string, repeatable: boolean, work: (batch: Batch) => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      let result: Result;
      const write = async (batch: Batch): Promise<void> => {
        result = await work(batch);
      };
      this.#queue.push({ rank, repeatable, write, resolve: () => resolve(result), reject });
      this.#flushSoon();
    });
  }

  #flushSoon(): void {
    if (this.#flushing || this.#queue.length === 0) return;
    this.#flushing = true;
    setImmediate(async () => {
      await this.#commit(this.#nextGroup());
      this.#flushing = false;
      this.#flushSoon();
    });
  }

  /** A second write to a run has to see the first, so it waits for the next group. */
  #nextGroup(): Queued[] {
    const group = new Map<string, Queued>();
    this.#queue = this.#queue.filter((one) => group.has(one.rank) || !group.set(one.rank, one));
    return [...group.values()];
  }

  async #commit(group: readonly Queued[]): Promise<void> {
    try {
      await this.database.commit(group);
      for (const { resolve } of group) resolve();
    } catch (error) {
      // One run's unstorable value must not keep failing the runs beside it.
      const singly = group.length > 1 && this.database.isBadValue(error);
      for (const one of group) {
        if (singly && one.repeatable) await this.#commit([one]);
        else one.reject(error);
      }
    }
  }
}
