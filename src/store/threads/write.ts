/** Changes to a thread's messages. None reads a row, so they can be sent with a commit. Each needs the tenant's lock. */

import { type RawBuilder, sql } from "kysely";
import { preview } from "../../core/json.js";
import { say } from "../../core/words/say.js";
import type { NewMessage, ThreadRows } from "../../views/messages.js";
import type { Db } from "../sql/prepared.js";
import { insert, rowsOf, update, upsert } from "../sql/rows.js";

const TITLE_LENGTH = 80;

export interface ThreadRef {
  readonly tenant: string;
  readonly thread: string;
}

type RunRef = { readonly key: string; readonly id: string; readonly name: string };

/** Makes the thread if this is its first message. Its first requester owns it. */
export async function addMessage(
  tx: Db,
  { tenant, thread }: ThreadRef,
  { from, by, words, opens, ask, id, unread }: NewMessage,
  at: number,
  run?: RunRef,
): Promise<void> {
  const owner = from === "requester" ? by : "";
  const title = JSON.stringify(opens ? preview(say(words), TITLE_LENGTH) : "");
  const name = run?.name ?? null;
  await upsert(
    tx,
    "threads",
    ["tenant", "id"],
    { tenant, id: thread, owner, title, name, seq: 1, created_at: at, updated_at: at },
    {
      seq: sql`threads.seq + 1`,
      owner: sql`case when threads.name is null and threads.owner = '' then excluded.owner else threads.owner end`,
      name: sql`coalesce(excluded.name, threads.name)`,
      title: sql`case when threads.title = '""' then excluded.title else threads.title end`,
      updated_at: at,
    },
  );
  await insert(tx, "messages", {
    tenant,
    thread,
    seq: rowsOf(tx, "threads", { tenant, id: thread }).select("seq"),
    sender: from,
    author: by,
    words: JSON.stringify(words),
    at,
    run: run?.key ?? null,
    run_id: run?.id ?? null,
    name,
    opens: Number(opens ?? false),
    ask: ask ?? null,
    given_id: id ?? null,
    unread: Number(unread ?? false),
    read_for: null,
    ending: null,
    indexed: 0,
  });
}

export async function writeThread(
  tx: Db,
  tenant: string,
  key: string,
  at: number,
  rows: ThreadRows,
): Promise<void> {
  const { thread, run, added, read, end, summary } = rows;
  for (const message of added) await addMessage(tx, { tenant, thread }, message, at, { key, ...run });
  for (const one of read)
    await tx
      .updateTable("messages")
      .set({ unread: 0, read_for: one.turns ? JSON.stringify(one.turns) : null })
      .where((eb) => eb.and({ tenant, thread }))
      .where(UNREAD)
      .where((eb) => ("ask" in one ? eb("ask", "=", one.ask) : eb("seq", "in", one.messages)))
      .execute();
  if (end !== undefined)
    await update(tx, "messages", { run: key, opens: 1 }, { ending: end && JSON.stringify(end) });
  if (!summary) return;
  await tx
    .updateTable("threads")
    .set({ summary: JSON.stringify(summary.text), summarised: summary.upTo })
    .where((eb) => eb.and({ tenant, id: thread }).and("summarised", "<", summary.upTo))
    .execute();
}

/** With a literal, since a database uses a partial index only for a condition that it can see in the statement. */
const UNREAD: RawBuilder<boolean> = sql`unread = 1`;
