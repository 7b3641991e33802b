import { isObject } from "../core/json.js";
import type { ModelConfig } from "./config.js";

/** Which models can be trusted with native tool calls, as far as this process has seen. */
export interface Calling {
  /** `hasSlipped` where the agent that is asking has itself written text in place of a call. */
  isConstrained(model: string, hasSlipped: boolean): boolean;
  /** Notes a turn with native tools: it made proper calls, or it wrote one as text or made up an identifier. */
  saw(model: string, turn: "proper" | "improper"): void;
}

/** Proper turns count only up to here, so that a server which has changed is soon noticed. */
const MOST_CREDIT = 8;

export function createCalling(models: Readonly<Record<string, ModelConfig>>): Calling {
  const credit = new Map<string, number>();
  return {
    isConstrained(model, hasSlipped) {
      const config = Object.hasOwn(models, model) ? models[model] : undefined;
      const setting = isObject(config) && "calls" in config ? config.calls : undefined;
      return setting === undefined ? hasSlipped || (credit.get(model) ?? 0) < 0 : setting === "constrained";
    },
    saw(model, turn) {
      credit.set(model, Math.min((credit.get(model) ?? 0) + (turn === "proper" ? 1 : -1), MOST_CREDIT));
    },
  };
}
