import { ConvokeError } from "../core/errors.js";
import { isObject } from "../core/json.js";
import { embeddingsOf, modelSettingsOf } from "../core/kinds/index.js";
import type { Limits, NodeSpec } from "../core/spec.js";
import type { Requester } from "../core/state.js";
import { type ModelConfig, settingsOf } from "../models/config.js";
import type { EmbeddingConfig, EmbeddingSettings } from "../models/embeddings.js";
import type { ModelGateway } from "../models/gateway.js";
import type { AccountConfig } from "../tools/accounts.js";
import { reachableFrom } from "./catalog.js";
import { embedderFor } from "./embedders.js";
import type { OnError } from "./faults.js";
import { HUB_RULE, type HubConfig } from "./hub-config.js";
import * as is from "./options.js";
import type { Runnable } from "./runnable.js";
import { SERVER_RULES, type ServerConfig } from "./server-config.js";

export interface Config {
  /** Models by alias. */
  readonly models?: Readonly<Record<string, ModelConfig>>;
  /** What can be started by name, and what this process will recover and continue. */
  readonly runs?: readonly Runnable[];
  /** Service accounts by name. */
  readonly accounts?: Readonly<Record<string, AccountConfig>>;
  /** For every run, unless its runnable or its start says otherwise. */
  readonly limits?: Limits;
  /** A SQLite file, ":memory:" or a `postgres://` URL. By default `.convoke/runs.db` in the working folder. */
  readonly store?: string;
  /** A `redis://` or `rediss://` URL, to keep a cluster's queue there and not in PostgreSQL. */
  readonly redis?: string;
  /** Writes summaries, and takes over as a budget drains, for agents and leads that name no other. */
  readonly cheapModel?: string;
  /** By name. They are kept by every process that drives all runs, such as `serve` and `worker`. */
  readonly schedules?: Readonly<Record<string, Schedule>>;
  /** The IANA time zone of a requester who has none of their own. "UTC" by default. */
  readonly timeZone?: string;
  /** Embedding models by alias, for routers and knowledge. */
  readonly embeddings?: Readonly<Record<string, EmbeddingConfig>>;
  /** False stops records and corrections from being kept or used. */
  readonly learning?: boolean;
  /** By tenant. The entry "*" is for each tenant that has none of its own. */
  readonly tenants?: Readonly<Record<string, TenantLimits>>;
  /** Runs that one process drives at once (1,000). More are queued, and taken fairly between tenants. */
  readonly maxRuns?: number;
  /** Runs that one tenant may have queued (10,000). More are refused. */
  readonly maxQueued?: number;
  readonly server?: ServerConfig;
  readonly hub?: HubConfig;
  /** Hears of each fault in background work, such as a sweep that the store fails. By default they are logged. */
  readonly onError?: OnError;
}

export interface Schedule {
  readonly run: Runnable | string;
  /** Five fields, or six with seconds first. */
  readonly cron: string;
  /** Such as "Asia/Shanghai". It is required, so that all machines agree. */
  readonly timezone: string;
  readonly input?: unknown;
  readonly tenant?: string;
  readonly requester?: Requester;
  readonly context?: object;
  /** What becomes of ticks that passed while no process was up. They are run by default. */
  readonly missed?: "run" | "skip";
}

const SCHEDULE_RULES: is.Rules = {
  run: is.required(is.either(is.runnable, is.name)),
  cron: is.required(is.text),
  timezone: is.required({ ...is.text, expects: 'a time zone, such as "Asia/Shanghai" or "UTC"' }),
  input: is.anything,
  tenant: is.label,
  requester: is.anything,
  context: is.object,
  missed: is.oneOf("run", "skip"),
};

/** For each day, in UTC. */
export interface TenantLimits {
  readonly dailyTokens?: number;
  readonly dailyUsd?: number;
}

export function tenantLimits({ tenants = {} }: Config, tenant: string): TenantLimits | undefined {
  return Object.hasOwn(tenants, tenant) ? tenants[tenant] : tenants["*"];
}

