import { isObject } from "../core/json.js";
import type { ModelConfig } from "./config.js";

/** How a turn with tools went. It is improper if a call was written as text, or an identifier was made up. */
export type Conduct = "proper" | "improper" | "constrained";

/** Which models this process trusts with native tool calls. It is by tenant, since a request can provoke an error. */
export interface Calling {
  /** `hasSlipped` where the agent that is asking has itself written text in place of a call. */
  isConstrained(model: string, tenant: string, hasSlipped: boolean): boolean;
  saw(model: string, tenant: string, conduct: Conduct): void;
}

/** Constrained turns slowly earn credit back, so that a model which erred once is tried natively again. */
const CREDIT: Readonly<Record<Conduct, number>> = { proper: 32, improper: -32, constrained: 1 };
/** Credit counts only up to here, so that a server which has changed is soon noticed. */
const MOST_CREDIT = 8 * CREDIT.proper;
const RECORDS_KEPT = 10_000;

export function createCalling(models: Readonly<Record<string, ModelConfig>>): Calling {
  const credits = new Map<string, number>();
  const keyOf = (model: string, tenant: string): string => JSON.stringify([model, tenant]);
  return {
    isConstrained(model, tenant, hasSlipped) {
      const config = Object.hasOwn(models, model) ? models[model] : undefined;
      const setting = isObject(config) && "calls" in config ? config.calls : undefined;
      if (setting !== undefined) return setting === "constrained";
      return hasSlipped || (credits.get(keyOf(model, tenant)) ?? 0) < 0;
    },
    saw(model, tenant, conduct) {
      if (credits.size >= RECORDS_KEPT) credits.clear();
      const key = keyOf(model, tenant);
      const credit = (credits.get(key) ?? 0) + CREDIT[conduct];
      credits.set(key, Math.max(CREDIT.improper, Math.min(credit, MOST_CREDIT)));
    },
  };
}
