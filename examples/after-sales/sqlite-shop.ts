import { readFileSync } from "node:fs";
import Database from "better-sqlite3";
import { z } from "zod";
import { Records } from "./records.js";
import { carryOut, Denial } from "./rules.js";
import type { Change, Ruling, Shop } from "./shop.js";

export interface LocalShop extends Shop {
  /** Everything, as it stands now. */
  records(): Records;
  /** The cases that were handed over to the staff. */
  cases(): { user_id: string; summary: string }[];
  close(): void;
}

export function readRecords(file: string): Records {
  try {
    return Records.parse(JSON.parse(readFileSync(file, "utf8")));
  } catch (error) {
    const why =
      error instanceof z.ZodError ? z.prettifyError(new z.ZodError(error.issues.slice(0, 5))) : error;
    throw new Error(`${file} is not a shop in the shape of shop.json.\n${why}`, { cause: error });
  }
}

/** A shop in a SQLite file, which several processes may share, or in ":memory:". `seed` fills a new one. */
export function openShop(file: string, seed: Records): LocalShop {
  const db = new Database(file);
  db.exec("create table if not exists records (kind text, id text, json text, primary key (kind, id))");
  const one = db
    .prepare<[string, string], string>("select json from records where kind = ? and id = ?")
    .pluck();
  const many = db.prepare<[string], { id: string; json: string }>(
    "select id, json from records where kind = ?",
  );
  const replace = db.prepare("replace into records values (?, ?, ?)");

  const put = (kind: string, id: string, record: object) => replace.run(kind, id, JSON.stringify(record));
  const all = (kind: string) =>
    Object.fromEntries(many.all(kind).map(({ id, json }) => [id, JSON.parse(json)]));
  function get<Kind extends keyof Records>(kind: Kind, id: string): Records[Kind][string] | undefined {
    const json = one.get(kind, id);
    return json === undefined ? undefined : JSON.parse(json);
  }

  db.transaction(() => {
    if (db.prepare("select 1 from records").get()) return;
    for (const [kind, records] of Object.entries(seed)) {
      for (const [id, record] of Object.entries(records)) put(kind, id, record);
    }
  }).immediate();

  const lookups = {
    user: (id: string) => get("users", id),
    order: (id: string) => get("orders", id),
    product: (id: string) => get("products", id),
  };
  const rule = db.transaction((change: Change, save: boolean): Ruling => {
    try {
      const { user, order, receipt } = carryOut(change, lookups);
      if (save) put("users", user.user_id, user);
      if (save && order) put("orders", order.order_id, order);
      return { ok: true, receipt };
    } catch (error) {
      if (error instanceof Denial) return { ok: false, code: error.code, message: error.message };
      throw error;
    }
  });

  return {
    ...lookups,
    parcel: (id) => get("parcels", id),
    catalog: () => Object.fromEntries(Object.entries(all("products")).map(([id, { name }]) => [id, name])),
    quote: (change) => rule(change, false),
    apply: (change) => rule.immediate(change, true),
    handOver: ({ key, ...request }) => void put("cases", key, request),
    records: () => ({
      users: all("users"),
      orders: all("orders"),
      products: all("products"),
      parcels: all("parcels"),
    }),
    cases: () => Object.values(all("cases")),
    close: () => void db.close(),
  };
}
