/**
 * Members' records. Good results, and those of runs with no requester, share a row. Each person's bad results, and
 * their latest rating, have rows of their own, so that no one person can decide a record for everybody.
 */

import { sql } from "kysely";
import { remembered } from "../core/collections/maps.js";
import { type MemberRecord, recordFor, type Share } from "../core/policy/records.js";
import type { ResultLesson } from "../learning/lessons.js";
import { tenantLock, underLock } from "./sql/lock.js";
import type { Db } from "./sql/prepared.js";
import { rowsOf, upsert } from "./sql/rows.js";

/** Each result for a kind of request fades all the earlier ones by this much: to half after 23. */
const FADE = 0.97;
/** After this many results, what a person added has faded to less than a hundredth of one. */
const FORGOTTEN_AFTER = 300;

export const RECORDS_BY_PERSON: readonly string[] = [
  `create table records_2 (
    tenant text not null, kind text not null, member text not null, person text not null, opinion integer not null,
    good double precision not null, bad double precision not null, tick bigint not null,
    primary key (tenant, kind, member, person, opinion))`,
  "insert into records_2 select tenant, kind, member, '', 0, good, bad, tick from records",
  "drop table records",
  "alter table records_2 rename to records",
  "create index records_by_age on records (tenant, kind, tick)",
];

export interface Shares {
  readonly kind: string;
  readonly member: string;
  readonly shares: Share[];
}

/** By the router or team that the members worked for. */
export function memberRecords(db: Db) {
  // Records fade by the number of later results, not by time. A row's counts are as of its own last result.
  const faded = async (tenant: string, kind?: string): Promise<Shares[]> => {
    const rows = await rowsOf(db, "records", { tenant, kind }).selectAll().execute();
    const clocks = new Map<string, number>();
    for (const row of rows) clocks.set(row.kind, Math.max(clocks.get(row.kind) ?? 0, row.tick));
    const records = new Map<string, Shares>();
    for (const { kind, member, person, good, bad, tick } of rows) {
      const left = FADE ** ((clocks.get(kind) ?? tick) - tick);
      const { shares } = remembered(records, JSON.stringify([kind, member]), () => ({
        kind,
        member,
        shares: [],
      }));
      shares.push({ person: person || undefined, good: good * left, bad: bad * left });
    }
    return [...records.values()];
  };
  return {
    /** Each member's record, as it counts in this requester's runs. */
    async of(tenant: string, kind: string, requester?: string): Promise<ReadonlyMap<string, MemberRecord>> {
      const all = await faded(tenant, kind);
      return new Map(all.map(({ member, shares }) => [member, recordFor(shares, requester)]));
    },

    all: (tenant: string) => faded(tenant),

    /** For what is learned outside a run, such as feedback. */
    add: (tenant: string, lesson: ResultLesson) =>
      underLock(db, tenantLock(tenant), (tx) => learnResult(tx, tenant, lesson)),
  };
}

export async function learnResult(tx: Db, tenant: string, lesson: ResultLesson): Promise<void> {
  const { kind, member, result, source } = lesson;
  const isOpinion = source?.isOpinion ?? false;
  const person = source && (isOpinion || result === "bad") ? source.person : "";
  const now = sql<number>`(select coalesce(max(tick), 0) from records where tenant = ${tenant} and kind = ${kind})`;
  // A rating is no new result, so it fades nothing. It takes the place of the person's last.
  const tick = isOpinion ? now : sql<number>`${now} + 1`;
  const carried = (count: "good" | "bad") => {
    const [old, added] = [sql.ref(`records.${count}`), sql.ref<number>(`excluded.${count}`)];
    const gap = sql`(excluded.tick - records.tick)`;
    // PostgreSQL fails on an underflow, so what has faded to nothing is set to nothing.
    const faded = sql`case when ${gap} > 1000 or ${old} < 1e-9 then 0 else ${old} * power(${sql.lit(FADE)}, ${gap}) end`;
    return isOpinion ? added : sql<number>`${faded} + ${added}`;
  };
  const counts = { good: Number(result === "good"), bad: Number(result === "bad") };
  const row = { tenant, kind, member, person, opinion: Number(isOpinion), tick, ...counts };
  const change = { tick: sql<number>`excluded.tick`, good: carried("good"), bad: carried("bad") };
  await upsert(tx, "records", ["tenant", "kind", "member", "person", "opinion"], row, change);
  if (!person) return;
  await tx
    .deleteFrom("records")
    .where((eb) => eb.and({ tenant, kind }))
    .where("person", "!=", "")
    .where("tick", "<", sql<number>`${now} - ${sql.lit(FORGOTTEN_AFTER)}`)
    .execute();
}
