import { digest } from "../core/digest.js";
import type { Spec } from "../core/spec.js";
import type { IndexRows } from "../views/index-rows.js";
import type { StoredCommit } from "./codec.js";
import { type IndexWriter, indexWriter } from "./index-writer.js";
import { type Db, prepared } from "./prepared.js";
import type { RunRow } from "./schema.js";

export const HEADER = ["key", "tenant", "id", "name", "spec", "given", "status", "due_at"] as const;
export type RunHeader = Pick<RunRow, (typeof HEADER)[number]>;

export interface Append {
  readonly key: string;
  readonly tenant: string;
  /** The sequence number that the writer last saw. */
  readonly after: number;
  readonly commit: StoredCommit;
  readonly index: IndexRows;
}

export interface OwnerAppend extends Append {
  readonly epoch: number;
  /** Gives up the run in the same transaction, and says when it next needs looking at. */
  readonly release?: { readonly dueAt: number | null };
}

export interface NewRun extends Pick<RunRow, "id" | "given" | "request" | "requester" | "thread"> {
  readonly spec: Spec;
  readonly owner: string;
  readonly leaseUntil: number;
}

export type AppendResult = "ok" | "behind" | "fenced";

/** Runs' journals. Every write is durable when its promise resolves. */
export interface JournalStore {
  /** False if the tenant already has a run of that id. */
  create(run: NewRun, first: OwnerAppend): Promise<boolean>;
  /** Safe to send again after an error: a commit that did land is recognised. */
  append(append: OwnerAppend): Promise<AppendResult>;
  /**
   * Appends for someone who does not own the run. `next` gets the commits since `after` and answers
   * while the run is locked, so that it cannot be starved by a busy owner.
   */
  amend(key: string, after: number, next: (tail: StoredCommit[]) => Append | undefined): Promise<void>;
  read(key: string, after: number): Promise<StoredCommit[]>;
  find(where: { key: string } | { tenant: string; id: string }): Promise<RunHeader | undefined>;
  spec(run: RunHeader): Promise<Spec>;
}

interface Queued {
  readonly write: (tx: Db) => Promise<() => void>;
  readonly reject: (error: unknown) => void;
}

const SPECS_CACHED = 64;

export class SqlJournal implements JournalStore {
  readonly #queries: ReturnType<typeof journalQueries>;
  readonly #index: IndexWriter;
  readonly #pinned = new WeakMap<Spec, { hash: string; body: string }>();
  readonly #specs = new Map<string, Spec>();
  #queue: Queued[] = [];

  constructor(private readonly db: Db) {
    this.#queries = journalQueries(db);
    this.#index = indexWriter(db);
  }

  create(run: NewRun, first: OwnerAppend): Promise<boolean> {
    const { hash, body } = this.#pin(run.spec);
    const { key, tenant, commit, index, release, epoch } = first;
    const { id, given, request, requester, thread } = run;
    const row: RunRow = {
      ...{ key, tenant, id, name: run.spec.root, spec: hash, given, request, requester, epoch, strikes: 0 },
      ...{ status: index.status, usage: JSON.stringify(index.usage), seq: commit.seq },
      ...{ owner: release ? null : run.owner, due_at: release ? release.dueAt : run.leaseUntil },
      ...{ thread, exchange: null, started_at: commit.at, updated_at: commit.at },
    };
    return this.#grouped(async (tx) => {
      if (!(await this.#queries.insertRun(tx, { ...row })).numAffectedRows) return false;
      const pinned = await this.#queries.hasSpec(tx, { tenant, hash });
      if (pinned.rows.length === 0) await tx.insertInto("specs").values({ tenant, hash, body }).execute();
      await this.#insert(tx, first, epoch);
      return true;
    });
  }

