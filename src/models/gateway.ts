import { remembered } from "../core/collections/maps.js";
import { ConvokeError, messageOf } from "../core/errors.js";
import type { Allowance, ModelRequest, Price } from "../core/model.js";
import { allowanceOf } from "./allowance.js";
import type { CallOptions, ModelResult } from "./caller.js";
import { type Calling, createCalling } from "./calling.js";
import { chainOf, sharingOf } from "./chain.js";
import type { ModelConfig } from "./config.js";
import { type Client, callChain, type Link } from "./fallback.js";
import { Lane } from "./limits/lane.js";
import { type ModelLimits, memoryLimits, type SharedLimits } from "./limits/limits.js";
import { dearestOf } from "./prices.js";
import type { Target } from "./target.js";
import { inputEstimator } from "./usage.js";

export interface ModelTerms {
  /** What any of them may be billed for beyond the request. */
  readonly allowance: Allowance;
  /** Whether calls may have to wait their turn. */
  readonly queues: boolean;
  readonly hasFallbacks: boolean;
}

export interface ModelGateway {
  /** Throws ConvokeError("bad-config") if the model or a fallback is unknown, malformed or lacks its key. No network. */
  check(model: string): void;
  /**
   * One attempt. It never throws. It waits its turn, waits out 429s and goes on to fallbacks; any other
   * retry is the caller's, and starts at a model that has not just failed. A result's usage is that of
   * its last request, and `options.meter` hears of any earlier one that may be billed.
   */
  call(request: ModelRequest, options: CallOptions): Promise<ModelResult>;
  /** The highest price among the model and its fallbacks. Undefined if one is unknown. Rejects where `check` throws. */
  priceOf(model: string): Promise<Price | undefined>;
  /** What a budget has to know of the model and its fallbacks. Throws where `check` does. */
  termsOf(model: string): ModelTerms;
  readonly calling: Calling;
}

export type { ModelResult };

/** Loads no provider code until the first call. */
export function createModelGateway(
  models: Readonly<Record<string, ModelConfig>>,
  env: NodeJS.ProcessEnv = process.env,
  shared: SharedLimits = memoryLimits(),
): ModelGateway {
  const lanes = new Map<string, Lane>();
  const links = new Map<string, Link>();
  const chains = new Map<string, Link[]>();
  const prices = new Map<string, Promise<Price | undefined>>();

  function linkTo(target: Target): Link {
    const { key, limits } = sharingOf(target, models, env);
    const lane = remembered(lanes, key, () => new Lane(key, limits, shared));
    let client: Promise<Client> | undefined;
    const isLimited = Object.values(limits).some((limit) => limit !== undefined);
    return { target, lane, isLimited, load: () => (client ??= loadClient(target, limits)) };
  }

  function linksOf(model: string): Link[] {
    return remembered(chains, model, () =>
      chainOf(model, models, env).map((target) => remembered(links, target.name, () => linkTo(target))),
    );
  }

  return {
    calling: createCalling(models),
    check(model) {
      chainOf(model, models, env);
    },
    async call(request, options) {
      try {
        return await callChain(linksOf(request.model), request, options);
      } catch (error) {
        const code = error instanceof ConvokeError ? error.code : "model-unavailable";
        return { ok: false, failure: { code, message: messageOf(error), retryable: false } };
      }
    },
    termsOf(model) {
      const chain = linksOf(model);
      const allowance = allowanceOf(chain.map(({ target }) => target));
      return { allowance, queues: chain.some(({ isLimited }) => isLimited), hasFallbacks: chain.length > 1 };
    },
    priceOf: async (model) => remembered(prices, model, () => dearestOf(chainOf(model, models, env))),
  };
}

async function loadClient(target: Target, limits: ModelLimits): Promise<Client> {
  const { createCaller } = await import("./caller.js");
  const estimateInput = limits.tokensPerMinute === undefined ? undefined : await inputEstimator();
  return { caller: await createCaller(target), estimateInput };
}
