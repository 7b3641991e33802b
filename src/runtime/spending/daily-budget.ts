/** A tenant's daily budget, which runs in many processes share. */
import { randomUUID } from "node:crypto";
import type { CallUsage, Quote } from "../../core/model.js";
import {
  amountOf,
  type Fit,
  fitIn,
  LEAST_OUTPUT,
  leastOfFits,
  mostOf,
} from "../../core/policy/reservations.js";
import { type Config, tenantLimits } from "../../define/config.js";
import type { Reserve } from "../../models/embeddings.js";
import type { Hold, Spending } from "../../store/ledger.js";
import { sleep } from "../../time/clock.js";
import { failWith } from "../../tools/failures.js";
import { dayOf } from "../../views/index-rows.js";
import type { Payer } from "../services.js";

/** How often a request that waits for others' reservations looks again. */
export const POLL_MS = 100;

/** Whether to reserve the request, given how it fits. */
export type Accepts = (fit: Fit) => fit is number;

export const fits: Accepts = (fit) => typeof fit === "number";

/** Reserves a run's request. The commit that settles it lifts the hold. */
export async function holdDaily(
  { store, clock, config }: Payer,
  hold: Omit<Hold, "day">,
  quote: Quote,
  accepts: Accepts,
): Promise<Fit> {
  let fit: Fit = "spent";
  await store.ledger.hold({ ...hold, day: dayOf(clock.now()) }, (spending) => {
    fit = fitToday(config, hold.tenant, quote, spending);
    return accepts(fit) ? amountOf(mostOf({ ...quote, maxOutputTokens: fit })) : undefined;
  });
  return fit;
}

/** Puts what a request really cost in place of the most that it could. With no usage, it was free. */
export type Correct = (usage?: CallUsage) => Promise<void>;

/** Whose request it is, where no run in the payer's store makes it. */
interface Spender {
  readonly tenant: string;
  /** What the ledger lists it under, in place of a run's id. */
  readonly runId: string;
  readonly agent: string;
}

/** Enters the worst-case cost in the ledger before sending, and corrects it after. No journal could recover a hold. */
export async function prepay(
  { store, clock, config, faults }: Payer,
  { tenant, runId, agent }: Spender,
  quote: Quote,
  accepts: Accepts,
): Promise<{ fit: Fit; correct?: Correct }> {
  const [key, at] = [randomUUID(), clock.now()];
  let fit: Fit = "spent";
  const row = await store.ledger.prepay(tenant, key, dayOf(at), (spending) => {
    fit = fitToday(config, tenant, quote, spending);
    if (!accepts(fit)) return undefined;
    const usage = mostOf({ ...quote, maxOutputTokens: fit });
    return { runId, agent, at, day: dayOf(at), seq: 0, path: "", prompt: "", usage };
  });
  // If the store is away, the reply is still worth having, and the higher figure stands.
  const failed = faults.report("A charge could not be corrected");
  return { fit, correct: row && ((usage) => store.ledger.correct(tenant, key, row, usage).catch(failed)) };
}

/** For requests to an embedding model that serve all of a tenant's runs. */
export function tenantReserver(payer: Payer, spender: Spender): Reserve {
  return async (quote) => {
    for (;;) {
      const { fit, correct } = await prepay(payer, spender, quote, fits);
      if (correct) return correct;
      if (fit === "spent") failWith("over-budget", spentMessage(spender.tenant));
      await sleep(payer.clock, POLL_MS);
    }
  };
}

function fitToday(config: Config, tenant: string, quote: Quote, { spent, held }: Spending): Fit {
  const { dailyTokens = Infinity, dailyUsd = Infinity } = tenantLimits(config, tenant) ?? {};
  const isAlone = held.tokens === 0;
  return leastOfFits([
    fitIn(quote, "tokens", dailyTokens - spent.tokens - held.tokens, isAlone),
    fitIn(quote, "usd", dailyUsd - spent.usd - held.usd, isAlone),
  ]);
}

export function isSpent(config: Config, tenant: string, { spent }: Spending): boolean {
  const { dailyTokens = Infinity, dailyUsd = Infinity } = tenantLimits(config, tenant) ?? {};
  return dailyTokens - spent.tokens < LEAST_OUTPUT || spent.usd >= dailyUsd;
}

export function spentMessage(tenant: string): string {
  return `The tenant "${tenant}" has too little left of today's budget. It renews at midnight UTC, and is set in "tenants".`;
}
