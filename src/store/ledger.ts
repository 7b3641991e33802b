import { type ExpressionBuilder, sql } from "kysely";
import type { Amount } from "../core/budget.js";
import type { CallRow } from "../views/index-rows.js";
import type { Cost } from "../views/types.js";
import { lock } from "./lock.js";
import type { Db } from "./prepared.js";
import type { Tables } from "./schema.js";

export interface Spending {
  readonly spent: Amount;
  /** Reserved by calls in flight. */
  readonly held: Amount;
}

export interface Hold {
  readonly tenant: string;
  readonly run: string;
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
  };
}

export async function liftHold(tx: Db, run: string, path: string): Promise<void> {
  await tx.deleteFrom("holds").where("run", "=", run).where("path", "=", path).execute();
}

export async function recordCall(tx: Db, tenant: string, run: string, call: CallRow): Promise<void> {
  const { day, agent, prompt, usage, runId, seq, path, at } = call;
  const {
    inputTokens: input,
    outputTokens: output,
    cachedTokens: cached = 0,
    reasoningTokens: reasoning = 0,
  } = usage;
  // A provider names the model, and what it sends must be safe to store.
  const model = usage.model.toWellFormed().replaceAll("\0", "").slice(0, 200);
  const totals = {
    calls: 1,
    input,
    output,
    cached,
    reasoning,
    usd: usage.usd ?? 0,
    unpriced: usage.usd === null ? 1 : 0,
  };
  const row = { tenant, day, agent, model, prompt, ...totals };
  await tx
    .insertInto("calls")
    .values({ ...row, run, seq, run_id: runId, path, at, estimated: usage.estimated ? 1 : 0 })
    .execute();
  const added = (eb: ExpressionBuilder<Tables, "call_days">) =>
    Object.fromEntries(TOTALS.map((column) => [column, eb(`call_days.${column}`, "+", totals[column])]));
  await tx
    .insertInto("call_days")
    .values(row)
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
