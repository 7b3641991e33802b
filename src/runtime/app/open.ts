import { ConvokeError } from "../../core/errors.js";
import { isObject } from "../../core/json.js";
import { Catalog } from "../../define/catalog.js";
import {
  CONFIG_RULES,
  type Config,
  checkConfig,
  checkModelForms,
  checkPrices,
  checkRunnable,
} from "../../define/config.js";
import { Faults } from "../../define/faults.js";
import * as is from "../../define/options.js";
import { createModelGateway } from "../../models/gateway.js";
import { isPostgres } from "../../store/sql/postgres-address.js";
import type { Store } from "../../store/store.js";
import { type Clock, systemClock } from "../../time/clock.js";
import { Accounts } from "../../tools/accounts.js";
import { ClusterScheduler } from "../dispatch/clustered.js";
import { Feed } from "../feed.js";
import { verifyGrants } from "../kinds/tool/grants.js";
import type { Payer, Services } from "../services.js";
import { App, type Drive, type Extras } from "./app.js";

export const DEFAULT_STORE = ".convoke/runs.db";

export interface OpenOptions extends Config {
  /** "all" by default. */
  readonly drive?: Drive;
}

/** Opens the store, creating it if need be, and takes up any runs in it that were cut off. */
export function open(options: OpenOptions = {}): Promise<App> {
  return openFor(undefined, options);
}

/** With a payer, this app's spending goes into the payer's ledger and daily budgets. */
export async function openFor(payer: Payer | undefined, options: OpenOptions): Promise<App> {
  checkConfig(options, { ...CONFIG_RULES, drive: is.oneOf("all", "own", "none") });
  const { drive = "all", store: location = DEFAULT_STORE, redis } = options;
  if (redis !== undefined && drive !== "none" && !isPostgres(location)) {
    throw new ConvokeError(
      "bad-config",
      '"redis" needs a store on PostgreSQL. A SQLite store has its own queue.',
    );
  }
  const code = assemble(options, systemClock);
  if (drive !== "none") await verifyGrants(code.catalog.all(), code.accounts);
  const extras = await extrasFor(code, drive);
  const { openStore } = await import("../../store/store.js");
  const store = await openStore(location);
  try {
    const cluster = isPostgres(location) && drive !== "none" && (await joined(code, store, location, drive));
    return new App({ ...code, store, payer, ...cluster }, drive, extras);
  } catch (error) {
    await store.close();
    throw error;
  }
}

async function extrasFor(code: Pick<Services, "config" | "catalog">, drive: Drive): Promise<Extras> {
  const { OTEL_EXPORTER_OTLP_ENDPOINT, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, OTEL_SDK_DISABLED } = process.env;
  const traced =
    (OTEL_EXPORTER_OTLP_ENDPOINT || OTEL_EXPORTER_OTLP_TRACES_ENDPOINT) && OTEL_SDK_DISABLED !== "true";
  const exportSpans = traced ? (await import("../telemetry/export.js")).exportSpans : undefined;
  if (!code.config.schedules || drive !== "all") return { exportSpans };
  const { checkSchedules, keepSchedules } = await import("./schedules.js");
  await checkSchedules(code);
  return { exportSpans, keepSchedules };
}

/** What a process in a cluster has in place of its own scheduler and its own count of model calls. */
async function joined(
  { config: { models = {}, redis }, faults }: Pick<Services, "config" | "faults">,
  store: Store,
  location: string,
  drive: Drive,
): Promise<Pick<Services, "models" | "scheduler">> {
  const { joinCluster } = await import("../../cluster/cluster.js");
  const cluster = await joinCluster(store, location, faults.report, drive === "all" ? redis : undefined);
  return {
    models: createModelGateway(models, process.env, cluster.limits),
    scheduler: (services, taker) => new ClusterScheduler(services, taker, cluster),
  };
}

/**
 * Throws for the first thing in a config that could not run: a name used twice, a plan that cannot be
 * derived, a model without its key, an account with the wrong grants. Gives what is merely worth knowing.
 */
export async function check(config: Config): Promise<{ notes: string[] }> {
  checkConfig(config, CONFIG_RULES);
  const { catalog, models, accounts } = assemble(config, systemClock);
  const limited =
    config.limits?.usd !== undefined || Object.values(config.tenants ?? {}).some(({ dailyUsd }) => dailyUsd);
  for (const runnable of config.runs ?? []) {
    checkRunnable(runnable, models, config.cheapModel);
    await checkPrices(runnable, models, config, limited);
  }
  await checkModelForms(config, catalog.all());
  await verifyGrants(catalog.all(), accounts);
  if (config.schedules) await (await import("./schedules.js")).checkSchedules({ config, catalog });
  const notes = catalog.all().flatMap(({ code }) => code.notes ?? []);
  for (const folder of catalog.all().flatMap(({ code }) => code.folder ?? []))
    notes.push(...(await (await import("../../knowledge/folder.js")).checkFolder(folder)));
  return { notes };
}

export function assemble(config: Config, clock: Clock): Omit<Services, "store" | "remotes"> {
  const catalog = new Catalog();
  for (const runnable of config.runs ?? []) catalog.add(runnable);
  for (const { run } of Object.values(config.schedules ?? {})) if (typeof run !== "string") catalog.add(run);
  const accounts = new Accounts(config.accounts ?? {}, () => clock.now(), modelKeysOf(config));
  const faults = new Faults(
    config.onError,
    (text) => accounts.redact(text),
    () => clock.now(),
  );
  return {
    config,
    catalog,
    models: createModelGateway(config.models ?? {}),
    accounts,
    faults,
    feed: new Feed(faults.report("An observer of runs threw, and was removed")),
    clock,
  };
}

/** A shorter key is a placeholder for a local server, and would be found in ordinary text. */
const SHORTEST_KEY = 12;

function modelKeysOf({ models = {}, embeddings = {} }: Config): string[] {
  const named = [...Object.values(models), ...Object.values(embeddings)].flatMap((one: unknown) =>
    isObject(one) ? [one.apiKey, process.env[String(one.apiKeyEnv)]] : [],
  );
  const usual = Object.keys(process.env).flatMap((name) =>
    name.endsWith("_API_KEY") ? [process.env[name]] : [],
  );
  return [...named, ...usual].flatMap((key) =>
    typeof key === "string" && key.length >= SHORTEST_KEY ? [key] : [],
  );
}
