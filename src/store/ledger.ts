import { sql } from "kysely";
import type { CallUsage } from "../core/model.js";
import type { Amount } from "../core/policy/reservations.js";
import type { CallRow } from "../views/index-rows.js";
import type { Cost } from "../views/types.js";
import type { Tables } from "./formats/schema.js";
import { lock, tenantLock, underLock } from "./sql/lock.js";
import type { Db } from "./sql/prepared.js";
import { insert, remove, rowsOf, upsert } from "./sql/rows.js";

export interface Spending {
  readonly spent: Amount;
  /** Reserved by calls in flight. */
  readonly held: Amount;
}

export interface Hold {
  readonly tenant: string;
  readonly run: string;
  /** The id of the run's reservation. */
  readonly path: string;
  readonly day: string;
}

export interface CostFilter {
  readonly tenant: string;
  readonly by: "run" | "agent" | "model" | "day" | "prompt";
  /** The first day that counts. */
  readonly since: string;
  readonly limit: number;
}

const TOTALS = ["calls", "input", "output", "cached", "reasoning", "usd", "unpriced"] as const;

/** A row for every model call, and their totals by day. Both outlive their runs. */
export function ledger(db: Db) {
  return {
    /** Days newest first, and anything else costliest first. */
    async cost({ tenant, by, since, limit }: CostFilter): Promise<Cost[]> {
      const key =
        by === "prompt" ? sql<string>`agent || '@' || prompt` : sql.ref<string>(by === "run" ? "run_id" : by);
      const rows = await db
        .selectFrom(by === "run" ? "calls" : "call_days")
        .select([key.as("key"), ...TOTALS.map((column) => sql<number>`sum(${sql.ref(column)})`.as(column))])
        .where("tenant", "=", tenant)
        .where("day", ">=", since)
        .groupBy(key)
        .orderBy(by === "day" ? key : sql`sum(input + output)`, "desc")
        .limit(limit)
        .execute();
      return rows.map((row) => ({
        key: row.key,
        modelCalls: Number(row.calls),
        inputTokens: Number(row.input),
        outputTokens: Number(row.output),
        cachedTokens: Number(row.cached),
        reasoningTokens: Number(row.reasoning),
        usd: Number(row.unpriced) > 0 ? null : Number(row.usd),
      }));
    },

    spending: (tenant: string, day: string) => spendingOf(db, tenant, day),

    /** Holds the amount that `decide` gives, if it gives one, with nobody else able to hold meanwhile. */
    hold: (hold: Hold, decide: (spending: Spending) => Amount | undefined): Promise<boolean> =>
      underLock(db, `budget ${hold.tenant}`, async (tx) => {
        await remove(tx, "holds", { run: hold.run, path: hold.path });
        const amount = decide(await spendingOf(tx, hold.tenant, hold.day));
        if (amount) await insert(tx, "holds", { ...hold, ...amount });
        return amount !== undefined;
      }),

    /** The same for a call that no journal has: enters the row that `decide` gives, under a key of the caller's. */
    prepay: (tenant: string, key: string, day: string, decide: (spending: Spending) => CallRow | undefined) =>
      underLock(db, `budget ${tenant}`, async (tx) => {
        await lock(tx, tenantLock(tenant));
        const row = decide(await spendingOf(tx, tenant, day));
        if (row) await recordCall(tx, tenant, key, row);
        return row;
      }),

    /** Gives a prepaid row its real usage, or without any removes it. */
    correct: (tenant: string, key: string, row: CallRow, usage?: CallUsage): Promise<void> =>
      underLock(db, tenantLock(tenant), async (tx) => {
        await remove(tx, "calls", { run: key });
        await addToDay(tx, totalsOf(tenant, row), -1);
        await remove(tx, "call_days", { tenant, day: row.day, calls: 0 });
        if (usage) await recordCall(tx, tenant, key, { ...row, usage });
      }),
  };
}

export async function recordCall(tx: Db, tenant: string, run: string, call: CallRow): Promise<void> {
  const { usage, runId, seq, path, at } = call;
  const totals = totalsOf(tenant, call);
  await insert(tx, "calls", {
    ...totals,
    run,
    seq,
    run_id: runId,
    path,
    at,
    estimated: usage.estimated ? 1 : 0,
  });
  await addToDay(tx, totals, 1);
}

function totalsOf(tenant: string, { day, agent, prompt, usage }: CallRow): Tables["call_days"] {
  return {
    tenant,
    day,
    agent,
    // A provider names the model, and what it sends must be safe to store.
    model: usage.model.toWellFormed().replaceAll("\0", "").slice(0, 200),
    prompt,
    calls: 1,
    input: usage.inputTokens,
    output: usage.outputTokens,
    cached: usage.cachedTokens ?? 0,
    reasoning: usage.reasoningTokens ?? 0,
    usd: usage.usd ?? 0,
    unpriced: usage.usd === null ? 1 : 0,
  };
}

async function addToDay(tx: Db, totals: Tables["call_days"], sign: 1 | -1): Promise<void> {
  const added = TOTALS.map((column) => [
    column,
    sql`${sql.ref(`call_days.${column}`)} + ${sign * totals[column]}`,
  ]);
  await upsert(
    tx,
    "call_days",
    ["tenant", "day", "agent", "model", "prompt"],
    totals,
    Object.fromEntries(added),
  );
}

async function spendingOf(db: Db, tenant: string, day: string): Promise<Spending> {
  const total = async (table: "call_days" | "holds", tokens: string): Promise<Amount> => {
    const row = await rowsOf(db, table, { tenant, day })
      .select([sql<number>`sum(${sql.raw(tokens)})`.as("tokens"), sql<number>`sum(usd)`.as("usd")])
      .executeTakeFirst();
    return { tokens: Number(row?.tokens ?? 0), usd: Number(row?.usd ?? 0) };
  };
  // Holds first: a call that settles between the two reads is then counted twice, never not at all.
  const held = await total("holds", "tokens");
  return { held, spent: await total("call_days", "input + output") };
}
