import { type ExpressionBuilder, sql } from "kysely";
import type { CallUsage } from "../core/model.js";
import type { Amount } from "../core/policy/reservations.js";
import type { CallRow } from "../views/index-rows.js";
import type { Cost } from "../views/types.js";
import type { Tables } from "./formats/schema.js";
import { lock, tenantLock, underTenantLock } from "./sql/lock.js";
import type { Db } from "./sql/prepared.js";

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

/** A row for every model call, and their totals by day. Both outlive their runs. */
export interface Ledger {
  /** Days newest first, and anything else costliest first. */
  cost(filter: CostFilter): Promise<Cost[]>;
  spending(tenant: string, day: string): Promise<Spending>;
  /** Holds the amount that `decide` gives, if it gives one, with nobody else able to hold meanwhile. */
  hold(hold: Hold, decide: (spending: Spending) => Amount | undefined): Promise<boolean>;
  /** The same for a call that no journal has: enters the row that `decide` gives, under a key of the caller's. */
  prepay(
    tenant: string,
    key: string,
    day: string,
    decide: (spending: Spending) => CallRow | undefined,
  ): Promise<CallRow | undefined>;
  /** Gives a prepaid row its real usage, or without any removes it. */
  correct(tenant: string, key: string, row: CallRow, usage?: CallUsage): Promise<void>;
}

const TOTALS = ["calls", "input", "output", "cached", "reasoning", "usd", "unpriced"] as const;

export function ledger(db: Db): Ledger {
  return {
    async cost({ tenant, by, since, limit }) {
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
    spending: (tenant, day) => spendingOf(db, tenant, day),
    hold: (hold, decide) =>
      db.transaction().execute(async (tx) => {
        await lock(tx, `budget ${hold.tenant}`);
        await liftHold(tx, hold.run, hold.path);
        const amount = decide(await spendingOf(tx, hold.tenant, hold.day));
        if (amount)
          await tx
            .insertInto("holds")
            .values({ ...hold, ...amount })
            .execute();
        return amount !== undefined;
      }),
    prepay: (tenant, key, day, decide) =>
      db.transaction().execute(async (tx) => {
        await lock(tx, `budget ${tenant}`);
        await lock(tx, tenantLock(tenant));
        const row = decide(await spendingOf(tx, tenant, day));
        if (row) await recordCall(tx, tenant, key, row);
        return row;
      }),
    correct: (tenant, key, row, usage) =>
      underTenantLock(db, tenant, async (tx) => {
        await tx.deleteFrom("calls").where("run", "=", key).execute();
        await addToDay(tx, totalsOf(tenant, row), -1);
        const day = tx.deleteFrom("call_days").where("tenant", "=", tenant).where("day", "=", row.day);
        await day.where("calls", "=", 0).execute();
        if (usage) await recordCall(tx, tenant, key, { ...row, usage });
      }),
  };
}

export async function liftHold(tx: Db, run: string, path: string): Promise<void> {
  await tx.deleteFrom("holds").where("run", "=", run).where("path", "=", path).execute();
}

export async function recordCall(tx: Db, tenant: string, run: string, call: CallRow): Promise<void> {
  const { usage, runId, seq, path, at } = call;
  const totals = totalsOf(tenant, call);
  await tx
    .insertInto("calls")
    .values({ ...totals, run, seq, run_id: runId, path, at, estimated: usage.estimated ? 1 : 0 })
    .execute();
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
  const added = (eb: ExpressionBuilder<Tables, "call_days">) =>
    Object.fromEntries(
      TOTALS.map((column) => [column, eb(`call_days.${column}`, "+", sign * totals[column])]),
    );
  await tx
    .insertInto("call_days")
    .values(totals)
    .onConflict((conflict) =>
      conflict.columns(["tenant", "day", "agent", "model", "prompt"]).doUpdateSet(added),
    )
    .execute();
}

async function spendingOf(db: Db, tenant: string, day: string): Promise<Spending> {
  const total = async (table: "call_days" | "holds", tokens: string): Promise<Amount> => {
    const row = await db
      .selectFrom(table)
      .select([sql<number>`sum(${sql.raw(tokens)})`.as("tokens"), sql<number>`sum(usd)`.as("usd")])
      .where("tenant", "=", tenant)
      .where("day", "=", day)
      .executeTakeFirst();
    return { tokens: Number(row?.tokens ?? 0), usd: Number(row?.usd ?? 0) };
  };
  // Holds first: a call that settles between the two reads is then counted twice, never not at all.
  const held = await total("holds", "tokens");
  return { held, spent: await total("call_days", "input + output") };
}