  append(append: OwnerAppend): Promise<AppendResult> {
    const { key, after, epoch, commit, index, release } = append;
    return this.#grouped(async (tx) => {
      const values = {
        key,
        after,
        epoch,
        seq: commit.seq,
        at: commit.at,
        usage: JSON.stringify(index.usage),
      };
      const moved = await this.#queries.advance(tx, { ...values, keep: index.progressed ? 0 : 1 });
      if (!moved.numAffectedRows) return this.#refusal(tx, append);
      if (index.statusChanged) await this.#queries.setStatus(tx, { key, status: index.status });
      if (release) await this.#queries.release(tx, { key, dueAt: release.dueAt });
      await this.#insert(tx, append, epoch);
      return "ok";
    });
  }

  async amend(key: string, after: number, next: (tail: StoredCommit[]) => Append | undefined): Promise<void> {
    const thrown = await this.#grouped(async (tx) => {
      const tail = await this.#read(tx, key, after);
      let append: Append | undefined;
      try {
        append = next(tail);
      } catch (error) {
        // The caller's refusal must not undo the other writes in this transaction.
        return { error };
      }
      if (append) await this.#amend(tx, append);
      return undefined;
    });
    if (thrown) throw thrown.error;
  }

  read(key: string, after: number): Promise<StoredCommit[]> {
    return this.#read(this.db, key, after);
  }

  find(where: { key: string } | { tenant: string; id: string }): Promise<RunHeader | undefined> {
    return this.db
      .selectFrom("runs")
      .select(HEADER)
      .where((eb) => eb.and(where))
      .executeTakeFirst();
  }

  async spec({ tenant, spec: hash }: RunHeader): Promise<Spec> {
    const cached = this.#specs.get(hash);
    if (cached) return cached;
    const query = this.db.selectFrom("specs").select("body");
    const { body } = await query.where((eb) => eb.and({ tenant, hash })).executeTakeFirstOrThrow();
    if (this.#specs.size >= SPECS_CACHED) this.#specs.clear();
    const spec: Spec = JSON.parse(body);
    this.#specs.set(hash, spec);
    return spec;
  }

  #pin(spec: Spec): { hash: string; body: string } {
    const known = this.#pinned.get(spec);
    if (known) return known;
    const body = JSON.stringify(spec);
    const pinned = { hash: digest(body), body };
    this.#pinned.set(spec, pinned);
    return pinned;
  }

  /** Writes that arrive in one turn of the event loop share a transaction, and so one sync. */
  #grouped<Result>(write: (tx: Db) => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const settled = async (tx: Db): Promise<() => void> => resolve.bind(null, await write(tx));
      if (this.#queue.push({ write: settled, reject }) === 1) setImmediate(() => void this.#flush());
    });
  }

  async #flush(): Promise<void> {
    const group = this.#queue;
    this.#queue = [];
    const answers: (() => void)[] = [];
    try {
      await this.db.transaction().execute(async (tx) => {
        for (const { write } of group) answers.push(await write(tx));
      });
      for (const answer of answers) answer();
    } catch (error) {
      for (const { reject } of group) reject(error);
    }
  }

  async #refusal(tx: Db, { key, epoch, commit, after }: OwnerAppend): Promise<AppendResult> {
    const mine = tx.selectFrom("journal").select("seq");
    const landed = mine.where((eb) => eb.and({ run: key, seq: commit.seq, epoch }));
    if (commit.seq > after && (await landed.executeTakeFirst())) return "ok";
    const run = await tx.selectFrom("runs").select("epoch").where("key", "=", key).executeTakeFirst();
    return run?.epoch === epoch ? "behind" : "fenced";
  }

  async #amend(tx: Db, append: Append): Promise<void> {
    const { key, commit, index } = append;
    const { status, usage } = index;
    const run = tx.updateTable("runs").where("key", "=", key);
    await run.set({ seq: commit.seq, updated_at: commit.at, status, usage: JSON.stringify(usage) }).execute();
    // An owner will notice by itself. Without one, the run is due now, unless it has just ended.
    const dueAt = status === "running" || status === "blocked" ? commit.at : null;
    await run.where("owner", "is", null).set({ due_at: dueAt }).execute();
    await this.#insert(tx, append, 0);
  }

  async #insert(tx: Db, { key: run, tenant, after, commit, index }: Append, epoch: number): Promise<void> {
    const { seq, at, events, blobs } = commit;
    if (seq > after) await this.#queries.insertCommit(tx, { tenant, run, seq, epoch, at, events });
    for (const [seq, body] of blobs)
      await tx.insertInto("blobs").values({ tenant, run, seq, body }).execute();
    await this.#index(tx, tenant, run, at, index);
  }

  async #read(db: Db, run: string, after: number): Promise<StoredCommit[]> {
    const { rows } = await this.#queries.commits(db, { run, after });
    const hasBlobs = rows.some(({ events }) => events.includes('"blob":true}'));
    const found = hasBlobs ? (await this.#queries.blobs(db, { run, after })).rows : [];
    const blobs = new Map(found.map(({ seq, body }) => [seq, body]));
    return rows.map((row) => ({ ...row, blobs }));
  }
}

function journalQueries(db: Db) {
  type From = { run: string; after: number };
  return {
    insertRun: prepared((row: { [Column in keyof RunRow]: RunRow[Column] }) =>
      db
        .insertInto("runs")
        .values(row)
        .onConflict((conflict) => conflict.columns(["tenant", "id"]).doNothing()),
    ),
    hasSpec: prepared(({ tenant, hash }: { tenant: string; hash: string }) =>
      db.selectFrom("specs").select("hash").where("tenant", "=", tenant).where("hash", "=", hash),
    ),
    /** The guard that every guarantee rests on: the right epoch, and nothing appended unseen. */
    advance: prepared(
      (v: {
        key: string;
        after: number;
        epoch: number;
        seq: number;
        at: number;
        usage: string;
        keep: number;
      }) =>
        db
          .updateTable("runs")
          .set((eb) => ({
            seq: v.seq,
            updated_at: v.at,
            usage: v.usage,
            strikes: eb("strikes", "*", v.keep),
          }))
          .where("key", "=", v.key)
          .where("seq", "=", v.after)
          .where("epoch", "=", v.epoch),
    ),
    setStatus: prepared(({ key, status }: Pick<RunRow, "key" | "status">) =>
      db.updateTable("runs").set({ status }).where("key", "=", key),
    ),
    release: prepared(({ key, dueAt }: { key: string; dueAt: number | null }) =>
      db.updateTable("runs").set({ owner: null, due_at: dueAt, strikes: 0 }).where("key", "=", key),
    ),
    insertCommit: prepared(
      (row: { tenant: string; run: string; seq: number; epoch: number; at: number; events: string }) =>
        db.insertInto("journal").values(row),
    ),

    commits: prepared(({ run, after }: From) =>
      db
        .selectFrom("journal")
        .select(["seq", "at", "events"])
        .where("run", "=", run)
        .where("seq", ">", after)
        .orderBy("seq"),
    ),
    blobs: prepared(({ run, after }: From) =>
      db.selectFrom("blobs").select(["seq", "body"]).where("run", "=", run).where("seq", ">", after),
    ),
  };
}
