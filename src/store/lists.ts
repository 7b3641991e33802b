import { sql } from "kysely";
import type { RunStatus } from "../core/state.js";
import { inLanguage, type Language } from "../core/words/say.js";
import type { TurnEnd } from "../views/messages.js";
import type { Ask, RunSummary } from "../views/types.js";
import { HEADER, type RunHeader } from "./journal.js";
import type { Db } from "./sql/prepared.js";
import { rowsOf } from "./sql/rows.js";
import { messages } from "./threads/messages.js";

export interface RunFilter {
  readonly tenant: string;
  readonly status?: RunStatus;
  readonly name?: string;
  readonly id?: string;
  readonly requester?: string;
  /** 0 leaves out the runs that workers asked for. */
  readonly delegated?: 0;
  readonly thread?: string;
  /** Text in its id, or in the start of its request. */
  readonly search?: string;
  /** The id of the last run of the previous page. */
  readonly after?: string;
  readonly limit: number;
}

export interface AskFilter {
  readonly tenant: string;
  readonly id?: string;
  /** A run's id. */
  readonly run?: string;
  /** Any of these addressees. Null stands for asks that have none. */
  readonly to?: string | readonly (string | null)[];
  /** With `to`: also the asks of this requester's runs, whoever they are put to. */
  readonly orRequester?: string;
  readonly language?: Language;
  /** The id of the last ask of the previous page. */
  readonly after?: string;
  readonly limit: number;
}

const ENDING = sql<string | null>`(select ending from messages where messages.run = runs.key and opens = 1)`;

function stoppedIn(ending: string | null): Pick<RunSummary, "stopped"> {
  const end: TurnEnd | undefined = ending === null ? undefined : JSON.parse(ending);
  return end?.stopped ? { stopped: { why: end.stopped } } : {};
}

/** Reads that never load a journal. */
export function lists(db: Db) {
  const keyOf = (tenant: string, id: string) => rowsOf(db, "runs", { tenant, id }).select("key");
  return {
    /** Newest first. */
    async runs(filter: RunFilter): Promise<RunSummary[]> {
      const { tenant, status, name, id, requester, delegated, thread, search, after, limit } = filter;
      let query = rowsOf(db, "runs", { tenant, status, name, id, requester, delegated, thread })
        .selectAll()
        .select(ENDING.as("ending"));
      if (search) {
        const like = `%${JSON.stringify(search).slice(1, -1).toLowerCase().replace(/[!%_]/g, "!$&")}%`;
        query = query.where(sql<boolean>`lower(id || ' ' || request) like ${like} escape '!'`);
      }
      if (after) query = query.where("key", "<", keyOf(tenant, after));
      return (await query.orderBy("key", "desc").limit(limit).execute()).map((row) => ({
        id: row.id,
        name: row.name,
        status: row.status,
        request: JSON.parse(row.request),
        ...(row.requester !== null && { requester: row.requester }),
        ...(row.thread !== null && { thread: row.thread }),
        ...stoppedIn(row.ending),
        startedAt: new Date(row.started_at).toISOString(),
        updatedAt: new Date(row.updated_at).toISOString(),
        usage: JSON.parse(row.usage),
      }));
    },

    /** Those of the oldest runs first. */
    async asks({ tenant, id, run, to, orRequester, language, after, limit }: AskFilter): Promise<Ask[]> {
      let query = rowsOf(db, "asks", { tenant, id }).select(["run", "body"]);
      if (run) query = query.where("run", "=", keyOf(tenant, run));
      if (to !== undefined)
        query = query.where((eb) => {
          const tests = [to].flat().map((one) => eb("addressee", one === null ? "is" : "=", one));
          const requester = eb.selectFrom("runs").select("requester").whereRef("key", "=", "asks.run");
          return eb.or(orRequester === undefined ? tests : [...tests, eb(requester, "=", orRequester)]);
        });
      if (after) query = query.where("id", ">", after);
      const rows = await query.orderBy("id").limit(limit).execute();
      const asks: Ask[] = [];
      for (const { run, body } of rows) {
        const ask = inLanguage<Ask>(JSON.parse(body), language);
        const { thread } = ask;
        const saidSince =
          thread === undefined ? [] : await messages(db).saidSince({ tenant, thread }, run, language);
        asks.push(saidSince.length > 0 ? { ...ask, saidSince } : ask);
      }
      return asks;
    },

    /** The keys of runs that may yet go on. One that has ended can, if it or the task that asked for it is retried. */
    async resumable(): Promise<string[]> {
      const query = db.selectFrom("runs").select("key").where("status", "!=", "done");
      return (await query.orderBy("key").execute()).map(({ key }) => key);
    },

    /** Runs that have not ended, of every tenant. */
    unfinished: (): Promise<RunHeader[]> =>
      db
        .selectFrom("runs")
        .select(HEADER)
        .where("status", "in", ["running", "waiting", "blocked"])
        .orderBy("key")
        .execute(),
  };
}
