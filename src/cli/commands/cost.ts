import type { CostOptions } from "../../runtime/app/options.js";
import type { Cost } from "../../views/types.js";
import type { Flags } from "../flags.js";
import { dollars, oneLine, table } from "../format.js";
import { printEither, say } from "../output.js";
import { reading } from "../session.js";

const COUNTS = ["modelCalls", "inputTokens", "cachedTokens", "outputTokens", "reasoningTokens"] as const;

export async function cost(flags: Flags & Required<Omit<CostOptions, "tenant">>): Promise<void> {
  const { tenant, by, days, limit } = flags;
  const costs = await reading(flags, ({ app }) => app.cost({ tenant, by, days, limit }));
  const head = [by.toUpperCase(), "CALLS", "INPUT", "CACHED", "OUTPUT", "REASONING", "USD"];
  const isWhole = costs.length < limit;
  const rows = costs.map((one) => rowOf(oneLine(one.key), [one]));
  printEither(flags, costs, () => table([head, ...rows, ...(isWhole ? [rowOf("Total", costs)] : [])]));
  if (!isWhole) say("There may be more: raise --limit.");
}

/** One unknown price makes the sum unknown. */
function rowOf(label: string, costs: readonly Cost[]): string[] {
  const sum = (of: (cost: Cost) => number): number => costs.reduce((total, one) => total + of(one), 0);
  const usd = costs.some((one) => one.usd === null) ? null : sum((one) => one.usd ?? 0);
  return [label, ...COUNTS.map((count) => sum((one) => one[count]).toLocaleString("en-US")), dollars(usd)];
}
