/** Changes to the entries. None reads a row, so they can be sent with a commit. */
import { sql } from "kysely";
import { wordsOf } from "../../search/terms.js";
import type { Collection, Entry } from "../../search/types.js";
import { isSqlite } from "../sql/lock.js";
import type { Db } from "../sql/prepared.js";
import { collectionId, idOf, indexedTerms, isAmong, partId, placeOf } from "./names.js";

export type Selection = { readonly keys: readonly string[] } | { readonly part: string } | "all";

export async function putEntries(tx: Db, collection: Collection, entries: readonly Entry[]): Promise<void> {
  await writerOf(collection, entries)(tx);
}

/** Works out the terms now, so that the transaction that writes them is short. */
export function writerOf(into: Collection, entries: readonly Entry[]): (tx: Db) => Promise<void> {
  const collection = collectionId(into);
  const bySlot = new Map(entries.map((entry) => [idOf(entry.key), entry]));
  const rows = Array.from(bySlot, ([slot, { text, ...kept }]) => {
    const row = { collection, slot, place: placeOf(kept), words: wordsOf(text), body: JSON.stringify(kept) };
    return { ...row, terms: indexedTerms(row) };
  });
  const replacing = sql`on conflict (collection, slot) do update
    set place = excluded.place, words = excluded.words, body = excluded.body, vector = null`;
  return async (tx) => {
    if (!isSqlite(tx)) {
      await sql`insert into search_entries (tenant, collection, slot, place, words, body, terms)
        select ${into.tenant}, collection, slot, place, words, body, array_to_tsvector(string_to_array(terms, ' '))
        from json_to_recordset(${JSON.stringify(rows)})
          as (collection text, slot text, place text, words text, body text, terms text)
        ${replacing}, terms = excluded.terms`.execute(tx);
      return;
    }
    await sql`insert into search_entries (tenant, collection, slot, place, words, body)
      select ${into.tenant}, ${collection}, value ->> 0, value ->> 1, value ->> 2, value ->> 3
      from json_each(${JSON.stringify(rows.map(({ slot, place, words, body }) => [slot, place, words, body]))})
      where true ${replacing}`.execute(tx);
    // In one statement, since FTS5 writes out a new segment at each.
    await sql`insert or replace into search_index (rowid, terms)
      select entry.id, value ->> 1 from json_each(${JSON.stringify(rows.map(({ slot, terms }) => [slot, terms]))})
      cross join search_entries as entry on collection = ${collection} and slot = value ->> 0`.execute(tx);
  };
}

export async function removeEntries(tx: Db, collection: Collection, which: Selection): Promise<void> {
  const all = tx.deleteFrom("search_entries").where("collection", "=", collectionId(collection));
  if (which === "all") await all.execute();
  else if ("keys" in which) await all.where(isAmong(tx, "slot", which.keys.map(idOf))).execute();
  else await all.where((eb) => eb.between("place", partId(which.part), `${partId(which.part)};`)).execute();
}

/** For entries that were copied into PostgreSQL from SQLite, which keeps their terms apart from them. */
export async function indexCopiedEntries(tx: Db): Promise<void> {
  const entries = tx
    .selectFrom("search_entries")
    .select(["id", "collection", "place", "words"])
    .orderBy("id");
  for (let after = 0; ; ) {
    const rows = await entries.where("id", ">", after).limit(200).execute();
    const last = rows.at(-1);
    if (!last) {
      await sql`select setval(pg_get_serial_sequence('search_entries', 'id'), ${after + 1})`.execute(tx);
      return;
    }
    const given = JSON.stringify(rows.map((row) => ({ id: row.id, terms: indexedTerms(row) })));
    await sql`update search_entries set terms = array_to_tsvector(string_to_array(given.terms, ' '))
      from json_to_recordset(${given}) as given (id bigint, terms text) where given.id = search_entries.id`.execute(
      tx,
    );
    after = last.id;
  }
}
