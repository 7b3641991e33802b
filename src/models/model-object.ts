/**
 * Model objects of the AI SDK: specification "v3" in its version 6, and "v4" in 7. For text, reasoning, tool calls and
 * embeddings, "v4" only adds to "v3", so one client serves both. They do differ in how a prompt holds a file.
 */
import type { EmbeddingModelV3, LanguageModelV3 } from "@ai-sdk/provider";
import { isObject } from "../core/json.js";

const SPECIFICATIONS = ["v3", "v4"] as const;

/** Only the outline, so that an object fits whichever copy of the SDK's types it was built with. */
export interface ModelObject {
  readonly specificationVersion: (typeof SPECIFICATIONS)[number];
  readonly provider: string;
  readonly modelId: string;
}

export interface LanguageModelObject extends ModelObject {
  doStream(options: never): PromiseLike<unknown>;
}

export interface EmbeddingModelObject extends ModelObject {
  doEmbed(options: never): PromiseLike<unknown>;
}

export type LanguageClient = Pick<LanguageModelV3, "doStream" | "doGenerate">;
export type EmbeddingClient = Pick<EmbeddingModelV3, "doEmbed" | "maxEmbeddingsPerCall">;

/** Of any kind and version, so that a wrong one gets a message of its own. */
export function isModelObject(value: unknown): value is ModelObject {
  return isObject(value) && "specificationVersion" in value;
}

export function isLanguageClient(model: ModelObject): model is ModelObject & LanguageClient {
  return offers(model, "doStream");
}

export function isEmbeddingClient(model: ModelObject): model is ModelObject & EmbeddingClient {
  return offers(model, "doEmbed");
}

function offers(model: ModelObject, method: string): boolean {
  return (
    SPECIFICATIONS.includes(model.specificationVersion) && typeof Reflect.get(model, method) === "function"
  );
}
