/** Rejected tool calls, so that a new run which asks for the same is not taken for a fresh request. */

import { MOST_REJECTIONS, type Rejection } from "../core/policy/rejections.js";
import type { Db } from "./sql/prepared.js";
import { rowsOf } from "./sql/rows.js";

export const REJECTIONS_TABLE: readonly string[] = [
  `create table rejections (
    tenant text not null, run text not null, ask text not null, matter text not null, at bigint not null,
    body text not null, primary key (run, ask))`,
  "create index rejections_by_matter on rejections (tenant, matter, at)",
];

/** The latest in runs other than the one with this key. */
export async function rejectionsOf(
  db: Db,
  tenant: string,
  matter: string,
  run: string,
): Promise<Rejection[]> {
  const rows = await rowsOf(db, "rejections", { tenant, matter })
    .select("body")
    .where("run", "!=", run)
    .orderBy("at", "desc")
    .limit(MOST_REJECTIONS)
    .execute();
  return rows.map(({ body }) => JSON.parse(body));
}
