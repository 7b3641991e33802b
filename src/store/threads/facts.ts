/** The facts that are kept about each requester. */

import { sql } from "kysely";
import { tenantLock, underLock } from "../sql/lock.js";
import type { Db } from "../sql/prepared.js";
import { countOf, remove, rowsOf, upsert } from "../sql/rows.js";

export const MOST_FACTS = 30;

export type Person = { readonly tenant: string; readonly requester: string };

export interface StoredFact {
  readonly topic: string;
  readonly text: string;
  /** When it was said, or corrected. */
  readonly at: number;
  /** The run that kept it and the message that it quotes, or else who corrected it. */
  readonly source: {
    readonly run?: string;
    readonly thread?: string;
    readonly seq?: number;
    readonly by?: string;
  };
}

export interface FactTables {
  /** `body` is the text and the source, as JSON. */
  facts: Person & { topic: string; body: string; at: number };
  /** When a person's memory last had something deleted or corrected. Nothing said until then can become a fact. */
  forgettings: Person & { at: number };
}

export const FACT_TABLES: readonly string[] = [
  `create table facts (
    tenant text not null, requester text not null, topic text not null, body text not null, at bigint not null,
    primary key (tenant, requester, topic))`,
  `create table forgettings (
    tenant text not null, requester text not null, at bigint not null, primary key (tenant, requester))`,
  "create index messages_by_requester on messages (tenant, thread, author) where sender = 'requester'",
];

export function facts(db: Db) {
  return {
    /** The newest first. */
    async list(person: Person): Promise<StoredFact[]> {
      const rows = await rowsOf(db, "facts", person)
        .selectAll()
        .orderBy("at", "desc")
        .orderBy("topic")
        .execute();
      return rows.map(({ topic, body, at }) => ({ topic, ...JSON.parse(body), at }));
    },

    /** Facts are ordered by when they were said, so keeping one again, as after a crash, changes nothing. */
    keep: (person: Person, fact: StoredFact): Promise<"kept" | "outdated" | "forgotten" | "full"> =>
      underLock(db, tenantLock(person.tenant), async (tx) => {
        const forgot = await rowsOf(tx, "forgettings", person).select("at").executeTakeFirst();
        if (forgot && fact.at <= forgot.at) return "forgotten";
        const was = await rowsOf(tx, "facts", { ...person, topic: fact.topic })
          .select("at")
          .executeTakeFirst();
        if (was && was.at > fact.at) return "outdated";
        if (!was && (await countOf(rowsOf(tx, "facts", person))) >= MOST_FACTS) return "full";
        await put(tx, person, fact);
        return "kept";
      }),

    /** Deletes the fact of one topic, or with no topic all of them, and stores a correction if there is one. */
    forget: (person: Person, at: number, topic?: string, correction?: StoredFact): Promise<void> =>
      underLock(db, tenantLock(person.tenant), async (tx) => {
        await upsert(tx, "forgettings", ["tenant", "requester"], { ...person, at }, { at });
        await remove(tx, "facts", { ...person, topic });
        if (correction) await put(tx, person, correction);
      }),

    /** Whether the thread is shared, belongs to someone else, or has another requester's message. */
    async isReadByOthers({ tenant, requester }: Person, thread: string): Promise<boolean> {
      const theirs = rowsOf(db, "messages", { tenant, thread })
        .select("seq")
        .where(sql<boolean>`sender = 'requester'`)
        .where("author", ">", "");
      const found = await rowsOf(db, "threads", { tenant, id: thread })
        .select("id")
        .where((eb) =>
          eb.or([
            eb("owner", "not in", ["", requester]),
            eb.exists(
              rowsOf(db, "thread_members", { tenant, thread })
                .select("member")
                .where("member", "!=", requester),
            ),
            // Two ranges of an index, since "is not" would read all the thread's messages.
            eb.exists(theirs.where("author", "<", requester)),
            eb.exists(theirs.where("author", ">", requester)),
          ]),
        )
        .executeTakeFirst();
      return found !== undefined;
    },
  };
}

function put(tx: Db, person: Person, { topic, text, source, at }: StoredFact): Promise<void> {
  const body = JSON.stringify({ text, source });
  return upsert(tx, "facts", ["tenant", "requester", "topic"], { ...person, topic, body, at }, { body, at });
}

/** A fact is a person's words, so it is kept no longer than their messages are. */
export async function pruneFacts(db: Db, before: number): Promise<void> {
  await db.deleteFrom("facts").where("at", "<=", before).execute();
  // A run that began before a deletion still holds the deleted words.
  const older = sql<boolean>`exists (select 1 from runs where runs.tenant = forgettings.tenant
    and runs.requester = forgettings.requester and runs.started_at <= forgettings.at)`;
  await db
    .deleteFrom("forgettings")
    .where("at", "<=", before)
    .where((eb) => eb.not(older))
    .execute();
}
