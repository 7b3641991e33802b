import { digest } from "../core/digest.js";
import type { Commit, Event } from "../core/events.js";
import type { Json } from "../core/json.js";

/** A commit as it is stored. */
export interface StoredCommit {
  readonly seq: number;
  readonly at: number;
  readonly events: string;
  /** Large values, by the number of their event. */
  readonly blobs: ReadonlyMap<number, string>;
}

/** In place of `value`: the number of an earlier event with the same one, or word that it is a blob. */
type StoredEvent = Event & { value?: Json; same?: number; blob?: true };

const SHARED_FROM = 128;
const BLOB_FROM = 32 * 1024;
const LONGEST_HASHED = 16_383;

/**
 * Turns one run's commits into text and back, in order. A result that becomes the next task's input,
 * and then a flow's output, is stored once.
 */
export class Codec {
  /** Event numbers, by the digest of their value. */
  readonly #written = new Map<string, number>();
  /** The same by the value itself, which is mostly passed on as it is, and then needs no second look. */
  readonly #seen = new Map<Json, number>();
  readonly #values = new Map<number, Json>();

  encode({ seq, at, events }: Commit): StoredCommit {
    const blobs = new Map<number, string>();
    const texts = events.map((event: StoredEvent, index) => {
      if (event.value === undefined) return JSON.stringify(event);
      const field = this.#place(event.value, seq - events.length + index + 1, blobs);
      return `${JSON.stringify({ ...event, value: undefined }).slice(0, -1)},${field}}`;
    });
    return { seq, at, events: `[${texts.join(",")}]`, blobs };
  }

  decode({ seq, at, events: text, blobs }: StoredCommit): Commit {
    const events: StoredEvent[] = JSON.parse(text);
    for (const [index, event] of events.entries()) {
      const number = seq - events.length + index + 1;
      if (event.same !== undefined) event.value = this.#values.get(event.same);
      else if (event.blob) event.value = JSON.parse(blobs.get(number) ?? "");
      if (event.value !== undefined) this.#values.set(number, event.value);
    }
    return { seq, at, events };
  }

  #place(value: Json, number: number, blobs: Map<number, string>): string {
    const seen = this.#seen.get(value);
    if (seen !== undefined) return `"same":${seen}`;
    const text = JSON.stringify(value);
    if (text.length < SHARED_FROM) return `"value":${text}`;
    const key = digest(text);
    const same = this.#written.get(key);
    // V8 hashes a long string by its length alone, so many of them would make the map a list.
    if (typeof value !== "string" || value.length < LONGEST_HASHED) this.#seen.set(value, same ?? number);
    if (same !== undefined) return `"same":${same}`;
    this.#written.set(key, number);
    if (text.length < BLOB_FROM) return `"value":${text}`;
    blobs.set(number, text);
    return '"blob":true';
  }
}
