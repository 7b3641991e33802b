/** The plain statements on one table. Anything else is written with Kysely itself. */
import { type InsertObject, type Kysely, type SelectQueryBuilder, sql, type UpdateObject } from "kysely";
import type { Tables } from "../formats/schema.js";
import type { Db } from "./prepared.js";

type Table = keyof Tables;
/** The rows that have these values. A column that is undefined may hold anything. */
type Where<Name extends Table> = Partial<Tables[Name]>;
type Row = Record<string, unknown>;

/** Kysely cannot check a query whose table is a type parameter, so the signatures below do that for it. */
function untyped(db: Db): Kysely<Record<string, Row>> {
  return db as never;
}

export function rowsOf<Name extends Table>(
  db: Db,
  table: Name,
  where: Where<Name>,
): SelectQueryBuilder<Tables, Name, unknown>;
export function rowsOf(db: Db, table: string, where: Row): unknown {
  return untyped(db)
    .selectFrom(table)
    .where((eb) => eb.and(where));
}

export function insert<Name extends Table>(
  db: Db,
  table: Name,
  row: InsertObject<Tables, Name>,
): Promise<void>;
export async function insert(db: Db, table: string, row: Row): Promise<void> {
  await untyped(db).insertInto(table).values(row).execute();
}

/** Inserts the row. If the table has one with the same `key`, that one gets the change instead. */
export function upsert<Name extends Table>(
  db: Db,
  table: Name,
  key: readonly (keyof Tables[Name] & string)[],
  row: InsertObject<Tables, Name>,
  change: UpdateObject<Tables, Name>,
): Promise<void>;
export async function upsert(
  db: Db,
  table: string,
  key: readonly string[],
  row: Row,
  change: Row,
): Promise<void> {
  const inserted = untyped(db).insertInto(table).values(row);
  await inserted.onConflict((conflict) => conflict.columns(key).doUpdateSet(change)).execute();
}

export function update<Name extends Table>(
  db: Db,
  table: Name,
  where: Where<Name>,
  change: UpdateObject<Tables, Name>,
): Promise<void>;
export async function update(db: Db, table: string, where: Row, change: Row): Promise<void> {
  const changed = untyped(db).updateTable(table).set(change);
  await changed.where((eb) => eb.and(where)).execute();
}

export function remove<Name extends Table>(db: Db, table: Name, where: Where<Name>): Promise<void>;
export async function remove(db: Db, table: string, where: Row): Promise<void> {
  await untyped(db)
    .deleteFrom(table)
    .where((eb) => eb.and(where))
    .execute();
}

export async function countOf<Name extends Table>(
  rows: SelectQueryBuilder<Tables, Name, unknown>,
): Promise<number> {
  return Number((await rows.select(sql<number>`count(*)`.as("count")).executeTakeFirstOrThrow()).count);
}
