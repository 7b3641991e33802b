import { remembered } from "../core/collections/maps.js";
import { digest } from "../core/digest.js";
import type { Spec } from "../core/spec.js";
import type { IndexRows } from "../views/index-rows.js";
import type { StoredCommit } from "./codec.js";
import type { RunRow } from "./formats/schema.js";
import { type IndexWriter, indexWriter } from "./index-writer.js";
import { journalQueries } from "./journal-queries.js";
import type { Batch, Database } from "./sql/database.js";
import { GroupCommit } from "./sql/group-commit.js";
import type { Db } from "./sql/prepared.js";
import { insert, rowsOf, update } from "./sql/rows.js";

export const HEADER = [
  "key",
  "tenant",
  "id",
  "name",
  "spec",
  "given",
  "status",
  "due_at",
  "delegated",
] as const;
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

export interface NewRun
  extends Pick<RunRow, "id" | "given" | "request" | "requester" | "delegated" | "thread"> {
  readonly spec: Spec;
  readonly owner: string;
  readonly leaseUntil: number | null;
}

export type AppendResult = "ok" | "behind" | "fenced";

/** Its methods alone, so that it can be wrapped. */
export type JournalStore = Pick<SqlJournal, keyof SqlJournal>;

const SPECS_CACHED = 64;

/** Runs' journals. Every write is durable when its promise resolves. */
export class SqlJournal {
  readonly #queries: ReturnType<typeof journalQueries>;
  readonly #index: IndexWriter;
  readonly #pinned = new WeakMap<Spec, { hash: string; body: string }>();
  readonly #specs = new Map<string, Spec>();
  readonly #group: GroupCommit;
  readonly #db: Db;

  constructor(database: Database) {
    const { db } = database;
    this.#db = db;
    this.#group = new GroupCommit(database);
    this.#queries = journalQueries(db);
    this.#index = indexWriter(db);
  }

