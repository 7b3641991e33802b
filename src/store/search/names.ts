/** What collections, keys, parts and terms are called in the database. No user's text reaches it as syntax. */
import { type RawBuilder, sql } from "kysely";
import { digest } from "../../core/digest.js";
import { termsOf } from "../../search/terms.js";
import type { Collection, Entry } from "../../search/types.js";
import { isSqlite } from "../sql/lock.js";
import type { Db } from "../sql/prepared.js";

/** A `tsvector` holds at most 1 MB. A term takes 20 bytes, and at most three more for each character. */
const MOST_TERM_BYTES = 1_000_000;

export function idOf(value: unknown): string {
  return digest(JSON.stringify(value));
}

export function collectionId({ tenant, name }: Collection): string {
  return idOf([tenant, name]);
}

/** All the places of one part begin with its id. */
export function placeOf({ part, position }: Pick<Entry, "part" | "position">): string {
  return `${partId(part)}:${position ?? ""}`;
}

export function partId(part: string | undefined): string {
  return idOf(part ?? null);
}

/** In the index a term begins with 64 bits of its collection's id, so each collection has lists of its own. */
export function ownTerms(collection: string, terms: readonly string[]): string[] {
  const prefix = collection.slice(0, 16);
  return terms.map((term) => prefix + term);
}

/** An entry's part is indexed as one more term, so a search in one part reads nothing of the others. */
export function indexedTerms(row: { collection: string; place: string; words: string }): string {
  const terms = [row.place.slice(0, row.place.indexOf(":")), ...termsOf(row.words)];
  let bytes = 0;
  const fits = (term: string): boolean => {
    bytes += 3 * term.length + 20;
    return bytes < MOST_TERM_BYTES;
  };
  return ownTerms(row.collection, terms.filter(fits)).join(" ");
}

/** One statement for lists of any length, since each new statement is prepared and kept. */
export function isAmong(db: Db, column: string, values: readonly (string | number)[]): RawBuilder<boolean> {
  return isSqlite(db)
    ? sql`${sql.ref(column)} in (select value from json_each(${JSON.stringify(values)}))`
    : sql`${sql.ref(column)} = any(${values})`;
}
