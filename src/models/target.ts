import { suggest } from "../core/errors.js";
import type { Fetch } from "../http/outbound.js";
import {
  assertKnown,
  badModel,
  clientOf,
  fitsHeader,
  isBaseURL,
  type ModelConfig,
  type ModelSettings,
  settingsOf,
} from "./config.js";
import type { EmbeddingClient, LanguageClient, ModelObject } from "./model-object.js";
import { compatible, type Dialect, type Provider, providers } from "./providers/index.js";

/** A model's config resolved against the environment: everything a call needs, with nothing loaded yet. */
export interface Target {
  /** What the user called it. */
  readonly name: string;
  /** What its provider calls it. */
  readonly id: string;
  readonly settings: ModelSettings;
  /** Absent for a model object of a provider that is not built in. */
  readonly dialect?: Dialect;
  /** Absent for a model object. */
  readonly baseURL?: string;
  /** Whose price list applies. Absent where only `baseURL` can tell. */
  readonly seller?: string;
  /** Where the key is set, to complete "Check …". */
  readonly keyPlace: string;
  readonly secrets: readonly string[];
  connect(send: Fetch): Promise<LanguageClient>;
  /** Absent for a model object, and where the provider has no embedding models. */
  readonly embed?: (send: Fetch) => Promise<EmbeddingClient>;
}

export function resolveTarget(
  name: string,
  models: Readonly<Record<string, ModelConfig>>,
  env: NodeJS.ProcessEnv,
): Target {
  assertKnown(name, models, "models");
  const settings = settingsOf(name, Object.hasOwn(models, name) ? (models[name] ?? "") : name);
  const { model } = settings;
  return typeof model === "string"
    ? namedTarget(name, model, settings, env)
    : objectTarget(name, model, settings);
}

export function objectTarget(name: string, model: ModelObject, settings: ModelSettings): Target {
  // Clients call themselves "deepseek.chat", "openai.responses" and so on.
  const seller = String(model.provider).replace(/\..*/, "");
  return {
    name,
    id: model.modelId,
    settings,
    dialect: providers.get(seller)?.dialect,
    seller,
    keyPlace: "the key of the model object's provider",
    secrets: [],
    connect: async () => clientOf(name, model),
  };
}

function namedTarget(name: string, model: string, settings: ModelSettings, env: NodeJS.ProcessEnv): Target {
  const { provider, id } = findProvider(name, model, settings);
  const moved = settings.baseURL ?? (env[provider.baseURLVariable ?? ""] || undefined);
  const baseURL = moved ?? provider.baseURL;
  if (baseURL === undefined) throw badModel(name, `needs a "baseURL", such as "http://127.0.0.1:8080/v1".`);
  if (!isBaseURL(baseURL))
    throw badModel(name, `needs ${provider.baseURLVariable} to be a plain http(s) URL.`);

  const { apiKey, keyPlace } = findKey(name, provider, settings, baseURL, env);
  // A server of the user's own may need no key. A provider's does, as does one whose variable was named.
  const needsKey =
    settings.apiKeyEnv !== undefined || (moved === undefined && provider.dialect !== "compatible");
  if (needsKey && apiKey === "") throw badModel(name, `needs a key. Set ${keyPlace}.`);
  if (!fitsHeader(apiKey))
    throw badModel(name, `has a key that is not one line of ASCII. Check ${keyPlace}.`);

  const headers = { ...settings.headers };
  const credentials = Object.entries(headers).filter(([header]) =>
    /auth|key|token|secret|cookie/i.test(header),
  );
  const { connect, embed } = provider;
  return {
    name,
    id,
    settings,
    dialect: provider.dialect,
    baseURL,
    seller: moved === undefined ? provider.dialect : undefined,
    keyPlace,
    secrets: [apiKey, ...credentials.map(([, value]) => value.replace(/^(Bearer|Basic) /i, ""))].filter(
      Boolean,
    ),
    connect: (send) => connect(id, { baseURL, apiKey, headers, fetch: send }),
    embed: embed && ((send) => embed(id, { baseURL, apiKey, headers, fetch: send })),
  };
}

function findProvider(
  name: string,
  model: string,
  settings: ModelSettings,
): { provider: Provider; id: string } {
  const [, prefix = "", id = ""] = /^([^/]*)\/(.*)$/.exec(model) ?? [];
  const provider = providers.get(prefix);
  if (provider && id.trim() !== "") return { provider, id };
  if (provider) throw badModel(name, `has no model's name after "${prefix}/".`);
  if (settings.baseURL !== undefined) return { provider: compatible, id: model };
  const fault = prefix
    ? `names the unknown provider "${prefix}".${suggest(prefix, [...providers.keys()])}`
    : `names no provider. Write "provider/${model}".`;
  throw badModel(name, `${fault} For an OpenAI-compatible server, give { baseURL, model }.`);
}

/**
 * Other servers name their models "openai/…" too, so a prefix does not say whose key a server may have. Nor does a
 * variable such as OPENAI_BASE_URL, which is often set in a shell for the sake of another program.
 */
function isOwnAddress({ baseURL: own, hosts }: Provider, baseURL: string): boolean {
  const { origin, protocol, host } = new URL(baseURL);
  return (
    (own !== undefined && origin === new URL(own).origin) ||
    (protocol === "https:" && Boolean(hosts?.test(host)))
  );
}

function findKey(
  name: string,
  provider: Provider,
  settings: ModelSettings,
  baseURL: string,
  env: NodeJS.ProcessEnv,
): { apiKey: string; keyPlace: string } {
  if (settings.apiKey) return { apiKey: settings.apiKey.trim(), keyPlace: `"apiKey" of model "${name}"` };
  const usual = isOwnAddress(provider, baseURL) ? provider.keyVariables : [];
  const variables = settings.apiKeyEnv === undefined ? usual : [settings.apiKeyEnv];
  const variable = variables.find((candidate) => env[candidate]?.trim()) ?? variables[0];
  if (variable === undefined) {
    const withheld = provider.keyVariables.find((candidate) => env[candidate]);
    const note = withheld ? `: ${withheld} is sent to this address only if "apiKeyEnv" names it` : "";
    return { apiKey: "", keyPlace: `"apiKeyEnv" or "apiKey" of model "${name}"${note}` };
  }
  return { apiKey: env[variable]?.trim() ?? "", keyPlace: `the environment variable ${variable}` };
}
