import { assertKnown } from "../models/config.js";
import type { Embedder, EmbeddingConfig } from "../models/embeddings.js";

interface Aliases {
  readonly embeddings?: Readonly<Record<string, EmbeddingConfig>>;
}

const embedders = new WeakMap<Aliases, Map<string, Embedder>>();

/** The same function each time, since examples' vectors are remembered by it across trainings. */
export async function embedderFor(config: Aliases, name: string): Promise<Embedder> {
  const { embeddings = {} } = config;
  assertKnown(name, embeddings, "embeddings");
  const { createEmbedder } = await import("../models/embeddings.js");
  const known = embedders.get(config) ?? new Map<string, Embedder>();
  const embed = known.get(name) ?? createEmbedder(embeddings[name] ?? name, { name });
  embedders.set(config, known.set(name, embed));
  return embed;
}
