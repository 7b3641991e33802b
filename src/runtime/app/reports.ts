import type { NodeSpec } from "../../core/spec.js";
import * as is from "../../define/options.js";
import type { CostFilter } from "../../store/ledger.js";
import { dayOf } from "../../views/index-rows.js";
import type { Cost, Overview } from "../../views/types.js";
import type { Services } from "../services.js";
import { DEFAULT_TENANT } from "./start.js";

export interface Period {
  readonly tenant?: string;
  /** How many days count, today among them. 30 by default. Days are in UTC. */
  readonly days?: number;
}

export interface CostOptions extends Period {
  /** "prompt" is by agent and version of its system prompt. */
  readonly by?: CostFilter["by"];
  readonly limit?: number;
}

/** A runnable as this process has it. `exposed` ones are in the config's `runs`. */
export type ContractView = NodeSpec & { readonly exposed: boolean };

const PERIOD: is.Rules = {
  tenant: is.label,
  days: { ...is.between(1, 36_500), expects: "a number of days, 1 or more" },
};
const DAY_MS = 86_400_000;

export async function costReport({ store, clock }: Services, options: CostOptions): Promise<Cost[]> {
  is.checkOptions("cost", options, {
    ...PERIOD,
    by: is.oneOf("run", "agent", "model", "day", "prompt"),
    limit: is.whole(1),
  });
  const { tenant = DEFAULT_TENANT, days = 30, by = "model", limit = 1000 } = options;
  return store.ledger.cost({ tenant, by, limit, since: dayOf(clock.now() - (days - 1) * DAY_MS) });
}

export async function overviewReport({ store, clock }: Services, options: Period): Promise<Overview> {
  is.checkOptions("overview", options, PERIOD);
  const { tenant = DEFAULT_TENANT, days = 30 } = options;
  return store.overview(tenant, dayOf(clock.now() - (days - 1) * DAY_MS));
}

export function contractsOf({ catalog, config }: Services): ContractView[] {
  return catalog
    .all()
    .map((runnable) => ({ ...runnable.spec, exposed: config.runs?.includes(runnable) ?? false }));
}
