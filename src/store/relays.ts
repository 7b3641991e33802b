import type { Relay } from "../views/relays.js";
import type { Db } from "./sql/prepared.js";
import { remove, rowsOf } from "./sql/rows.js";

const AT_ONCE = 1000;

export function relays(db: Db) {
  return {
    /** Those that the run with this key has left, or else any run. */
    async pending(run?: string): Promise<{ tenant: string; id: string; relay: Relay }[]> {
      const rows = await rowsOf(db, "relays", { run }).selectAll().limit(AT_ONCE).execute();
      return rows.map(({ tenant, id, body }) => ({ tenant, id, relay: JSON.parse(body) }));
    },

    remove: (id: string) => remove(db, "relays", { id }),
  };
}
