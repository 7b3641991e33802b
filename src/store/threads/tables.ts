import type { Generated } from "kysely";
import type { Sender } from "../../core/thread/earlier.js";
export interface MessageTables {
  messages: {
    tenant: string;
    thread: string;
    seq: number;
    sender: Sender;
    /** Empty for a run that has no requester. */
    author: string;
    /** `Words`, as JSON. */
    words: string;
    at: number;
    /** Its run's key, id and runnable. Null for a message that staff wrote. */
    run: string | null;
    run_id: string | null;
    name: string | null;
    /** 1 for the request of its run. */
    opens: number;
    ask: string | null;
    /** Its sender's own id for it. */
    given_id: string | null;
    unread: number;
    /** Once a model has read it: the ids of the turns that the model was told of, as JSON. It still holds any other. */
    read_for: string | null;
    /** On a request whose turn has ended: a `TurnEnd`, as JSON. */
    ending: string | null;
    /** 1 once it can be searched. */
    indexed: number;
  };
}

/** What format 2 adds to a row of `threads`. */
export interface ThreadState {
  /** The number of its last message. */
  seq: Generated<number>;
  /** 1 where a requester chose its id through the server, so that it may be one meant for someone else. */
  claimed: Generated<number>;
  /** Who has taken it over. Empty while staff have been asked for and nobody has come. */
  staff: string | null;
  /** Its messages up to `summarised`, in brief, as JSON. */
  summary: string | null;
  summarised: Generated<number>;
}

export const MESSAGE_TABLES: readonly string[] = [
  `create table messages (
    tenant text not null, thread text not null, seq integer not null, sender text not null, author text not null,
    words text not null, at bigint not null, run text, run_id text, name text, opens integer not null, ask text,
    given_id text, unread integer not null, read_for text, ending text, indexed integer not null,
    primary key (tenant, thread, seq))`,
  "create index messages_by_run on messages (run, seq) where run is not null",
  "create unique index messages_by_id on messages (tenant, thread, given_id) where given_id is not null",
  // These keep a turn's cost the same however long its thread is.
  "create index messages_unread on messages (tenant, thread, seq) where unread = 1",
  "create index messages_of_open_turns on messages (tenant, thread, seq) where opens = 1 and ending is null",
  "create index messages_unindexed on messages (tenant, thread, seq) where indexed = 0",
  "create index messages_unindexed_by_author on messages (tenant, author) where indexed = 0",
  "alter table threads add column seq integer not null default 0",
  "alter table threads add column claimed integer not null default 0",
  "alter table threads add column staff text",
  "alter table threads add column summary text",
  "alter table threads add column summarised integer not null default 0",
];
