import { ConvokeError, suggest } from "../core/errors.js";
import { isObject, type JsonObject } from "../core/json.js";
import * as is from "../schemas/options.js";
import type { ModelLimits } from "./limits/limits.js";
import {
  isLanguageClient,
  isModelObject,
  type LanguageClient,
  type LanguageModelObject,
  type ModelObject,
} from "./model-object.js";

/** `"provider/model"`, a model object of AI SDK 6 or 7, or either of them with settings. */
export type ModelConfig = string | LanguageModelObject | ModelSettings;

export interface ModelSettings extends ModelLimits {
  /** `"provider/model"`, a model's name on the OpenAI-compatible server at `baseURL`, or a model object. */
  readonly model: string | LanguageModelObject;
  readonly baseURL?: string;
  readonly apiKey?: string;
  /** The environment variable that holds the key, in place of the provider's usual one. */
  readonly apiKeyEnv?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly price?: Price;
  /** The AI SDK's options for this provider. For a model object, its whole `providerOptions`. */
  readonly options?: JsonObject;
  /** The strictest way of asking for JSON that is tried. */
  readonly structured?: Structured;
  /** How it calls tools. By default natively, until it shows that it cannot be trusted to. */
  readonly calls?: "native" | "constrained";
  /** False leaves Anthropic's prompt cache unused. Other providers cache by themselves. */
  readonly promptCache?: boolean;
  /** Whether the server's template opens `<think>` itself, so that all text before `</think>` is reasoning. */
  readonly startsThinking?: boolean;
  /** Models to try, in order, when this one is down, out of quota or paused for long. */
  readonly fallbacks?: readonly string[];
}

/** US dollars for a million tokens. */
export interface Price {
  readonly input: number;
  readonly output: number;
  /** For input read from the provider's cache. Defaults to `input`. */
  readonly cached?: number;
}

export const STRUCTURED = ["schema", "json", "prompt"] as const;
export type Structured = (typeof STRUCTURED)[number];

const LIMIT = { ...is.whole(1), expects: "a whole number above 0. Leave it out for no limit" };
const RATE = is.between(0, Number.MAX_SAFE_INTEGER);

const RULES: Record<keyof ModelSettings, is.Rule> = {
  model: is.required({
    ...is.text,
    expects: 'a name such as "deepseek/deepseek-v4-flash", or an AI SDK model object',
    test: (value) => isModelObject(value) || (typeof value === "string" && value.trim() !== ""),
  }),
  baseURL: {
    ...is.text,
    expects:
      'an http(s) URL such as "http://127.0.0.1:8080/v1", with no password, query or "/chat/completions"',
    test: isBaseURL,
  },
  apiKey: is.text,
  apiKeyEnv: {
    ...is.text,
    expects: "the name of an environment variable, not the key itself",
    test: (value) => typeof value === "string" && /^[A-Za-z_]\w*$/.test(value),
  },
  headers: {
    expects: "an object of header names and one-line ASCII strings",
    test: (value) =>
      isObject(value) &&
      Object.entries(value).every(([name, text]) => /^[\w.-]+$/.test(name) && fitsHeader(text)),
    schema: { type: "object" },
  },
  price: {
    ...is.record({ input: is.required(RATE), output: is.required(RATE), cached: RATE }),
    expects: "{ input, output, cached? }, in US dollars for a million tokens",
  },
  options: { expects: "an object of provider options", test: isObject, schema: { type: "object" } },
  structured: is.oneOf(...STRUCTURED),
  calls: is.oneOf("native", "constrained"),
  promptCache: is.flag,
  startsThinking: is.flag,
  concurrency: LIMIT,
  requestsPerMinute: LIMIT,
  tokensPerMinute: LIMIT,
  fallbacks: { ...is.listOf(is.text), expects: 'a list of the aliases of other models, such as ["backup"]' },
};

/** A key may have been put under any of them. */
export const MODEL_RULES: is.Rules = Object.fromEntries(
  Object.entries(RULES).map(([key, rule]) => [key, { ...rule, secret: true }]),
);

export function badModel(name: string, fault: string): ConvokeError {
  return new ConvokeError("bad-config", `Model "${name}" ${fault}`);
}

/** Throws for a name that is neither an alias in that section of the config, nor "provider/model". */
export function assertKnown(name: string, aliases: object, section: "models" | "embeddings"): void {
  if (Object.hasOwn(aliases, name) || name.includes("/")) return;
  const advice = suggest(name, Object.keys(aliases)) || ' Add it there, or write "provider/model".';
  throw badModel(name, `is not among the config's ${section}.${advice}`);
}

/** The long form of a config, checked: it may come from YAML or untyped code. */
export function settingsOf(name: string, config: ModelConfig): ModelSettings {
  const settings = typeof config === "string" || isModelObject(config) ? { model: config } : config;
  if (!isObject(settings)) throw badModel(name, `must be ${RULES.model.expects}.`);
  is.checkOptions(`Model "${name}"`, settings, MODEL_RULES);
  if (settings.apiKey && settings.apiKeyEnv !== undefined)
    throw badModel(name, 'has "apiKeyEnv", which would be ignored beside "apiKey". Remove one.');
  if (typeof settings.model !== "string") checkModelObject(name, settings.model, settings);
  return settings;
}

export function clientOf(name: string, model: ModelObject): LanguageClient {
  if (isLanguageClient(model)) return model;
  throw badModel(
    name,
    `is not a language model of AI SDK 6 or 7 (its specification is "${model.specificationVersion}"; Convoke takes "v3" and "v4"). ` +
      'Install the latest version of its provider\'s package, or name it as "provider/model".',
  );
}

function checkModelObject(name: string, model: LanguageModelObject, settings: ModelSettings): void {
  clientOf(name, model);
  const unused = (["baseURL", "apiKey", "apiKeyEnv", "headers"] as const).find(
    (key) => settings[key] !== undefined,
  );
  if (unused)
    throw badModel(name, `is a model object, which ignores "${unused}". Set it on the object's provider.`);
}

export function isBaseURL(value: unknown): boolean {
  if (typeof value !== "string" || !URL.canParse(value)) return false;
  const { protocol, username, password, search, hash, pathname } = new URL(value);
  const extras = username + password + search + hash;
  return /^https?:$/.test(protocol) && extras === "" && !/\/chat\/completions\/?$/.test(pathname);
}

export function fitsHeader(value: unknown): boolean {
  return typeof value === "string" && /^[ -~]*$/.test(value);
}