  /** False if the tenant already has a run of that id. */
  create(run: NewRun, first: OwnerAppend): Promise<boolean> {
    const { spec, owner, leaseUntil, ...columns } = run;
    const { hash, body } = this.#pin(spec);
    const { key, tenant, commit, index, release, epoch } = first;
    const row: RunRow = {
      ...columns,
      key,
      tenant,
      name: spec.root,
      spec: hash,
      epoch,
      strikes: 0,
      status: index.status,
      usage: JSON.stringify(index.usage),
      seq: commit.seq,
      owner: release ? null : owner,
      due_at: release ? release.dueAt : leaseUntil,
      started_at: commit.at,
      updated_at: commit.at,
    };
    // New runs are written first, since an insert may wait for whoever has locked the same id.
    return this.#group.add(`new ${JSON.stringify([tenant, run.id])}`, true, async (batch) => {
      const [inserted, pinned] = await Promise.all([
        this.#queries.insertRun(batch.tx, row),
        this.#queries.hasSpec(batch.tx, { tenant, hash }),
      ]);
      if (!inserted.numAffectedRows) return false;
      if (pinned.rows.length === 0)
        await this.#queries.insertSpec(batch.shared(tenant), { tenant, hash, body });
      await this.#insert(batch, first, epoch);
      return true;
    });
  }

  /** Safe to send again after an error: a commit that did land is recognised. */
  append(append: OwnerAppend): Promise<AppendResult> {
    const { key, after, epoch, commit, index, release } = append;
    return this.#group.add(`run ${key}`, true, async (batch) => {
      const { tx, own } = batch;
      const values = {
        key,
        after,
        epoch,
        seq: commit.seq,
        at: commit.at,
        usage: JSON.stringify(index.usage),
        keep: index.progressed ? 0 : 1,
        status: index.status,
        due_at: release?.dueAt ?? null,
      };
      const moved = await (release ? this.#queries.advanceAndRelease : this.#queries.advance)(tx, values);
      if (!moved.numAffectedRows) return this.#refusal(tx, append);
      if (index.statusChanged && !release) await this.#queries.setStatus(own, values);
      await this.#insert(batch, append, epoch);
      return "ok";
    });
  }

  /** Appends for a non-owner. `next` gets the commits since `after` under the run's lock, so no owner can starve it. */
  async appendLocked(
    key: string,
    after: number,
    next: (tail: StoredCommit[]) => Append | undefined,
  ): Promise<void> {
    const thrown = await this.#group.add(`run ${key}`, false, async (batch) => {
      // Two statements, because one that waited for a lock still reads other tables as they were before.
      const [, tail] = await Promise.all([
        this.#queries.lockRun(batch.tx, { key }),
        this.#read(batch.tx, key, after),
      ]);
      let append: Append | undefined;
      try {
        append = next(tail);
      } catch (error) {
        // The caller's refusal must not undo the other writes in this transaction.
        return { error };
      }
      if (append) await this.#appendLocked(batch, append);
      return undefined;
    });
    if (thrown) throw thrown.error;
  }

  read(key: string, after: number): Promise<StoredCommit[]> {
    return this.#read(this.#db, key, after);
  }

  find(where: { key: string } | { tenant: string; id: string }): Promise<RunHeader | undefined> {
    return rowsOf(this.#db, "runs", where).select(HEADER).executeTakeFirst();
  }

  async spec({ tenant, spec: hash }: RunHeader): Promise<Spec> {
    const cached = this.#specs.get(hash);
    if (cached) return cached;
    const { body } = await rowsOf(this.#db, "specs", { tenant, hash })
      .select("body")
      .executeTakeFirstOrThrow();
    if (this.#specs.size >= SPECS_CACHED) this.#specs.clear();
    const spec: Spec = JSON.parse(body);
    this.#specs.set(hash, spec);
    return spec;
  }

  #pin(spec: Spec): { hash: string; body: string } {
    return remembered(this.#pinned, spec, () => {
      const body = JSON.stringify(spec);
      return { hash: digest(body), body };
    });
  }

  async #refusal(tx: Db, { key, epoch, commit, after }: OwnerAppend): Promise<AppendResult> {
    const landed = rowsOf(tx, "journal", { run: key, seq: commit.seq, epoch }).select("seq");
    if (commit.seq > after && (await landed.executeTakeFirst())) return "ok";
    const run = await tx.selectFrom("runs").select("epoch").where("key", "=", key).executeTakeFirst();
    return run?.epoch === epoch ? "behind" : "fenced";
  }

  async #appendLocked(batch: Batch, append: Append): Promise<void> {
    const { key, commit, index } = append;
    const { status, usage } = index;
    const moved = { seq: commit.seq, updated_at: commit.at, status, usage: JSON.stringify(usage) };
    await update(batch.own, "runs", { key }, moved);
    // An owner will notice by itself. Without one, the run is due now, unless it has just ended.
    const dueAt = status === "running" || status === "blocked" ? commit.at : null;
    await update(batch.own, "runs", { key, owner: null }, { due_at: dueAt });
    await this.#insert(batch, append, 0);
  }

  async #insert(
    batch: Batch,
    { key: run, tenant, after, commit, index }: Append,
    epoch: number,
  ): Promise<void> {
    const { seq, at, events, blobs } = commit;
    if (seq > after) await this.#queries.insertCommit(batch.own, { tenant, run, seq, epoch, at, events });
    for (const [seq, body] of blobs) await insert(batch.own, "blobs", { tenant, run, seq, body });
    await this.#index(batch.shared(tenant), tenant, run, at, index);
  }

  async #read(db: Db, run: string, after: number): Promise<StoredCommit[]> {
    const { rows } = await this.#queries.commits(db, { run, after });
    const hasBlobs = rows.some(({ events }) => events.includes('"blob":true}'));
    const found = hasBlobs ? (await this.#queries.blobs(db, { run, after })).rows : [];
    const blobs = new Map(found.map(({ seq, body }) => [seq, body]));
    return rows.map((row) => ({ ...row, blobs }));
  }
}
