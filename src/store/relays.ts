import type { Relay } from "../views/relays.js";
import type { Db } from "./sql/prepared.js";

const AT_ONCE = 1000;

export async function putRelay(tx: Db, tenant: string, run: string, id: string, relay: Relay): Promise<void> {
  await tx
    .insertInto("relays")
    .values({ tenant, run, id, body: JSON.stringify(relay) })
    .execute();
}

/** Those that the run with this key has left, or else any run. */
export async function pending(db: Db, run?: string): Promise<{ tenant: string; id: string; relay: Relay }[]> {
  const all = db.selectFrom("relays").selectAll().limit(AT_ONCE);
  const rows = await (run === undefined ? all : all.where("run", "=", run)).execute();
  return rows.map(({ tenant, id, body }) => ({ tenant, id, relay: JSON.parse(body) }));
}

export async function remove(db: Db, id: string): Promise<void> {
  await db.deleteFrom("relays").where("id", "=", id).execute();
}
