import type { CallUsage, ModelRequest } from "../core/model.js";
import type { Draft } from "./reply.js";
import type { Target } from "./target.js";

type Tokens = Omit<CallUsage, "usd">;

/** The tokens that a chat template spends around each message. */
const MESSAGE_OVERHEAD = 4;

export async function usageOf(request: ModelRequest, draft: Draft, target: Target): Promise<CallUsage> {
  const { inputTokens: input, outputTokens: output } = draft.usage ?? {};
  // Some servers report zeros when they do not count.
  const lacksInput = !input?.total;
  const lacksOutput = !output?.total && (lacksInput || draft.size > 0);
  const tokens: Tokens = {
    model: draft.model || target.id,
    inputTokens: input?.total || (await estimate(textsOf(request), MESSAGE_OVERHEAD)),
    outputTokens: lacksOutput
      ? await estimate([draft.pending, ...draft.blocks.map(({ name, text }) => name + text)], 0)
      : (output?.total ?? 0),
    ...(input?.cacheRead ? { cachedTokens: input.cacheRead } : {}),
    ...(output?.reasoning ? { reasoningTokens: output.reasoning } : {}),
    ...((lacksInput || lacksOutput) && { estimated: true }),
  };
  return { ...tokens, usd: await costOf(tokens, input?.cacheWrite, target) };
}

function textsOf({ system, messages, tools }: ModelRequest): string[] {
  const said = messages.map((message) =>
    message.role === "assistant"
      ? message.parts.map((part) => (part.type === "call" ? part.name + part.arguments : part.text)).join(" ")
      : message.text,
  );
  return [system, ...said, ...tools.map((tool) => JSON.stringify(tool))];
}

async function estimate(texts: readonly string[], overhead: number): Promise<number> {
  const { estimateTokenCount } = await import("tokenx");
  return texts.reduce((sum, text) => sum + estimateTokenCount(text) + overhead, 0) || 1;
}

async function costOf(
  tokens: Tokens,
  cacheWrites: number | undefined,
  target: Target,
): Promise<number | null> {
  const { inputTokens, outputTokens, cachedTokens = 0 } = tokens;
  const { price } = target.settings;
  if (price) {
    const fresh = Math.max(0, inputTokens - cachedTokens);
    return (
      (fresh * price.input + cachedTokens * (price.cached ?? price.input) + outputTokens * price.output) / 1e6
    );
  }
  // No price list covers a server reached by plain HTTP, and the lists take a while to load.
  if (target.baseURL?.startsWith("http:")) return null;
  const { calcPrice } = await import("@pydantic/genai-prices");
  const seller = target.seller ? { providerId: target.seller } : { providerApiUrl: target.baseURL };
  const counts = {
    input_tokens: inputTokens,
    output_tokens: outputTokens,
    cache_read_tokens: cachedTokens,
    cache_write_tokens: cacheWrites ?? 0,
  };
  try {
    return (
      (calcPrice(counts, tokens.model, seller) ?? calcPrice(counts, target.id, seller))?.total_price ?? null
    );
  } catch {
    // It throws on counts that do not add up. The reply is paid for, and worth more than its price.
    return null;
  }
}
