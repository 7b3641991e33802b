import pg from "pg";
import { ConvokeError } from "../../core/errors.js";
import type { PostgresAddress } from "./postgres-address.js";
import { clientConfigOf, postgresError } from "./postgres-pool.js";

/**
 * Refuses a pooler that lends a session for one transaction at a time, before any setting is made that would pass
 * to its other clients. Such a pooler gives two connections the same session, or one connection two sessions.
 */
export async function assertOwnSessions(address: PostgresAddress): Promise<void> {
  const connection = (): pg.Client => new pg.Client(clientConfigOf(address)).on("error", () => {});
  const [one, other] = [connection(), connection()];
  let sessions: number[];
  try {
    await one.connect();
    await other.connect();
    sessions = [await sessionOf(one), await sessionOf(other), await sessionOf(one)];
  } catch (error) {
    throw postgresError(address, error);
  } finally {
    await Promise.all([one.end(), other.end()]);
  }
  const [first, others, again] = sessions;
  if (first !== others && first === again) return;
  const fix = "Connect directly, or put the pooler in session mode (pool_mode = session).";
  throw new ConvokeError(
    "store",
    `The store ${address.shown} is behind a pooler that shares sessions. ${fix}`,
  );
}

async function sessionOf(client: pg.Client): Promise<number> {
  return (await client.query("select pg_backend_pid() as pid")).rows[0].pid;
}
