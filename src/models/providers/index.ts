import type { Fetch } from "../../http/outbound.js";
import type { EmbeddingClient, LanguageClient } from "../model-object.js";

export interface Connection {
  readonly baseURL: string;
  /** Empty where there is none. Given undefined, a client would read the process's environment. */
  readonly apiKey: string;
  readonly headers: Record<string, string>;
  readonly fetch: Fetch;
}

/** Also the key under which the provider's client reads its options. */
export type Dialect = "openai" | "anthropic" | "google" | "deepseek" | "alibaba" | "compatible";

export interface Provider {
  readonly dialect: Dialect;
  readonly baseURL?: string;
  readonly baseURLVariable?: string;
  /** Its own hosts, in any region. Its variables go to no other. */
  readonly hosts?: RegExp;
  /** The first that is set gives the key. */
  readonly keyVariables: readonly string[];
  connect(model: string, connection: Connection): Promise<LanguageClient>;
  /** Absent where it has no embedding models. */
  embed?(model: string, connection: Connection): Promise<EmbeddingClient>;
}

export const compatible: Provider = {
  dialect: "compatible",
  keyVariables: [],
  async connect(model, connection) {
    const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
    const settings = { name: "compatible", includeUsage: true, supportsStructuredOutputs: true };
    return createOpenAICompatible({ ...connection, ...settings })(model);
  },
  async embed(model, connection) {
    const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
    return createOpenAICompatible({ ...connection, name: "compatible" }).embeddingModel(model);
  },
};

const qwen: Provider = {
  dialect: "alibaba",
  baseURL: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
  hosts: /^dashscope(-[a-z]+)?\.aliyuncs\.com$/,
  keyVariables: ["DASHSCOPE_API_KEY", "ALIBABA_API_KEY"],
  connect: async (model, connection) => (await import("@ai-sdk/alibaba")).createAlibaba(connection)(model),
  async embed(model, connection) {
    // This client embeds at an address of its own, and would otherwise ignore `baseURL`.
    const embeddingBaseURL = connection.baseURL.replace(/\/compatible-mode\/v1\/?$/, "/api/v1");
    const { createAlibaba } = await import("@ai-sdk/alibaba");
    return createAlibaba({ ...connection, embeddingBaseURL }).embeddingModel(model);
  },
};

export const providers: ReadonlyMap<string, Provider> = new Map(
  Object.entries<Provider>({
    openai: {
      dialect: "openai",
      baseURL: "https://api.openai.com/v1",
      baseURLVariable: "OPENAI_BASE_URL",
      hosts: /^([a-z]+\.)?api\.openai\.com$/,
      keyVariables: ["OPENAI_API_KEY"],
      connect: async (model, connection) => (await import("@ai-sdk/openai")).createOpenAI(connection)(model),
      embed: async (model, connection) =>
        (await import("@ai-sdk/openai")).createOpenAI(connection).embeddingModel(model),
    },
    anthropic: {
      dialect: "anthropic",
      baseURL: "https://api.anthropic.com/v1",
      baseURLVariable: "ANTHROPIC_BASE_URL",
      keyVariables: ["ANTHROPIC_API_KEY"],
      connect: async (model, connection) =>
        (await import("@ai-sdk/anthropic")).createAnthropic(connection)(model),
    },
    google: {
      dialect: "google",
      baseURL: "https://generativelanguage.googleapis.com/v1beta",
      keyVariables: ["GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"],
      connect: async (model, connection) => (await import("./gemini.js")).connectGemini(model, connection),
      embed: async (model, connection) =>
        (await import("@ai-sdk/google")).createGoogleGenerativeAI(connection).embeddingModel(model),
    },
    deepseek: {
      dialect: "deepseek",
      baseURL: "https://api.deepseek.com",
      keyVariables: ["DEEPSEEK_API_KEY"],
      connect: async (model, connection) =>
        (await import("@ai-sdk/deepseek")).createDeepSeek(connection)(model),
    },
    qwen,
    alibaba: qwen,
    ollama: {
      ...compatible,
      baseURL: "http://127.0.0.1:11434/v1",
      hosts: /^ollama\.com$/,
      keyVariables: ["OLLAMA_API_KEY"],
    },
    "openai-compatible": compatible,
  }),
);
