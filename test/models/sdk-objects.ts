// `npm run typecheck` compiles this file, and so holds the config's types to the objects of both versions of the SDK.
import { createAnthropic as anthropic6 } from "@ai-sdk/anthropic";
import { createDeepSeek as deepseek6 } from "@ai-sdk/deepseek";
import { createGoogleGenerativeAI as google6 } from "@ai-sdk/google";
import { createOpenAI as openai6 } from "@ai-sdk/openai";
import { createAnthropic as anthropic7 } from "ai-sdk-7-anthropic";
import { createDeepSeek as deepseek7 } from "ai-sdk-7-deepseek";
import { createGoogleGenerativeAI as google7 } from "ai-sdk-7-google";
import { createOpenAI as openai7 } from "ai-sdk-7-openai";
import type { Config, ModelConfig } from "convoke";

type Connection = { baseURL: string; apiKey: string };
type Embedding = NonNullable<Config["embeddings"]>[string];

export const LANGUAGE_MODELS: [sdk: number, provider: string, (to: Connection, id: string) => ModelConfig][] =
  [
    [6, "openai", (to, id) => openai6(to)(id)],
    [7, "openai", (to, id) => openai7(to)(id)],
    [6, "anthropic", (to, id) => anthropic6(to)(id)],
    [7, "anthropic", (to, id) => ({ model: anthropic7(to)(id), concurrency: 2 })],
    [6, "gemini", (to, id) => google6(to)(id)],
    [7, "gemini", (to, id) => google7(to)(id)],
    [6, "deepseek", (to, id) => deepseek6(to)(id)],
    [7, "deepseek", (to, id) => deepseek7(to)(id)],
  ];

export const EMBEDDING_MODELS: [sdk: number, provider: string, (to: Connection) => Embedding][] = [
  [6, "openai", (to) => openai6(to).embeddingModel("text-embedding-3-small")],
  [7, "openai", (to) => openai7(to).embeddingModel("text-embedding-3-small")],
  [6, "gemini", (to) => google6(to).embeddingModel("gemini-embedding-001")],
  [7, "gemini", (to) => ({ model: google7(to).embeddingModel("gemini-embedding-001") })],
];

// @ts-expect-error An embedding model cannot write.
openai7({ apiKey: "k" }).embeddingModel("text-embedding-3-small") satisfies ModelConfig;
