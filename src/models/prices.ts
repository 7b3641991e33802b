import type { ModelPrice, PriceCalculation, Usage } from "@pydantic/genai-prices";
import type { CallUsage, Price } from "../core/model.js";
import { cachesForAnHour, cacheWriteFactorOf, leavesPriceList } from "./allowance.js";
import type { Target } from "./target.js";

const INPUT_RATES = ["input_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok"];
const OUTPUT_RATES = ["output_mtok", "output_reasoning_mtok"];

export async function costOf(
  tokens: Omit<CallUsage, "usd">,
  cacheWrites: number | undefined,
  target: Target,
): Promise<number | null> {
  const { inputTokens, outputTokens, cachedTokens = 0 } = tokens;
  const { price } = target.settings;
  if (price) {
    const fresh =
      Math.max(0, inputTokens - cachedTokens) + (cacheWrites ?? 0) * (cacheWriteFactorOf(target) - 1);
    return (
      (fresh * price.input + cachedTokens * (price.cached ?? price.input) + outputTokens * price.output) / 1e6
    );
  }
  const counts = {
    input_tokens: inputTokens,
    output_tokens: outputTokens,
    cache_read_tokens: cachedTokens,
    cache_write_tokens: cacheWrites ?? 0,
    ...(cachesForAnHour(target) && { cache_write_1h_tokens: cacheWrites ?? 0 }),
  };
  return (await listed(target, tokens.model, counts))?.total_price ?? null;
}

/** The most that a token of any of these models can cost. Undefined if one of them has no known price. */
export async function dearestOf(targets: readonly Target[]): Promise<Price | undefined> {
  const lists = await Promise.all(targets.map(ratesOf));
  if (lists.some((rates) => rates.length === 0)) return undefined;
  const dearest = (names: readonly string[]): number =>
    Math.max(...lists.flat().flatMap((rates) => names.flatMap((name) => tiersOf(rates[name])))) / 1e6;
  return { input: dearest(INPUT_RATES), output: dearest(OUTPUT_RATES) };
}

/** Every set of rates that could apply to a call from now on. */
async function ratesOf(target: Target): Promise<ModelPrice[]> {
  const { price } = target.settings;
  if (price)
    return [
      {
        input_mtok: price.input * cacheWriteFactorOf(target),
        cache_read_mtok: price.cached,
        output_mtok: price.output,
      },
    ];
  const found = await listed(target, target.id, {});
  if (!found) return [];
  const { prices } = found.model;
  // A call may wait past the hour or the day at which a price changes.
  return Array.isArray(prices) ? prices.map((period) => period.prices) : [prices];
}

function tiersOf(rate: ModelPrice[string]): number[] {
  return typeof rate === "object" ? [rate.base, ...rate.tiers.map(({ price }) => price)] : [rate ?? 0];
}

async function listed(target: Target, model: string, counts: Usage): Promise<PriceCalculation | null> {
  // No price list covers a server reached by plain HTTP, and the lists take a while to load.
  if (target.baseURL?.startsWith("http:") || leavesPriceList(target)) return null;
  const { calcPrice } = await import("@pydantic/genai-prices");
  const seller = target.seller ? { providerId: target.seller } : { providerApiUrl: target.baseURL };
  try {
    return calcPrice(counts, model, seller) ?? calcPrice(counts, target.id, seller);
  } catch {
    // It throws on counts that do not add up. The reply is paid for, and worth more than its price.
    return null;
  }
}
