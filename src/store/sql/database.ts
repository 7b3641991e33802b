import type { Db } from "./prepared.js";

/** What a write in a group works with. Its first statement on `tx` must be the one that locks its run. */
export interface Batch {
  readonly tx: Db;
  /** For changes to the run's own rows. They may be sent as late as the commit, so they give no result. */
  readonly own: Db;
  /** The same, for rows that a tenant's runs may share. */
  shared(tenant: string): Db;
}

export interface Grouped {
  /** Its place in the lock order that all processes follow. Writes to one run have the same rank. */
  readonly rank: string;
  readonly write: (batch: Batch) => Promise<void>;
}

/** All that differs between SQLite and PostgreSQL, apart from locks and migrations. */
export interface Database {
  readonly db: Db;
  /** For messages. It holds no password. */
  readonly name: string;
  /** Makes writes of different ranks in one transaction. */
  commit(group: readonly Grouped[]): Promise<void>;
  /** Whether a commit failed, and was undone, for a value that one of its writes held. */
  isBadValue(error: unknown): boolean;
}