export const CONFIG_RULES: is.Rules = {
  models: is.object,
  runs: is.listOf(is.runnable),
  accounts: is.mapOf(is.record({ credential: is.required(is.func), grants: is.func })),
  cheapModel: is.text,
  timeZone: is.timeZone,
  schedules: is.mapOf(is.record(SCHEDULE_RULES)),
  embeddings: is.object,
  learning: is.flag,
  tenants: is.mapOf(is.record({ dailyTokens: is.whole(1), dailyUsd: is.money })),
  maxRuns: is.whole(1),
  maxQueued: is.whole(0),
  server: is.record(SERVER_RULES),
  hub: HUB_RULE,
  onError: is.func,
  limits: is.limits,
  redis: { ...is.text, expects: "a redis:// or rediss:// URL" },
  store: is.matching(/./s, 'a file\'s path, ":memory:" or a postgres:// URL'),
};

export function defineConfig(config: Config): Config {
  checkConfig(config, CONFIG_RULES);
  return config;
}

export function checkConfig(config: Config, rules: is.Rules): void {
  is.checkOptions("The config", config, rules);
  const { tenant, claims } = config.server?.oidc ?? {};
  if (tenant === undefined || claims?.tenant === undefined) return;
  const problem = 'has "oidc.claims.tenant", which would be ignored beside "oidc.tenant". Remove one.';
  throw is.badOption("The config", ["server", "oidc", "claims", "tenant"], problem);
}

/** Throws unless everything that a run of `root` could reach is able to run. */
export function checkRunnable(
  root: Runnable,
  models: ModelGateway,
  cheapModel?: string,
  hasPlan = false,
): void {
  for (const { spec, code } of reachableFrom(root)) {
    if (code.faults && !(hasPlan && spec === root.spec)) {
      const problem = `has no lead, and its plan cannot be derived from its members' contracts:`;
      throw is.badOption(`${spec.kind} "${spec.name}"`, [], [problem, ...code.faults].join("\n  - "));
    }
    if (code.unusable) throw is.badOption(`${spec.kind} "${spec.name}"`, [], code.unusable);
    checkModels(spec, models, cheapModel);
  }
}

export function checkModels(node: NodeSpec, models: ModelGateway, cheapModel: string | undefined): void {
  try {
    for (const model of modelsOf(node, cheapModel)) models.check(model);
  } catch (error) {
    blame(node, error);
  }
}

function blame({ kind, name }: NodeSpec, error: unknown): never {
  throw error instanceof ConvokeError
    ? new ConvokeError(error.code, `${kind} "${name}": ${error.message}`)
    : error;
}

/** Money cannot be kept to where a price is unknown. `limited` says that a limit lies above `root`. */
export async function checkPrices(
  root: Runnable,
  models: ModelGateway,
  config: Config,
  limited: boolean,
): Promise<void> {
  if (!limited && root.parts.length === 0 && !root.spec.limits) return;
  const scopes = limited ? [root] : reachableFrom(root).filter(({ spec }) => spec.limits?.usd !== undefined);
  for (const { spec } of new Set(scopes.flatMap(reachableFrom))) {
    const refuse = (model: string): never => {
      const problem = `is under a limit in money, but its model "${model}" has no known price. Give the model a "price".`;
      throw is.badOption(`${spec.kind} "${spec.name}"`, [], problem);
    };
    for (const model of modelsOf(spec, config.cheapModel)) if (!(await models.priceOf(model))) refuse(model);
    const name = embeddingsOf(spec);
    if (name !== undefined && !(await (await embedderFor(config, name)).isPriced())) refuse(name);
  }
}

export function modelsOf(node: NodeSpec, cheapModel: string | undefined): string[] {
  const settings = modelSettingsOf(node);
  return settings ? [settings.model, settings.cheapModel ?? cheapModel ?? []].flat() : [];
}

/** The form of every model, used or not, and the key of each embedding model that a runnable names. */
export async function checkModelForms(config: Config, all: readonly Runnable[]): Promise<void> {
  const { models = {}, embeddings = {} } = config;
  for (const [name, model] of Object.entries(models)) settingsOf(name, model);
  for (const [name, model] of Object.entries(embeddings)) {
    if (isNamed(model)) settingsOf(name, model);
  }
  for (const { spec } of all) {
    const name = embeddingsOf(spec);
    if (name !== undefined) await embedderFor(config, name).catch((error) => blame(spec, error));
  }
}

function isNamed(config: EmbeddingConfig): config is string | EmbeddingSettings {
  const model = isObject(config) && "model" in config ? config.model : config;
  return !(isObject(model) && "specificationVersion" in model);
}
