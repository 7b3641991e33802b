import { ConvokeError, messageOf } from "../core/errors.js";
import type { ModelRequest } from "../core/model.js";
import type { Caller, CallOptions, ModelResult } from "./caller.js";
import type { ModelConfig } from "./config.js";
import { memoryLimits, type SharedLimits } from "./limits.js";
import { dearestOf, type TokenPrice } from "./prices.js";
import { resolveTarget } from "./target.js";

export interface ModelGateway {
  /** Throws ConvokeError("bad-config") if the model is unknown, malformed or lacks its key. No network. */
  check(model: string): void;
  /**
   * One attempt. It never throws and never retries: the caller owns retries and the timeout, and
   * aborts through `signal`. A request is sent again only without a setting that the server refused.
   */
  call(request: ModelRequest, options: CallOptions): Promise<ModelResult>;
  /** An upper bound, for reserving money, over the model and its fallbacks. Undefined if one has no price. */
  priceOf(model: string): Promise<TokenPrice | undefined>;
}

export type { ModelResult };

/** Loads no provider code until the first call. */
export function createModelGateway(
  models: Readonly<Record<string, ModelConfig>>,
  env: NodeJS.ProcessEnv = process.env,
  _shared: SharedLimits = memoryLimits(),
): ModelGateway {
  const callers = new Map<string, Promise<Caller>>();

  function callerOf(model: string): Promise<Caller> {
    const known = callers.get(model);
    if (known) return known;
    const target = resolveTarget(model, models, env);
    const caller = import("./caller.js").then(({ createCaller }) => createCaller(target));
    callers.set(model, caller);
    return caller;
  }

  return {
    check(model) {
      resolveTarget(model, models, env);
    },
    priceOf: async (model) => dearestOf([resolveTarget(model, models, env)]),
    async call(request, options) {
      try {
        return await (await callerOf(request.model))(request, options);
      } catch (error) {
        const code = error instanceof ConvokeError ? error.code : "model-unavailable";
        return { ok: false, failure: { code, message: messageOf(error), retryable: false } };
      }
    },
  };
}
