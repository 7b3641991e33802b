import { costOf, LEAST_OUTPUT, outputRoom } from "../core/budget.js";
import type { ModelTask } from "../core/state.js";
import { type Config, tenantLimits } from "../define/config.js";
import type { Spending } from "../store/ledger.js";
import { sleep } from "../time/clock.js";
import { failWith } from "../tools/failures.js";
import { dayOf } from "../views/index-rows.js";
import type { Services } from "./services.js";

const HOLD_POLL_MS = 100;

/**
 * Reserves a call against its tenant's daily budget, which runs in many processes share, and gives
 * its output cap. The commit that records the call's cost lifts the hold.
 */
export async function holdFor(
  { store, clock, config }: Services,
  task: ModelTask,
  signal: AbortSignal,
): Promise<number> {
  const { tenant, key: run, metered } = task.run.start;
  const { path, price, inputBound, maxOutputTokens } = task;
  const limits = metered && tenantLimits(config, tenant);
  if (!limits) return maxOutputTokens;
  const { dailyTokens = Infinity, dailyUsd = Infinity } = limits;
  const roomAfter = ({ tokens, usd }: Spending["spent"]): number =>
    Math.min(
      maxOutputTokens,
      outputRoom(dailyTokens - tokens, inputBound, { input: 1, output: 1 }),
      price ? outputRoom(dailyUsd - usd, inputBound, price) : Infinity,
    );
  for (;;) {
    signal.throwIfAborted();
    let room = 0;
    let alone = false;
    const held = await store.ledger.hold(
      { tenant, run, path, day: dayOf(clock.now()) },
      ({ spent, held }) => {
        alone = held.tokens === 0;
        room = roomAfter({ tokens: spent.tokens + held.tokens, usd: spent.usd + held.usd });
        const fits = room >= (alone ? Math.min(LEAST_OUTPUT, maxOutputTokens) : maxOutputTokens);
        return fits ? costOf(price, inputBound, room) : undefined;
      },
    );
    if (held) return room;
    if (alone) failWith("over-budget", spentMessage(tenant));
    await sleep(clock, HOLD_POLL_MS);
  }
}

export function isSpent(config: Config, tenant: string, { spent }: Spending): boolean {
  const { dailyTokens = Infinity, dailyUsd = Infinity } = tenantLimits(config, tenant) ?? {};
  return dailyTokens - spent.tokens < LEAST_OUTPUT || spent.usd >= dailyUsd;
}

export function spentMessage(tenant: string): string {
  return `The tenant "${tenant}" has too little left of today's budget. It renews at midnight UTC, and is set in "tenants".`;
}
