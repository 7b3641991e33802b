/** All that a cached result depends on apart from its request, so that a deploy which changes any of it starts afresh. */

import { remembered } from "../../core/collections/maps.js";
import { digest } from "../../core/digest.js";
import { isObject } from "../../core/json.js";
import { embeddingsOf } from "../../core/kinds/index.js";
import type { NodeSpec } from "../../core/spec.js";
import { reachableFrom } from "../../define/catalog.js";
import { type Config, modelsOf } from "../../define/config.js";
import type { Runnable } from "../../define/runnable.js";
import { providers } from "../../models/providers/index.js";
import type { Services } from "../services.js";

interface Own {
  readonly version: string;
  /** The tags of the registered agents that can work for it. */
  readonly admits: readonly string[];
}

const known = new WeakMap<Config, WeakMap<Runnable, Own>>();

/** A model's settings that say how often and at what price it is called, and not what it answers. */
const IMMATERIAL = ["apiKey", "apiKeyEnv", "price", "concurrency", "requestsPerMinute", "tokensPerMinute"];

export async function versionOf(
  { config, remotes }: Pick<Services, "config" | "remotes">,
  runnable: Runnable,
  tenant: string,
): Promise<string> {
  const ofConfig = remembered(known, config, () => new WeakMap());
  const own = remembered(ofConfig, runnable, () => ownVersionOf(runnable, config));
  if (own.admits.length === 0) return own.version;
  const specs = (await remotes.list(tenant)).map(({ spec }) => spec);
  const admitted = specs.filter(({ tags }) => tags?.some((tag) => own.admits.includes(tag)));
  return digest(JSON.stringify([own.version, admitted.map((spec) => JSON.stringify(spec)).sort()]));
}

function ownVersionOf(runnable: Runnable, config: Config): Own {
  const parts = reachableFrom(runnable);
  const described = parts.map(({ spec, code }) => [
    spec,
    Object.values(code.functions).map(String),
    [code.target, code.examples, code.outOfScope],
    modelsBehind(spec, config),
  ]);
  return {
    version: digest(JSON.stringify(described)),
    admits: parts.flatMap(({ spec }) => ("admits" in spec && spec.admits) || []),
  };
}

/** A spec holds only aliases. This gives what they stand for today, and so on through their fallbacks. */
function modelsBehind(spec: NodeSpec, { models = {}, embeddings = {}, cheapModel }: Config): unknown[] {
  const names = new Set(modelsOf(spec, cheapModel));
  const found: unknown[] = [];
  for (const name of names) {
    const model = models[name] ?? name;
    found.push(describeModel(model));
    if (typeof model === "object" && "fallbacks" in model)
      for (const fallback of model.fallbacks ?? []) names.add(fallback);
  }
  const embedder = embeddingsOf(spec);
  if (embedder) found.push(describeModel(embeddings[embedder] ?? embedder));
  return found;
}

export function describeModel(config: unknown): unknown {
  if (!isObject(config)) {
    const variable = providers.get(String(config).replace(/\/.*/, ""))?.baseURLVariable;
    return [config, variable && process.env[variable]];
  }
  // A model object tells no more than this of where it leads.
  if ("specificationVersion" in config) return [config.provider, config.modelId];
  const { model, ...settings } = config;
  const material = Object.entries(settings).filter(([name]) => !IMMATERIAL.includes(name));
  return [describeModel(model), material.sort(([a], [b]) => (a < b ? -1 : 1))];
}
