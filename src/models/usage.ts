import type { CallUsage, ModelRequest } from "../core/model.js";
import { costOf } from "./prices.js";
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
    inputTokens: input?.total || (await inputEstimator())(request),
    outputTokens: lacksOutput
      ? (await estimator())([draft.pending, ...draft.blocks.map(({ name, text }) => name + text)], 0)
      : (output?.total ?? 0),
    ...(input?.cacheRead ? { cachedTokens: input.cacheRead } : {}),
    ...(output?.reasoning ? { reasoningTokens: output.reasoning } : {}),
    ...((lacksInput || lacksOutput) && { estimated: true }),
  };
  return { ...tokens, usd: await costOf(tokens, input?.cacheWrite, target) };
}

export async function embeddingUsageOf(
  texts: readonly string[],
  reported: number | undefined,
  target: Target,
): Promise<CallUsage> {
  const tokens: Tokens = {
    model: target.id,
    inputTokens: reported || (await estimator())(texts, 0),
    outputTokens: 0,
    ...(!reported && { estimated: true }),
  };
  return { ...tokens, usd: await costOf(tokens, undefined, target) };
}

export async function inputEstimator(): Promise<(request: ModelRequest) => number> {
  const estimate = await estimator();
  return (request) => estimate(textsOf(request), MESSAGE_OVERHEAD);
}

function textsOf({ system, messages, tools }: ModelRequest): string[] {
  const said = messages.map((message) =>
    message.role === "assistant"
      ? message.parts.map((part) => (part.type === "call" ? part.name + part.arguments : part.text)).join(" ")
      : message.text,
  );
  return [system, ...said, ...tools.map((tool) => JSON.stringify(tool))];
}

async function estimator(): Promise<(texts: readonly string[], overhead: number) => number> {
  const { estimateTokenCount } = await import("tokenx");
  return (texts, overhead) => texts.reduce((sum, text) => sum + estimateTokenCount(text) + overhead, 0) || 1;
}
