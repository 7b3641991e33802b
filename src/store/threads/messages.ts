import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import { ConvokeError } from "../../core/errors.js";
import { preview } from "../../core/json.js";
import type { Sender } from "../../core/thread/earlier.js";
import type { Language, Worded, Words } from "../../core/words/say.js";
import { inLanguage, say } from "../../core/words/say.js";
import { compact, iso } from "../../views/asks.js";
import { messageNotice, type Notice } from "../../views/index-rows.js";
import type { NewMessage, TurnEnd } from "../../views/messages.js";
import type { Ask, ThreadMessage } from "../../views/types.js";
import { notices } from "../server/notices.js";
import { tenantLock, underLock } from "../sql/lock.js";
import type { Db } from "../sql/prepared.js";
import { remove, rowsOf, update, upsert } from "../sql/rows.js";
import { indexMessages } from "./indexing.js";
import type { MessageTables } from "./tables.js";
import type { ThreadRef } from "./write.js";
import { addMessage } from "./write.js";
export interface StoredMessage {
  readonly seq: number;
  readonly from: Sender;
  readonly by: string;
  readonly words: Words;
  readonly at: number;
  readonly run?: { readonly key: string; readonly id: string; readonly name: string };
  readonly opens: boolean;
  readonly unread: boolean;
  readonly ask?: string;
  readonly end?: TurnEnd;
}

export interface MessagePage {
  readonly after?: number;
  readonly before?: number;
  /** Gives the last of those, and not the first. */
  readonly latest?: boolean;
  readonly limit: number;
}

export interface ThreadStanding {
  readonly seq: number;
  /** Present where only this requester may send to it. */
  readonly claimedBy?: string;
  readonly staff?: string;
  readonly summary?: string;
  readonly summarised: number;
}

/** An approver is shown this many, each up to this long. The thread has the rest. */
const SAID_SINCE = { messages: 20, length: 2000 };

