import { sql } from "kysely";
import { find } from "../../search/find.js";
import type { Collection, Entry, FindOptions, Found, Index, Indexed, Stored } from "../../search/types.js";
import { isSqlite } from "../sql/lock.js";
import type { Db } from "../sql/prepared.js";
import { removeEntries, type Selection, writerOf } from "./entries.js";
import { collectionId, idOf, isAmong, ownTerms, partId, placeOf } from "./names.js";

export interface Search {
  /** All or nothing. */
  put(collection: Collection, entries: readonly Entry[]): Promise<void>;
  remove(collection: Collection, which: Selection): Promise<void>;
  removeTenant(tenant: string): Promise<void>;
  /** Entries that share a term with the query, the best first. Several collections are searched as one. */
  find(within: Collection | readonly Collection[], query: string, options: FindOptions): Promise<Found[]>;
  get(collection: Collection, keys: readonly string[]): Promise<Stored[]>;
  /** Up to `limit` entries that follow the one with the key `after`, in a fixed order, with their vectors. */
  page(collection: Collection, limit: number, after?: string): Promise<(Stored & { vector?: string })[]>;
  /** An entry that has been replaced since it was read gets none. */
  setVectors(collection: Collection, vectors: readonly (readonly [Stored, string])[]): Promise<void>;
}

export function search(db: Db): Search {
  return {
    put: (collection, entries) => db.transaction().execute(writerOf(collection, entries)),
    remove: (collection, which) => removeEntries(db, collection, which),
    async removeTenant(tenant) {
      await db.deleteFrom("search_entries").where("tenant", "=", tenant).execute();
    },
    find: (within, query, options) =>
      find(
        [within].flat().map((collection) => indexOf(db, collectionId(collection))),
        query,
        options,
      ),
    async get(collection, keys) {
      const found = await readEntries(db, collectionId(collection), "slot", keys.map(idOf));
      return found.map(({ entry }) => entry);
    },
    async page(collection, limit, after) {
      const rows = await entriesIn(db, collectionId(collection))
        .select(["body", "vector"])
        .where("slot", ">", after === undefined ? "" : idOf(after))
        .orderBy("slot")
        .limit(limit)
        .execute();
      return rows.map(({ body, vector }) => ({ ...JSON.parse(body), vector: vector ?? undefined }));
    },
    async setVectors(collection, vectors) {
      const id = collectionId(collection);
      await db.transaction().execute(async (tx) => {
        for (const [entry, vector] of vectors) {
          const same = { collection: id, slot: idOf(entry.key), body: JSON.stringify(entry) };
          await tx
            .updateTable("search_entries")
            .set({ vector })
            .where((eb) => eb.and(same))
            .execute();
        }
      });
    },
  };
}

function entriesIn(db: Db, collection: string) {
  return db.selectFrom("search_entries").where("collection", "=", collection);
}

async function readEntries(
  db: Db,
  collection: string,
  column: "id" | "slot" | "place",
  values: readonly (string | number)[],
): Promise<Indexed[]> {
  if (values.length === 0) return [];
  // With ids, the collection is checked afterwards, lest the database read through all of it to find them.
  const rows = await (column === "id" ? db.selectFrom("search_entries") : entriesIn(db, collection))
    .select(["id", "collection", "words", "body"])
    .where(isAmong(db, column, values))
    .execute();
  const own = rows.filter((row) => row.collection === collection);
  return own.map(({ id, words, body }) => ({ id, words, entry: JSON.parse(body) }));
}

function indexOf(db: Db, collection: string): Index {
  return {
    async sample(most) {
      const rows = await entriesIn(db, collection)
        .select(["slot", "words"])
        .orderBy("slot")
        .limit(most)
        .execute();
      // The share of all possible slots that the sample spans is the share of the collection that it holds.
      const share = Number.parseInt(rows[most - 1]?.slot ?? "", 16) / 2 ** 128;
      return { size: rows.length < most ? rows.length : most / share, words: rows.map(({ words }) => words) };
    },
    async holders(lists, most, part) {
      if (lists.length === 0) return [];
      const narrowing = part === undefined ? [] : [partId(part)];
      const all = lists.map((terms) => ownTerms(collection, [...terms, ...narrowing]));
      // Terms hold only letters, digits and marks, so none can end its quotes.
      const query = isSqlite(db)
        ? sql<{ ids: string }>`select (select json_group_array(rowid)
            from (select rowid from search_index where search_index match asked.value limit ${most})) as ids
          from json_each(${JSON.stringify(all.map((terms) => `"${terms.join('" AND "')}"`))}) as asked order by key`
        : sql<{ ids: string }>`select to_json(array(
            select id from search_entries where terms @@ asked.value::tsquery limit ${most}))::text as ids
          from unnest(${all.map((terms) => `'${terms.join("' & '")}'`)}::text[])
            with ordinality as asked (value, key) order by key`;
      return (await query.execute(db)).rows.map(({ ids }) => JSON.parse(ids));
    },
    read: (ids) => readEntries(db, collection, "id", ids),
    readAt: (places) => readEntries(db, collection, "place", places.map(placeOf)),
  };
}
