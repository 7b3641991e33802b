import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";

/** Every choice in a schedule comes from one of these, so a seed names the schedule. */
export class Chance {
  #state: number;

  constructor(seed: number) {
    this.#state = Math.imul(seed, 0x9e3779b1);
  }

  /** In [0, 1), by Mulberry32. */
  next(): number {
    this.#state = (this.#state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.#state ^ (this.#state >>> 15), this.#state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  odds(probability: number): boolean {
    return this.next() < probability;
  }

  between(least: number, most: number): number {
    return least + Math.floor(this.next() * (most - least + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)];
  }
}

/** A run's key has random bytes in it, and its retries take their jitter from the key. */
export async function withSeededBytes<Result>(chance: Chance, work: () => Promise<Result>): Promise<Result> {
  const { randomBytes } = crypto;
  const use = (source) => {
    crypto.randomBytes = source;
    syncBuiltinESMExports();
  };
  use((size: number) => Buffer.from(Array.from({ length: size }, () => chance.between(0, 255))));
  try {
    return await work();
  } finally {
    use(randomBytes);
  }
}
