/** Which version of each file of a knowledge source is in the index, and how much of it. */
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Collection, Entry } from "../../search/types.js";
import { underLock } from "../sql/lock.js";
import type { Db } from "../sql/prepared.js";
import { remove, rowsOf, update, upsert } from "../sql/rows.js";
import { removeEntries, writerOf } from "./entries.js";

/** What one transaction may take on. Runs wait for it, on SQLite. */
const MOST_ADDED_CHARACTERS = 8000;
const MOST_REMOVED = 100;

export interface FileVersion {
  readonly version: string;
  /** The name of the collection that its passages go in. */
  readonly collection: string;
  readonly passages: readonly Pick<Entry, "text" | "data">[];
  readonly trouble?: string;
}

/** A folder is the same for every tenant, so it is indexed once, under a name that no tenant can have. */
export function sharedCollection(name: string): Collection {
  return { tenant: "", name };
}

export function knowledgeFiles(db: Db) {
  return { list: list.bind(undefined, db), replace: replace.bind(undefined, db) };
}

/** `version` is absent for a file that is only partly indexed. */
async function list(db: Db, source: string): Promise<Map<string, { version?: string; trouble?: string }>> {
  const files = new Map<string, { version?: string; trouble?: string }>();
  const all = db.selectFrom("knowledge_files").select(["file", "version", "complete", "trouble"]);
  for (let after = ""; ; await nextTurn()) {
    const rows = await all
      .where("source", "=", source)
      .where("file", ">", after)
      .orderBy("file")
      .limit(1000)
      .execute();
    for (const { file, version, complete, trouble } of rows) {
      files.set(file, complete ? { version, trouble: JSON.parse(trouble) ?? undefined } : {});
      after = file;
    }
    if (rows.length < 1000) return files;
  }
}

/**
 * Brings the index to this version of a file, or to none, in short transactions. Each goes on from what the file's
 * row says, so any process can take up what another began. A small file changes in one.
 */
async function replace(db: Db, source: string, file: string, wanted?: FileVersion): Promise<void> {
  const keyOf = (position: number): string => `${position} ${file}`;
  const batchAt = (start: number) => {
    const entries: Entry[] = [];
    for (let position = start, size = 0; size < MOST_ADDED_CHARACTERS; position++) {
      const passage = wanted?.passages[position];
      if (!passage) break;
      entries.push({ ...passage, key: keyOf(position), part: file, position });
      size += passage.text.length;
    }
    return {
      start,
      end: start + entries.length,
      write: writerOf(sharedCollection(wanted?.collection ?? ""), entries),
    };
  };
  const own = { source, file };
  let hasBegun = false;

  /** Gives the position to go on from, or nothing when there is no more to do. */
  async function step(tx: Db, batch: ReturnType<typeof batchAt>): Promise<number | undefined> {
    const row = await rowsOf(tx, "knowledge_files", own).selectAll().executeTakeFirst();
    const isOurs = row !== undefined && row.version === wanted?.version;
    // A process that sees another version has taken the file over. Undoing each other's work would never end.
    if (hasBegun && !isOurs) return undefined;
    if (row && !isOurs) {
      const left = Math.max(0, row.passages - MOST_REMOVED);
      const keys = Array.from({ length: row.passages - left }, (_, at) => keyOf(left + at));
      await removeEntries(tx, sharedCollection(row.collection), { keys });
      if (left > 0) {
        await update(tx, "knowledge_files", own, { version: "", passages: left, complete: 0 });
        return 0;
      }
      await remove(tx, "knowledge_files", own);
    }
    if (!wanted || (isOurs && row.complete)) return undefined;
    hasBegun = true;
    const reached = isOurs ? row.passages : 0;
    if (reached !== batch.start) return reached;
    await batch.write(tx);
    const { version, collection, passages, trouble = null } = wanted;
    const progress = { passages: batch.end, complete: Number(batch.end === passages.length) };
    const first = { ...own, version, collection, trouble: JSON.stringify(trouble), ...progress };
    await upsert(tx, "knowledge_files", ["source", "file"], first, progress);
    return progress.complete ? undefined : batch.end;
  }

  for (let start: number | undefined = 0; start !== undefined; await nextTurn()) {
    const batch = batchAt(start);
    start = await underLock(db, `knowledge ${source}`, (tx) => step(tx, batch));
  }
}
