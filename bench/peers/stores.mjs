import { createRequire } from "node:module";

/** The most PostgreSQL connections that a Convoke process opens. The peers' own default is 10. */
export const POOL_SIZE = 20;
const FULL = 2;

/** Opens a file with the product's own build of SQLite, so that Convoke and LangGraph use the same. */
export function sqlite(path) {
  const Database = createRequire(new URL("../../package.json", import.meta.url))("better-sqlite3");
  return new Database(path);
}

export function requireSynced(level) {
  if (level !== FULL) throw new Error(`SQLite does not sync every commit: synchronous is ${level}.`);
}

/** Counts pages still in the log, and leaves out free ones. */
export function bytesIn(path) {
  const database = sqlite(path);
  const read = (name) => database.pragma(name, { simple: true });
  const bytes = (read("page_count") - read("freelist_count")) * read("page_size");
  database.close();
  return bytes;
}
