import { sql } from "kysely";
import type { IndexRows, RunEnd } from "../views/index-rows.js";
import { putCached } from "./cache.js";
import type { Tables } from "./formats/schema.js";
import { learn } from "./learning.js";
import { recordCall } from "./ledger.js";
import { bucketOf } from "./overview.js";
import { notices } from "./server/notices.js";
import { type Db, prepared } from "./sql/prepared.js";
import { insert, remove } from "./sql/rows.js";
import { writeThread } from "./threads/write.js";
import { writeUnchecked } from "./unchecked.js";
import { settleWrite } from "./write-keys.js";

export type IndexWriter = (tx: Db, tenant: string, run: string, at: number, rows: IndexRows) => Promise<void>;

/** Writes what a commit changes outside the journal, in that commit's transaction. */
export function indexWriter(db: Db): IndexWriter {
  const deleteAsk = prepared(({ run, path }: { run: string; path: string }) =>
    db.deleteFrom("asks").where("run", "=", run).where("path", "=", path),
  );
  const countEnd = prepared((row: Tables["run_days"]) =>
    db
      .insertInto("run_days")
      .values(row)
      .onConflict((conflict) =>
        conflict.columns(["tenant", "day", "status", "bucket"]).doUpdateSet({
          runs: sql`run_days.runs + 1`,
          first_try: sql`run_days.first_try + excluded.first_try`,
          replanned: sql`run_days.replanned + excluded.replanned`,
          intervened: sql`run_days.intervened + excluded.intervened`,
        }),
      ),
  );
  return async (tx, tenant, run, at, rows) => {
    for (const [path, ask] of rows.asks) {
      await deleteAsk(tx, { run, path });
      if (!ask) continue;
      const row = { tenant, run, path, id: ask.id, addressee: ask.to ?? null, body: JSON.stringify(ask) };
      await insert(tx, "asks", row);
    }
    for (const change of rows.writes) await settleWrite(tx, change, at);
    for (const { rejection, ...about } of rows.rejections)
      await insert(tx, "rejections", {
        tenant,
        run,
        ...about,
        at: rejection.at,
        body: JSON.stringify(rejection),
      });
    for (const call of rows.calls) await recordCall(tx, tenant, run, call);
    for (const path of rows.lifted) await remove(tx, "holds", { run, path });
    if (rows.unchecked || rows.checked.length > 0) await writeUnchecked(tx, tenant, run, rows);
    for (const { id, body } of rows.relays)
      await insert(tx, "relays", { tenant, run, id, body: JSON.stringify(body) });
    for (const lesson of rows.lessons) await learn(tx, tenant, lesson, at);
    for (const row of rows.cached) await putCached(tx, tenant, row);
    for (const { id, body } of rows.notices) await notices(tx).add(tenant, id, body, at);
    if (rows.thread) await writeThread(tx, tenant, run, at, rows.thread);
    if (rows.end) await countEnd(tx, tallyOf(tenant, rows.status, rows.end));
  };
}

function tallyOf(
  tenant: string,
  status: string,
  { day, ms, firstTry, replanned, intervened }: RunEnd,
): Tables["run_days"] {
  return {
    tenant,
    day,
    status,
    bucket: bucketOf(ms),
    runs: 1,
    first_try: Number(firstTry),
    replanned: Number(replanned),
    intervened: Number(intervened),
  };
}
