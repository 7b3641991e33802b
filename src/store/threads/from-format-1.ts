import { sql } from "kysely";
import { isForRequester } from "../../core/policy/asks.js";
import type { Exchange } from "../../core/thread/earlier.js";
import type { TurnEnd } from "../../views/messages.js";
import type { Ask } from "../../views/types.js";
import type { RunRow } from "../formats/schema.js";
import type { Db } from "../sql/prepared.js";
import { rowsOf, update } from "../sql/rows.js";
import { addMessage } from "./write.js";

type OldRun = Pick<RunRow, "key" | "tenant" | "id" | "name" | "request" | "requester" | "status"> & {
  thread: string;
  exchange: string | null;
  started_at: number;
  updated_at: number;
};

const PAGE = 500;

/** Format 1 kept a finished turn's request and answer on its run. This makes messages of them, and of the other turns' requests. */
export async function messagesFromRuns(tx: Db): Promise<void> {
  for (let after = ""; ; ) {
    const page = sql<OldRun>`select * from runs where thread is not null and key > ${after} order by key limit ${PAGE}`;
    const { rows } = await page.execute(tx);
    for (const run of rows) await addTurn(tx, run);
    if (rows.length < PAGE) break;
    after = rows.at(-1)?.key ?? "";
  }
}

async function addTurn(tx: Db, run: OldRun): Promise<void> {
  const { tenant, thread, key, status, name } = run;
  const { request = JSON.parse(run.request), answer }: Partial<Exchange> = JSON.parse(run.exchange ?? "{}");
  const known = await rowsOf(tx, "threads", { tenant, id: thread }).select("id").executeTakeFirst();
  const by = run.requester ?? "";
  await addMessage(tx, run, { from: "requester", by, words: request, opens: true }, run.started_at, run);
  // The server had no such thread, so nobody could read it there. That stays so.
  if (!known) await update(tx, "threads", { tenant, id: thread }, { owner: "" });
  if (answer !== undefined)
    await addMessage(tx, run, { from: "system", by: name, words: answer }, run.updated_at, run);
  if (status === "done" || status === "failed" || status === "cancelled") {
    const ending: TurnEnd = { status, writes: [], moreWrites: 0 };
    await update(tx, "messages", { run: key, opens: 1 }, { ending: JSON.stringify(ending) });
  }
  for (const { path, body } of await rowsOf(tx, "asks", { run: key }).select(["path", "body"]).execute()) {
    const ask: Ask = { ...JSON.parse(body), thread };
    await update(tx, "asks", { run: key, path }, { body: JSON.stringify(ask) });
    if (isForRequester(ask) && ask.to === ask.requester)
      await addMessage(
        tx,
        run,
        { from: "system", by: name, words: ask.message, ask: ask.id },
        run.updated_at,
        run,
      );
  }
}
