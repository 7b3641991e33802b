import type { ModelSettings } from "../core/spec.js";
import * as is from "./options.js";
import type { Duration, Functions, Instructions } from "./runnable.js";

export interface ModelOptions {
  /** An alias from the config's `models`, or `provider/model`. */
  readonly model: string;
  readonly instructions?: Instructions;
  readonly temperature?: number;
  readonly maxOutputTokens?: number;
  /** The most tokens in one prompt. What does not fit is summarised, and can be read on demand. 16,000 by default. */
  readonly contextTokens?: number;
  /** Writes summaries, and takes over as a budget drains. By default, the config's. */
  readonly cheapModel?: string;
  /** For each model call. */
  readonly timeout?: Duration;
  /** For each model call. */
  readonly retries?: number;
}

export const MODEL_RULES: is.Rules = {
  model: is.required({ ...is.text, expects: 'an alias from the config\'s "models", or "provider/model"' }),
  instructions: { ...is.either(is.text, is.func), names: "text" },
  temperature: is.between(0, 2),
  contextTokens: is.whole(500),
  cheapModel: is.text,
  maxOutputTokens: is.whole(1),
  timeout: is.duration,
  retries: is.whole(0),
};

export function settingsOf(options: ModelOptions): ModelSettings {
  const instructions = typeof options.instructions === "string" ? options.instructions : "";
  const { model, temperature, maxOutputTokens = 8192, timeout = "120s" } = options;
  const timeoutMs = is.millisecondsOf(timeout);
  const { retries = 2, contextTokens = 16_000, cheapModel } = options;
  return { model, instructions, temperature, maxOutputTokens, contextTokens, cheapModel, timeoutMs, retries };
}

export function functionsOf({ instructions }: Partial<ModelOptions> = {}): Functions {
  return typeof instructions === "function" ? { instructions } : {};
}
