import type { Json } from "../core/json.js";

/** Entries that are searched together. Nothing in one collection reaches or affects the results of another. */
export interface Collection {
  readonly tenant: string;
  readonly name: string;
}

export interface Entry {
  /** An entry replaces the one in its collection that has the same key. */
  readonly key: string;
  /** What it is found by. Only its terms are kept. */
  readonly text: string;
  /** What a search gives back. */
  readonly data: Json;
  /** What it belongs to, such as a thread or a file. */
  readonly part?: string;
  /** Entries of one part are neighbours if their positions differ by one. */
  readonly position?: number;
}

export type Stored = Omit<Entry, "text">;

export interface Found extends Stored {
  /** About 1 for an entry of usual length that has each of the query's terms once. */
  readonly score: number;
}

export interface FindOptions {
  readonly limit: number;
  /** Only entries of this part are found. */
  readonly part?: string;
  /** The share of its neighbours' scores that an entry takes. In a conversation, a reply seldom repeats its subject. */
  readonly lend?: number;
}

/** An entry as ranking reads it. `words` comes from `wordsOf`. */
export interface Indexed {
  readonly id: number;
  readonly words: string;
  readonly entry: Stored;
}

/** What ranking asks of the database about one collection. */
export interface Index {
  /** The words of up to `most` entries, chosen evenly, and the collection's size: an estimate, unless it is under `most`. */
  sample(most: number): Promise<{ readonly size: number; readonly words: readonly string[] }>;
  /** For each list of terms, the ids of up to `most` entries that have all of them. */
  holders(lists: readonly (readonly string[])[], most: number, part?: string): Promise<number[][]>;
  read(ids: readonly number[]): Promise<Indexed[]>;
  readAt(places: readonly Pick<Entry, "part" | "position">[]): Promise<Indexed[]>;
}
