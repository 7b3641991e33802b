/** Messages are searched in two collections: their thread's, and for a requester's own, that of all that they have said. */

import { type SqlBool, sql } from "kysely";
import { groupBy } from "../../core/collections/maps.js";
import type { Sender } from "../../core/thread/earlier.js";
import { say } from "../../core/words/say.js";
import { piecesOf } from "../../search/pieces.js";
import type { Collection, Entry } from "../../search/types.js";
import { putEntries, removeEntries } from "../search/entries.js";
import { lock, tenantLock, underLock } from "../sql/lock.js";
import type { Db } from "../sql/prepared.js";
import { rowsOf, update } from "../sql/rows.js";
import type { MessageTables } from "./tables.js";
import type { ThreadRef } from "./write.js";

/** A search gives a piece of a long message. */
const PIECE = 1000;
const AT_ONCE = 200;
const HAS_NO_RUN = sql<SqlBool>`not exists (select 1 from runs where runs.key = messages.run)`;

export function saidInThread({ tenant, thread }: ThreadRef): Collection {
  return { tenant, name: `thread ${thread}` };
}

export function saidBy(tenant: string, requester: string): Collection {
  return { tenant, name: `said ${requester}` };
}

/** What a search of either gives. */
export type SaidData = {
  readonly thread: string;
  readonly seq: number;
  readonly from: Sender;
  readonly text: string;
  readonly at: number;
};

/** The keys of one message's entries. */
export function keysOfMessage(thread: string, seq: number, text: string): string[] {
  return Array.from(piecesOf(text, PIECE), (_, piece) => keyOf(thread, seq, piece));
}

function keyOf(thread: string, seq: number, piece: number): string {
  return JSON.stringify([thread, seq, piece]);
}

type Row = MessageTables["messages"];

/** A message gets its number only in its commit, so it is indexed afterwards: before any search that could find it. */
export async function indexMessages(
  db: Db,
  where: ThreadRef | { tenant: string; author: string },
): Promise<void> {
  for (let count = AT_ONCE; count === AT_ONCE; ) {
    const pending = rowsOf(db, "messages", where).selectAll().where(sql<boolean>`indexed = 0`);
    const rows = await pending.orderBy("seq").limit(AT_ONCE).execute();
    count = rows.length;
    if (count === 0) return;
    await underLock(db, tenantLock(where.tenant), async (tx) => {
      for (const [thread, some] of groupBy(rows, (row) => row.thread)) {
        // One that has been pruned or indexed meanwhile is left out.
        const marked = tx.updateTable("messages").set({ indexed: 1 }).returningAll();
        const mine = marked.where((eb) => eb.and({ tenant: where.tenant, thread, indexed: 0 }));
        const still = await mine
          .where(
            "seq",
            "in",
            some.map(({ seq }) => seq),
          )
          .execute();
        for (const { collection, entries } of entriesOf(still)) await putEntries(tx, collection, entries);
      }
    });
  }
}

/** Deletes the messages of runs that are being pruned, with what staff wrote in those threads before then. */
export async function pruneMessages(tx: Db, runs: readonly string[], before: number): Promise<void> {
  const threads = await tx
    .selectFrom("messages")
    .select(["tenant", "thread"])
    .distinct()
    .where("run", "in", runs)
    .execute();
  // In the order in which commits take them, which a database's collation need not give.
  for (const tenant of [...new Set(threads.map(({ tenant }) => tenant))].sort())
    await lock(tx, tenantLock(tenant));
  for (const { tenant, thread } of threads) {
    const open = rowsOf(tx, "messages", { tenant, thread })
      .select("seq")
      .where(sql<boolean>`opens = 1 and ending is null`);
    const deleted = await tx
      .deleteFrom("messages")
      .where((eb) => eb.and({ tenant, thread }))
      .where((eb) => eb("run", "in", runs).or(eb.and([HAS_NO_RUN, eb("at", "<=", before)])))
      // An unread message still holds the writes of unfinished turns. It goes when they do.
      .where((eb) => eb("unread", "=", 0).or(eb.not(eb.exists(open))))
      .returningAll()
      .execute();
    // The id of a pruned run may be used again.
    const kept = tx.updateTable("messages").set({ given_id: null }).where("run", "in", runs);
    await kept.where((eb) => eb.and({ tenant, thread })).execute();
    for (const { collection, entries } of entriesOf(deleted))
      await removeEntries(tx, collection, { keys: entries.map(({ key }) => key) });
    await update(tx, "threads", { tenant, id: thread }, { summary: null, summarised: 0 });
  }
}

/** For the messages of one thread. */
function entriesOf(rows: readonly Row[]): { collection: Collection; entries: Entry[] }[] {
  const [first] = rows;
  if (!first) return [];
  const piecesIn = (row: Row, position: number): Entry[] => {
    const { thread, seq, sender: from, at } = row;
    return Array.from(piecesOf(say(JSON.parse(row.words)), PIECE), (text, piece) => {
      const data: SaidData = { thread, seq, from, text, at };
      return { key: keyOf(thread, seq, piece), text, data, part: thread, position };
    });
  };
  const theirs = rows.filter(({ sender, author }) => sender === "requester" && author !== "");
  return [
    { collection: saidInThread(first), entries: rows.flatMap((row) => piecesIn(row, row.seq)) },
    ...Array.from(
      groupBy(theirs, ({ author }) => author),
      ([author, own]) => ({
        collection: saidBy(first.tenant, author),
        // A requester's next message is usually the next but one.
        entries: own.flatMap((row) => piecesIn(row, Math.ceil(row.seq / 2))),
      }),
    ),
  ];
}
