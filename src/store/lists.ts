import type { RunStatus } from "../core/state.js";
import type { Ask, RunSummary } from "../views/types.js";
import { HEADER, type RunHeader } from "./journal.js";
import type { Db } from "./prepared.js";

export interface RunFilter {
  readonly tenant: string;
  readonly status?: RunStatus;
  readonly name?: string;
  /** The id of the last run of the previous page. */
  readonly after?: string;
  readonly limit: number;
}

export interface AskFilter {
  readonly tenant: string;
  /** A run's id. */
  readonly run?: string;
  readonly to?: string;
  /** The id of the last ask of the previous page. */
  readonly after?: string;
  readonly limit: number;
}

/** Reads that never load a journal. */
export interface Lists {
  /** Newest first. */
  runs(filter: RunFilter): Promise<RunSummary[]>;
  /** Those of the oldest runs first. */
  asks(filter: AskFilter): Promise<Ask[]>;
  /** Runs that have not ended, of every tenant. */
  unfinished(): Promise<RunHeader[]>;
}

export function lists(db: Db): Lists {
  const keyOf = (tenant: string, id: string) =>
    db.selectFrom("runs").select("key").where("tenant", "=", tenant).where("id", "=", id);
  return {
    async runs({ tenant, status, name, after, limit }) {
      let query = db.selectFrom("runs").selectAll().where("tenant", "=", tenant);
      if (status) query = query.where("status", "=", status);
      if (name) query = query.where("name", "=", name);
      if (after) query = query.where("key", "<", keyOf(tenant, after));
      return (await query.orderBy("key", "desc").limit(limit).execute()).map((row) => ({
        id: row.id,
        name: row.name,
        status: row.status,
        request: JSON.parse(row.request),
        startedAt: new Date(row.started_at).toISOString(),
        updatedAt: new Date(row.updated_at).toISOString(),
        usage: JSON.parse(row.usage),
      }));
    },
    async asks({ tenant, run, to, after, limit }) {
      let query = db.selectFrom("asks").select("body").where("tenant", "=", tenant);
      if (run) query = query.where("run", "=", keyOf(tenant, run));
      if (to) query = query.where("addressee", "=", to);
      if (after) query = query.where("id", ">", after);
      return (await query.orderBy("id").limit(limit).execute()).map(({ body }) => JSON.parse(body));
    },
    unfinished: () =>
      db
        .selectFrom("runs")
        .select(HEADER)
        .where("status", "in", ["running", "waiting", "blocked"])
        .orderBy("key")
        .execute(),
  };
}