export function messages(db: Db) {
  const of = ({ tenant, thread }: ThreadRef) => rowsOf(db, "messages", { tenant, thread }).selectAll();
  const all = async (query: ReturnType<typeof of>): Promise<StoredMessage[]> =>
    (await query.execute()).map(messageOf);
  return {
    /** Oldest first. */
    async page(ref: ThreadRef, { after = 0, before, latest, limit }: MessagePage): Promise<StoredMessage[]> {
      const later = of(ref).where("seq", ">", after);
      const between = before === undefined ? later : later.where("seq", "<", before);
      const found = await all(between.orderBy("seq", latest ? "desc" : "asc").limit(limit));
      return latest ? found.reverse() : found;
    },

    async standing({ tenant, thread }: ThreadRef): Promise<ThreadStanding> {
      const row = await rowsOf(db, "threads", { tenant, id: thread }).selectAll().executeTakeFirst();
      if (!row) return { seq: 0, summarised: 0 };
      const { seq, claimed, owner, staff, summary, summarised } = row;
      return {
        seq,
        claimedBy: claimed ? owner : undefined,
        staff: staff ?? undefined,
        summary: summary === null ? undefined : JSON.parse(summary),
        summarised,
      };
    },

    /** The request of the run with this key. */
    requestOf: async (run: string): Promise<StoredMessage | undefined> =>
      (await all(rowsOf(db, "messages", { run, opens: 1 }).selectAll()))[0],

    /** A reply. A turn's request has its run's id, which only keeps a reply from taking the same. */
    /** The number of the requester's latest message to the run with this key. */
    async lastSentTo(run: string): Promise<number | undefined> {
      const sent = rowsOf(db, "messages", { run, sender: "requester" }).select("seq");
      return (await sent.orderBy("seq", "desc").limit(1).executeTakeFirst())?.seq;
    },

    withId: async (ref: ThreadRef, id: string): Promise<StoredMessage | undefined> =>
      (await all(of(ref).where("given_id", "=", id).where("opens", "=", 0)))[0],

    hasStaffAfter: async (ref: ThreadRef, seq: number): Promise<boolean> =>
      (await all(of(ref).where("seq", ">", seq).where("sender", "=", "staff").orderBy("seq").limit(1)))
        .length > 0,

    /** The requests of the turns that have not ended, oldest first. */
    openTurns: (ref: ThreadRef): Promise<StoredMessage[]> =>
      all(of(ref).where(sql<boolean>`opens = 1 and ending is null`).orderBy("seq")),

    /** The questions and confirmations that are still open, oldest first. */
    openAsks: ({ tenant, thread }: ThreadRef): Promise<StoredMessage[]> => {
      const runs = rowsOf(db, "messages", { tenant, thread }).where(
        sql<boolean>`opens = 1 and ending is null`,
      );
      const ids = sql<string>`(select id from asks where asks.run = messages.run)`;
      const put = db.selectFrom("messages").selectAll().where("run", "in", runs.select("run"));
      return all(put.where("ask", "in", ids).orderBy("seq"));
    },

    /**
     * The messages after a run's request that nobody has read with that run in view. `isMoving` says whether one's own
     * run may be about to.
     */
    async unreadAfter({ tenant, thread }: ThreadRef, { key, id }: { key: string; id: string }) {
      const request = rowsOf(db, "messages", { run: key, opens: 1 }).select("seq");
      const rows = await rowsOf(db, "messages", { tenant, thread })
        .select(["seq", "run", "ask", "at", "read_for"])
        .select(sql<string | null>`(select status from runs where runs.key = messages.run)`.as("status"))
        .where(sql<boolean>`(unread = 1 or read_for is not null)`)
        .where("seq", ">", request)
        .orderBy("seq")
        .execute();
      return rows.flatMap(({ status, read_for: turns, ...message }) =>
        turns !== null && JSON.parse(turns).includes(id)
          ? []
          : { ...message, isMoving: turns === null && status === "running" },
      );
    },

    /** What others have said after an ask's run began, for whoever decides it. */
    async saidSince(ref: ThreadRef, run: string, language?: Language): Promise<ThreadMessage[]> {
      const request = rowsOf(db, "messages", { run, opens: 1 }).select("seq");
      const since = of(ref).where("seq", ">", sql<number>`coalesce(${request}, 0)`);
      return (await all(since.orderBy("seq", "desc").limit(SAID_SINCE.messages))).reverse().map((message) => {
        const view = messageView(message, language);
        return { ...view, text: preview(view.text, SAID_SINCE.length) };
      });
    },

    index: indexMessages.bind(undefined, db),

    /** With `notifies`, webhooks are told of it. */
    post: (ref: ThreadRef, message: NewMessage, at: number, notifies = false): Promise<void> =>
      underLock(db, tenantLock(ref.tenant), async (tx) => {
        const { id, from, by, words } = message;
        const [sent] =
          id === undefined ? [] : await all(rowsOf(tx, "messages", { ...ref, given_id: id }).selectAll());
        if (sent?.from === from && sent.by === by && sent.words === words) return;
        if (sent)
          throw new ConvokeError("conflict", `Another message has the id "${id}". Give this one another id.`);
        await addMessage(tx, ref, message, at);
        if (notifies)
          await notices(tx).add(ref.tenant, randomUUID(), messageNotice(ref.thread, message, at), at);
      }),

    /** Gives the thread to staff, with its entry in the inbox. `by` is empty to ask for them, unless one has it. */
    takeOver: (
      { tenant, thread }: ThreadRef,
      by: string,
      ask: Ask & Worded,
      at: number,
      notifies = false,
    ): Promise<void> =>
      underLock(db, tenantLock(tenant), async (tx) => {
        const was = await rowsOf(tx, "threads", { tenant, id: thread }).select("staff").executeTakeFirst();
        if (!by && was && was.staff !== null) return;
        const row = { tenant, id: thread, owner: "", title: '""', staff: by, created_at: at, updated_at: at };
        await upsert(tx, "threads", ["tenant", "id"], row, { staff: by });
        const body = JSON.stringify(ask);
        const entry = { tenant, run: ask.id, path: "", id: ask.id, addressee: ask.to ?? null, body };
        await upsert(tx, "asks", ["run", "path"], entry, { body });
        const opened: Notice = { type: "ask.opened", at: iso(at), ask: inLanguage(ask) };
        if (notifies && !by) await notices(tx).add(tenant, randomUUID(), opened, at);
      }),

    handBack: ({ tenant, thread }: ThreadRef, ask: string): Promise<void> =>
      underLock(db, tenantLock(tenant), async (tx) => {
        await update(tx, "threads", { tenant, id: thread }, { staff: null });
        await remove(tx, "asks", { run: ask });
      }),
  };
}

export function messageOf(row: MessageTables["messages"]): StoredMessage {
  const { seq, sender: from, author: by, at, run: key, run_id: id, name, ask, ending } = row;
  return {
    seq,
    from,
    by,
    words: JSON.parse(row.words),
    at,
    run: key === null ? undefined : { key, id: id ?? "", name: name ?? "" },
    opens: row.opens === 1,
    unread: row.unread === 1,
    ask: ask ?? undefined,
    end: ending === null ? undefined : JSON.parse(ending),
  };
}

export function messageView(
  { seq, from, by, words, at, run, ask }: StoredMessage,
  language?: Language,
): ThreadMessage {
  return compact({ seq, from, by: by || from, text: say(words, language), at: iso(at), run: run?.id, ask });
}
