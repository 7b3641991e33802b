import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { ConvokeError, messageOf } from "../core/errors.js";
import { isPostgres, withoutPassword } from "./sql/postgres-address.js";
import { openStore, type Store } from "./store.js";

/** Gives a restored store to `prepare`. A backup is prepared as a copy and moved last, so nobody opens it unprepared. */
export async function openBackup<Result>(
  location: string,
  from: string | undefined,
  prepare: (store: Store) => Promise<Result>,
): Promise<Result> {
  const using = async (place: string): Promise<Result> => {
    const store = await openStore(place);
    return prepare(store).finally(() => store.close());
  };
  const source = from ?? location;
  if (from !== undefined && isPostgres(location))
    throw new ConvokeError(
      "bad-usage",
      "Restore a PostgreSQL backup with PostgreSQL's own tools, and then name only the store.",
    );
  if (!isPostgres(location) && !existsSync(source))
    throw new ConvokeError("not-found", `There is no SQLite store at ${withoutPassword(source)}.`);
  if (from === undefined) return using(location);
  const old = ["", "-wal", "-shm"].map((ending) => location + ending).filter(existsSync);
  if (old.length > 0)
    throw new ConvokeError(
      "conflict",
      `Stop every process, and move ${old.join(" and ")} away first. Nothing was changed.`,
    );
  const copy = `${location}.restoring-${process.pid}`;
  mkdirSync(dirname(location), { recursive: true });
  try {
    await copyDatabase(from, copy);
    const result = await using(copy);
    renameSync(copy, location);
    return result;
  } finally {
    rmSync(copy, { force: true });
  }
}

/** Unlike a copy of the file, this takes in its log. */
async function copyDatabase(from: string, to: string): Promise<void> {
  const { default: Sqlite } = await import("better-sqlite3");
  const backup = new Sqlite(from, { readonly: true });
  try {
    await backup.backup(to);
  } catch (error) {
    throw new ConvokeError("store", `${from} cannot be read as a SQLite backup: ${messageOf(error)}.`);
  } finally {
    backup.close();
  }
}
