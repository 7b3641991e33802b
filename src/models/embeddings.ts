import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../core/errors.js";
import type { CallUsage, Quote } from "../core/model.js";
import { untilAborted } from "../core/until-aborted.js";
import { createFetch } from "../http/outbound.js";
import { checkOptions } from "../schemas/options.js";
import { badModel, MODEL_RULES, type ModelSettings, settingsOf } from "./config.js";
import { failureOf, mayBeBilled } from "./failures.js";
import {
  type EmbeddingClient,
  type EmbeddingModelObject,
  isEmbeddingClient,
  isModelObject,
} from "./model-object.js";
import { dearestOf } from "./prices.js";
import { complaintOf } from "./providers/complaint.js";
import { objectTarget, resolveTarget, type Target } from "./target.js";
import { embeddingUsageOf } from "./usage.js";

export const SETTINGS = ["model", "baseURL", "apiKey", "apiKeyEnv", "headers", "options", "price"] as const;

export interface EmbeddingSettings extends Pick<ModelSettings, Exclude<(typeof SETTINGS)[number], "model">> {
  readonly model: string;
}

/** `"provider/model"`, `"local/"` and a Hugging Face id or a folder, settings, or a model object of AI SDK 6 or 7. */
export type EmbeddingConfig =
  | string
  | EmbeddingSettings
  | EmbeddingModelObject
  | { readonly model: EmbeddingModelObject; readonly price?: ModelSettings["price"] };

/** Reserves the cost of one request, or rejects. It gives the function that settles it, with no usage if it was free. */
export type Reserve = (quote: Quote) => Promise<(usage?: CallUsage) => Promise<void>>;

/**
 * One vector for each text, in order. A failure's message is fit to show, and holds no key. `reserve` is
 * asked before each request to a provider; a model in this process makes none.
 */
type Call = (
  texts: string[],
  signal?: AbortSignal,
  reserve?: Reserve,
) => Promise<(number[] | Float32Array)[]>;

export type Embedder = Call & { isPriced(): Promise<boolean> };

export interface EmbedderOptions {
  /** What messages call it: its alias. */
  readonly name?: string;
  readonly env?: NodeJS.ProcessEnv;
}

const TIMEOUT_MS = 60_000;
const RETRIES = 2;
/** A tokeniser makes at most one token of each byte, and puts a few of its own around each text. */
const TOKENS_AROUND_TEXT = 4;
/** One reply may hold 2,048 vectors of 3,072 numbers each, written out as text. */
const fetchVectors = createFetch({ maxBytes: 256 * 1024 * 1024 });
const LOCAL = "local/";
const TRANSFORMERS = "@huggingface/transformers";

/** Throws ConvokeError("bad-config") for a bad config or a missing key. Loads nothing until it is called. */
export function createEmbedder(config: EmbeddingConfig, options: EmbedderOptions = {}): Embedder {
  const settings = typeof config === "string" ? { model: config } : config;
  if (typeof settings !== "object" || settings === null) {
    throw badModel(options.name ?? "embeddings", 'must be a name such as "openai/text-embedding-3-small".');
  }
  if (isModelObject(settings)) return objectEmbedder(options.name ?? settings.modelId, settings);
  if (holdsModelObject(settings)) {
    const { name = settings.model.modelId } = options;
    checkSettings(name, settings, ["model", "price"]);
    return objectEmbedder(name, settings.model, settings.price);
  }
  const { name = String(settings.model), env = process.env } = options;
  checkSettings(name, settings, SETTINGS);
  const isLocal = settings.model.startsWith(LOCAL) && settings.baseURL === undefined;
  return isLocal
    ? localEmbedder(name, settings.model.slice(LOCAL.length))
    : namedEmbedder(name, settings, env);
}

function checkSettings(name: string, settings: object, allowed: readonly string[]): void {
  const rules = Object.entries(MODEL_RULES).filter(([key]) => allowed.includes(key));
  checkOptions(`Model "${name}"`, settings, Object.fromEntries(rules));
}

function holdsModelObject(config: { readonly model: unknown }): config is { model: EmbeddingModelObject } {
  return isModelObject(config.model);
}

function namedEmbedder(name: string, settings: EmbeddingSettings, env: NodeJS.ProcessEnv): Embedder {
  const target = resolveTarget(name, { [name]: settings }, env);
  const { embed } = target;
  if (!embed) {
    throw badModel(name, "names a provider with no embeddings. Use openai, google, qwen, ollama or local.");
  }
  const load = once(() => embed(fetchVectors));
  return remoteEmbedder(target, load);
}

