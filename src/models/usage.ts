import type { CallUsage, ModelRequest } from "../core/model.js";
import { costOf } from "./prices.js";
import type { Draft } from "./reply.js";
import type { Target } from "./target.js";

type Tokens = Omit<CallUsage, "usd">;

/** The tokens that a chat template spends around each message. */
const MESSAGE_OVERHEAD = 4;
/** Far beyond any model's context, and within the ledger's integers. */
const MOST_TOKENS = 2 ** 30;

export async function usageOf(request: ModelRequest, draft: Draft, target: Target): Promise<CallUsage> {
  const { inputTokens: sent, outputTokens: written } = draft.usage ?? {};
  const [input, output] = [countOf(sent?.total), countOf(written?.total)];
  const [cached, reasoning] = [countOf(sent?.cacheRead), countOf(written?.reasoning)];
  // Some servers report zeros when they do not count.
  const lacksOutput = !output && (draft.size > 0 || (!input && draft.finish !== undefined));
  const tokens: Tokens = {
    model: draft.model || target.id,
    inputTokens: input || (await inputEstimator())(request),
    outputTokens: lacksOutput
      ? (await estimator())([draft.pending, ...draft.blocks.map(({ name, text }) => name + text)], 0)
      : output,
    ...(cached ? { cachedTokens: cached } : {}),
    ...(reasoning ? { reasoningTokens: reasoning } : {}),
    ...((!input || lacksOutput) && { estimated: true }),
  };
  return { ...tokens, usd: await costOf(tokens, countOf(sent?.cacheWrite), target) };
}

/** An impossible count is treated as unreported. A negative one would add to a budget. */
function countOf(reported = 0): number {
  return reported > 0 && reported <= MOST_TOKENS ? Math.ceil(reported) : 0;
}

export async function embeddingUsageOf(
  texts: readonly string[],
  reported: number | undefined,
  target: Target,
): Promise<CallUsage> {
  const input = countOf(reported);
  const tokens: Tokens = {
    model: target.id,
    inputTokens: input || (await estimator())(texts, 0),
    outputTokens: 0,
    ...(!input && { estimated: true }),
  };
  return { ...tokens, usd: await costOf(tokens, undefined, target) };
}

export async function inputEstimator(): Promise<(request: ModelRequest) => number> {
  const estimate = await estimator();
  return (request) => estimate(textsOf(request), MESSAGE_OVERHEAD);
}

function textsOf({ system, messages, tools, schema }: ModelRequest): string[] {
  const said = messages.map(({ parts }) =>
    parts.map((part) => (part.type === "call" ? part.name + part.arguments : part.text)).join(" "),
  );
  return [system, ...said, ...[...tools, ...(schema ? [schema] : [])].map((one) => JSON.stringify(one))];
}

async function estimator(): Promise<(texts: readonly string[], overhead: number) => number> {
  const { estimateTokenCount } = await import("tokenx");
  return (texts, overhead) => texts.reduce((sum, text) => sum + estimateTokenCount(text) + overhead, 0) || 1;
}
