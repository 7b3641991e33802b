import { onTestFinished, vi } from "vitest";
import { type Handler, startModelServer } from "../support/model-server.js";

export const PRICE = { input: 3, output: 15 };
export const never = (): Promise<never> => new Promise(() => {});
export const until = (check) => vi.waitUntil(check, { timeout: 40_000, interval: 10 });

/** A scripted stand-in for a provider. `requests` holds all that it was sent. */
export async function provider(handler: Handler) {
  const server = await startModelServer(handler);
  onTestFinished(server.close);
  return {
    ...server,
    model: (more = {}) => ({ baseURL: server.baseURL, model: "billed", price: PRICE, ...more }),
  };
}

/** The stand-in's own count of a request's prompt: a token for every four bytes. */
export function tokensIn({ body }): number {
  const texts = body.messages?.map(({ content }) => content) ?? body.input;
  return Math.ceil(Buffer.byteLength(texts.join("")) / 4);
}

/** A reply that is as long as it is allowed to be. */
export function longest(request) {
  const usage = { prompt_tokens: tokensIn(request), completion_tokens: request.body.max_tokens };
  return { text: "Fine.", usage };
}

export function sum<Item>(items: readonly Item[], of: (item: Item) => number): number {
  return items.reduce((total, item) => total + of(item), 0);
}

export async function ledgerOf(app) {
  const [{ modelCalls = 0, inputTokens = 0, outputTokens = 0, usd = 0 } = {}] = await app.cost({ by: "day" });
  return { modelCalls, inputTokens, outputTokens, usd };
}