function objectEmbedder(name: string, model: EmbeddingModelObject, price?: ModelSettings["price"]): Embedder {
  if (!isEmbeddingClient(model)) {
    const fix = 'Use the provider\'s embeddingModel(), or name it as "provider/model".';
    throw badModel(name, `is not an embedding model of AI SDK 6 or 7 (specification "v3" or "v4"). ${fix}`);
  }
  const target = objectTarget(name, model, settingsOf(name, { model: model.modelId, price }));
  return remoteEmbedder(target, async () => model);
}

function remoteEmbedder(target: Target, load: () => Promise<EmbeddingClient>): Embedder {
  const { dialect, settings } = target;
  const providerOptions = dialect &&
    settings.options && { [dialect]: JSON.parse(JSON.stringify(settings.options)) };

  const priceOf = once(() => dearestOf([target]));

  async function send(
    model: EmbeddingClient,
    values: string[],
    signal?: AbortSignal,
    reserve?: Reserve,
  ): Promise<number[][]> {
    const inputTokens = values.reduce((sum, text) => sum + Buffer.byteLength(text) + TOKENS_AROUND_TEXT, 0);
    for (let attempt = 0; ; attempt++) {
      signal?.throwIfAborted();
      const settle = await reserve?.({
        model: target.id,
        inputTokens,
        maxOutputTokens: 0,
        price: await priceOf(),
      });
      const abortSignal = AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]);
      const isUnwanted = abortSignal.aborted;
      const [sent] = await Promise.allSettled([
        untilAborted(abortSignal, () => model.doEmbed({ values, abortSignal, providerOptions })),
      ]);
      if (sent.status === "fulfilled") {
        await settle?.(await embeddingUsageOf(values, sent.value.usage?.tokens, target));
        return sent.value.embeddings;
      }
      const complaint = complaintOf(sent.reason);
      const isBilled = !isUnwanted && (abortSignal.aborted || mayBeBilled(sent.reason, complaint, false));
      await settle?.(isBilled ? await embeddingUsageOf(values, undefined, target) : undefined);
      signal?.throwIfAborted();
      const { failure, retryAfterMs = 500 * 2 ** attempt } = failureOf(complaint, target);
      if (!failure.retryable || attempt === RETRIES || retryAfterMs > TIMEOUT_MS)
        throw new Error(failure.message);
      await sleep(retryAfterMs, undefined, { signal });
    }
  }

  const call: Call = async (texts, signal, reserve) => {
    const model = await load();
    const size = (await model.maxEmbeddingsPerCall) || texts.length;
    const batches: number[][][] = [];
    for (let start = 0; start < texts.length; start += size)
      batches.push(await send(model, texts.slice(start, start + size), signal, reserve));
    return batches.flat();
  };
  return Object.assign(call, { isPriced: async () => (await priceOf()) !== undefined });
}

/** The part of the optional package that is used. Its own types are absent where it is. */
interface Transformers {
  pipeline(
    task: "feature-extraction",
    model: string,
    options: object,
  ): Promise<(text: string, options: object) => Promise<{ data: Float32Array }>>;
}

function localEmbedder(name: string, id: string): Embedder {
  if (id.trim() === "") throw badModel(name, `has no Hugging Face id or folder after "${LOCAL}".`);
  const require = createRequire(import.meta.url);
  try {
    require.resolve(TRANSFORMERS);
  } catch {
    const install = `ONNXRUNTIME_NODE_INSTALL=skip npm install ${TRANSFORMERS}@4`;
    throw badModel(name, `needs the optional package ${TRANSFORMERS}. Install it beside Convoke: ${install}`);
  }
  const load = once(async () => {
    try {
      const { pipeline }: Transformers = require(TRANSFORMERS);
      // More threads gain little on short texts, and spin on the cores that runs need.
      const options = { dtype: "fp32", session_options: { intraOpNumThreads: 1 } };
      return await pipeline("feature-extraction", existsSync(id) ? resolve(id) : id, options);
    } catch (error) {
      const wanted = 'an ONNX model\'s id, such as "local/Xenova/all-MiniLM-L6-v2", or its folder';
      throw badModel(name, `could not be loaded: ${messageOf(error)} Give ${wanted}.`);
    }
  });
  const call: Call = async (texts, signal) => {
    const extract = await load();
    const vectors: Float32Array[] = [];
    // One at a time is as fast as a padded batch, and lets other work in between.
    for (const text of texts) {
      await nextTurn(undefined, { signal });
      vectors.push((await extract(text, { pooling: "mean", normalize: true })).data);
    }
    return vectors;
  };
  return Object.assign(call, { isPriced: async () => true });
}

/** Loads on the first call, and again after a failure. */
function once<Loaded>(load: () => Promise<Loaded>): () => Promise<Loaded> {
  let loading: Promise<Loaded> | undefined;
  return () => {
    loading ??= load().catch((error) => {
      loading = undefined;
      throw error;
    });
    return loading;
  };
}
