import { digest } from "../core/digest.js";
import type { Commit, Event } from "../core/events.js";
import { isList, type Json } from "../core/json.js";

/** A commit as it is stored. */
export interface StoredCommit {
  readonly seq: number;
  readonly at: number;
  readonly events: string;
  /** Large values, by the number of their event. */
  readonly blobs: ReadonlyMap<number, string>;
}

/** How an event's value is stored, where that is not simply in `value`. */
interface Placing {
  /** The number of an earlier event that has the same value. */
  same?: number;
  blob?: true;
  /** Items or fields that are stored as null, each with the number of the event whose value it is. */
  shares?: (readonly [key: string, number: number])[];
}

type StoredEvent = Event & { value?: Json } & Placing;

const SHARED_FROM = 128;
const BLOB_FROM = 32 * 1024;
/** V8 hashes a longer string by its length alone, so many of them would make a map a list. */
const LONGEST_HASHED = 16_383;

/** Encodes and decodes one run's commits, in order. A value that passes from task to task is stored once. */
export class Codec {
  /** Event numbers, by their value. A result is mostly passed on as it is, and then needs no second look. */
  readonly #seen = new Map<Json, number>();
  /** The same by digest, for copies and long strings. */
  readonly #digests = new Map<string, number>();
  readonly #values = new Map<number, Json>();

  encode({ seq, at, events }: Commit): StoredCommit {
    const blobs = new Map<number, string>();
    const texts = events.map((event: StoredEvent, index) => {
      if (event.value === undefined) return JSON.stringify(event);
      const fields = this.#place(event.value, seq - events.length + index + 1, blobs);
      return `${JSON.stringify(withoutValue(event)).slice(0, -1)},${fields}}`;
    });
    return { seq, at, events: `[${texts.join(",")}]`, blobs };
  }

  decode({ seq, at, events: text, blobs }: StoredCommit): Commit {
    const stored: StoredEvent[] = JSON.parse(text);
    const events = stored.map((one, index): Event => {
      const number = seq - stored.length + index + 1;
      if (one.value === undefined && one.same === undefined && !one.blob) return one;
      // The core may repeat an event's fields in a later one, which is placed anew.
      const { same, blob, shares = [], ...event } = one;
      const value = blob ? JSON.parse(blobs.get(number) ?? "") : same ? this.#values.get(same) : one.value;
      for (const [key, from] of shares) value[key] = this.#values.get(from);
      this.#values.set(number, value);
      return Object.assign(event, { value });
    });
    return { seq, at, events };
  }

  #place(value: Json, number: number, blobs: Map<number, string>): string {
    const seen = this.#seen.get(value);
    if (seen !== undefined) return `"same":${seen}`;
    const { rest, shares } = this.#split(value);
    const text = JSON.stringify(rest);
    const shared = shares.length > 0 ? `"shares":${JSON.stringify(shares)},` : "";
    if (!shared && text.length < SHARED_FROM) return `"value":${text}`;
    const isPlain = typeof value === "string" && value.length <= LONGEST_HASHED;
    const key = isPlain ? undefined : digest(shared + text);
    const same = key && this.#digests.get(key);
    if (isPlain || typeof value !== "string") this.#seen.set(value, same || number);
    if (same) return `"same":${same}`;
    if (key) this.#digests.set(key, number);
    if (text.length < BLOB_FROM) return `${shared}"value":${text}`;
    blobs.set(number, text);
    return `${shared}"blob":true`;
  }

  /** Takes out of a list or a record those of its parts that are already stored. */
  #split(value: Json): { rest: Json; shares: NonNullable<Placing["shares"]> } {
    const shares: NonNullable<Placing["shares"]> = [];
    if (typeof value !== "object" || value === null) return { rest: value, shares };
    const entries = Object.entries(value).map(([key, part]): [string, Json] => {
      const number = this.#seen.get(part);
      if (number !== undefined) shares.push([key, number]);
      return [key, number === undefined ? part : null];
    });
    if (shares.length === 0) return { rest: value, shares };
    return { rest: isList(value) ? entries.map(([, part]) => part) : Object.fromEntries(entries), shares };
  }
}

/** A loop, because spreading objects of many shapes takes V8's slow path. */
function withoutValue<Fields>(event: Fields): object {
  const rest: Partial<Fields> = {};
  for (const key in event) if (key !== "value") rest[key] = event[key];
  return rest;
}
