import type { Target } from "../target.js";

/** Whose rules a request has to meet. They follow the model through OpenRouter, a cloud or a proxy. */
export type Maker = "openai" | "anthropic" | "google" | "mistral";

const NAMES: readonly (readonly [Maker, RegExp])[] = [
  ["anthropic", /claude/i],
  ["google", /gemini/i],
  ["openai", /^(openai\/)?(gpt-\d|o\d)/i],
  ["mistral", /(mi[sx]|minis|magis|codes|devs)tral/i],
];

export function makerOf({ dialect, id }: Pick<Target, "dialect" | "id">): Maker | undefined {
  if (dialect === "openai" || dialect === "anthropic" || dialect === "google") return dialect;
  return NAMES.find(([, name]) => name.test(id))?.[0];
}
