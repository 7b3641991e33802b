import { ConvokeError } from "../core/errors.js";
import { isObject } from "../core/json.js";
import type { Limits } from "../core/spec.js";
import type { ModelConfig } from "../models/config.js";
import type { ModelGateway } from "../models/gateway.js";
import type { AccountConfig } from "../tools/accounts.js";
import { reachableFrom } from "./catalog.js";
import * as is from "./options.js";
import type { Runnable } from "./runnable.js";

export interface Config {
  /** Models by alias. */
  readonly models?: Readonly<Record<string, ModelConfig>>;
  /** What can be started by name, and what this process will recover and continue. */
  readonly runs?: readonly Runnable[];
  /** Service accounts by name. */
  readonly accounts?: Readonly<Record<string, AccountConfig>>;
  /** For every run, unless its runnable or its start says otherwise. */
  readonly limits?: Limits;
  /** A SQLite file, or ":memory:". By default `.convoke/runs.db` in the working folder. */
  readonly store?: string;
}

const byName: is.Rule = { expects: "an object, keyed by name", test: isObject };

export const CONFIG_RULES: is.Rules = {
  models: byName,
  runs: is.listOf(is.runnable),
  accounts: byName,
  limits: is.limits,
  store: {
    expects: 'a file\'s path, or ":memory:"',
    test: (value) => typeof value === "string" && value !== "",
  },
};

export function defineConfig(config: Config): Config {
  checkConfig(config, CONFIG_RULES);
  return config;
}

export function checkConfig(config: Config, rules: is.Rules): void {
  is.checkOptions("The config", config, rules);
  for (const [name, account] of Object.entries(config.accounts ?? {})) {
    is.checkOptions(`account "${name}"`, account, { credential: is.required(is.func), grants: is.func });
  }
}

/** Throws unless everything that a run of `root` could reach is able to run. */
export function checkRunnable(root: Runnable, models: ModelGateway, hasPlan = false): void {
  for (const { spec, code } of reachableFrom(root)) {
    const where = `${spec.kind} "${spec.name}"`;
    if (code.faults && !(hasPlan && spec === root.spec)) {
      const problem = `has no lead, and its plan cannot be derived from its members' contracts:`;
      throw is.badOption(where, [], [problem, ...code.faults].join("\n  - "));
    }
    const model = spec.kind === "agent" ? spec.model : spec.kind === "team" ? spec.lead?.model : undefined;
    try {
      if (model !== undefined) models.check(model);
    } catch (error) {
      if (error instanceof ConvokeError) throw new ConvokeError(error.code, `${where}: ${error.message}`);
      throw error;
    }
  }
}
