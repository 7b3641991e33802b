import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type Kysely, sql } from "kysely";
import {
  MINUTE_MS,
  type ModelLimits,
  type Refusal,
  type SharedLimits,
  waitFor,
} from "../models/limits/limits.js";
import { type ClusterTables, clusterTables } from "./formats/postgres-tables.js";
import { lock } from "./sql/lock.js";
import type { Db } from "./sql/prepared.js";

/** The database's clock, which all processes share. */
const NOW = sql<number>`(extract(epoch from statement_timestamp()) * 1000)::bigint`;
/** How late a refused process may come back and still have its place. */
const TURN_KEPT_MS = 500;
const ASK_AGAIN_MS = 50;
const RETRY_MS = 500;

interface Call {
  readonly id: string;
  readonly model: string;
  readonly owner: string;
  readonly tokens: number;
}

/** Models' limits, counted in PostgreSQL. A slot is held for as long as its owner has a heartbeat. */
export class ClusterLimits implements SharedLimits {
  readonly #tables: Kysely<ClusterTables>;
  readonly #settling = new Set<Promise<void>>();
  #closed = false;

  constructor(
    private readonly db: Db,
    private readonly owner: string,
    private readonly failed: (error: unknown) => undefined,
  ) {
    this.#tables = clusterTables(db);
  }

  async take(model: string, limits: ModelLimits, tokens: number): ReturnType<SharedLimits["take"]> {
    const pause = await this.#tables
      .selectFrom("model_pauses")
      .select(sql<number>`until - ${NOW}`.as("waitMs"))
      .where("model", "=", model)
      .executeTakeFirst();
    if (pause && pause.waitMs > 0) return { granted: false, paused: true, waitMs: pause.waitMs };
    if (Object.values(limits).every((limit) => limit === undefined))
      return { granted: true, settle: async () => {} };
    const call = { id: randomUUID(), model, owner: this.owner, tokens: Math.ceil(tokens) };
    try {
      const refusal = await this.db.transaction().execute(async (tx) => {
        await lock(tx, `model ${model}`);
        return count(clusterTables(tx), call, limits);
      });
      return refusal ?? { granted: true, settle: (used) => this.#settle(call.id, used) };
    } catch (error) {
      // It may have been counted all the same.
      void this.#settle(call.id, 0);
      throw error;
    }
  }

  async pause(model: string, ms: number): Promise<void> {
    await this.#tables
      .insertInto("model_pauses")
      .values({ model, until: sql`${NOW} + ${Math.ceil(ms)}` })
      .onConflict((conflict) =>
        conflict.column("model").doUpdateSet({ until: sql`greatest(model_pauses.until, excluded.until)` }),
      )
      .execute()
      .catch(this.failed);
  }

  /** Those who have calls in flight. */
  async owners(): Promise<string[]> {
    const inFlight = this.#tables.selectFrom("model_calls").where("owner", "is not", null);
    return (await inFlight.select("owner").distinct().execute()).flatMap(({ owner }) => owner ?? []);
  }

  /** Frees a dead process's slots. Its calls still count for the rest of their minute. */
  async expire(owner: string): Promise<void> {
    await this.#tables.updateTable("model_calls").set({ owner: null }).where("owner", "=", owner).execute();
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#settling);
  }

  /** Nobody else would free the slot while this process lives, so it tries until it has. */
  #settle(id: string, tokens: number): Promise<void> {
    const calls = this.#tables.updateTable("model_calls");
    const settle = calls.set({ owner: null, tokens: Math.ceil(tokens) }).where("id", "=", id);
    const persist = async (): Promise<void> => {
      while (!(await settle.execute().catch(this.failed)) && !this.#closed) await sleep(RETRY_MS);
    };
    const settling = persist().finally(() => this.#settling.delete(settling));
    this.#settling.add(settling);
    return settling;
  }
}

/** Counts the call if it fits behind one call of each process that has waited longer. Otherwise gets in line. */
async function count(
  tx: Kysely<ClusterTables>,
  call: Call,
  limits: ModelLimits,
): Promise<Refusal | undefined> {
  const { id, model, owner, tokens } = call;
  const since = sql<number>`${NOW} - ${sql.lit(MINUTE_MS)}`;
  const turns = sql`model_turns where model = ${model} and expires_at > ${NOW}`;
  const used = await tx
    .with(
      "ahead",
      () => sql<{ calls: number; tokens: number }>`(
      select count(*) as calls, coalesce(sum(tokens), 0) as tokens from ${turns} and owner <> ${owner}
        and since < coalesce((select since from ${turns} and owner = ${owner}), ${NOW} + 1))`,
    )
    .with("forgotten", (db) =>
      db
        .deleteFrom("model_calls")
        .where("model", "=", model)
        .where("at", "<=", since)
        .where("owner", "is", null),
    )
    .selectFrom("model_calls")
    .select([
      sql<number>`count(*) filter (where at > ${since})`.as("requests"),
      sql<number>`coalesce(sum(tokens) filter (where at > ${since}), 0)`.as("tokens"),
      sql<number>`count(owner)`.as("inFlight"),
      sql<number | null>`min(at) filter (where at > ${since}) - (${since})`.as("lapses"),
      sql<number>`(select calls from ahead)`.as("callsAhead"),
      sql<number>`(select tokens from ahead)`.as("tokensAhead"),
    ])
    .where("model", "=", model)
    .executeTakeFirstOrThrow();
  const alone = { ...used, untilOldestLapses: used.lapses ?? ASK_AGAIN_MS };
  const behind = {
    requests: used.requests + used.callsAhead,
    inFlight: used.inFlight + used.callsAhead,
    tokens: used.tokens + used.tokensAhead,
    untilOldestLapses: ASK_AGAIN_MS,
  };
  const waitMs = waitFor(alone, limits, tokens) || waitFor(behind, limits, tokens);
  if (waitMs === 0) {
    await tx
      .with("served", (db) =>
        db
          .deleteFrom("model_turns")
          .where("model", "=", model)
          .where((eb) => eb("owner", "=", owner).or("expires_at", "<=", NOW)),
      )
      .insertInto("model_calls")
      .values({ id, model, owner, tokens, at: NOW })
      .execute();
    return undefined;
  }
  const turn = { tokens, expires_at: sql<number>`${NOW} + ${waitMs + TURN_KEPT_MS}` };
  const kept = sql<number>`case when model_turns.expires_at > ${NOW} then model_turns.since else ${NOW} end`;
  await tx
    .insertInto("model_turns")
    .values({ model, owner, since: NOW, ...turn })
    .onConflict((conflict) => conflict.columns(["model", "owner"]).doUpdateSet({ ...turn, since: kept }))
    .execute();
  return { granted: false, paused: false, waitMs };
}
