import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Passage } from "../knowledge/passages.js";
import { COMMON_RULES } from "./common.js";
import * as is from "./options.js";
import type { CommonOptions, Duration, Runnable } from "./runnable.js";
import { toolOf } from "./tool.js";

export type KnowledgeQuery = { readonly query: string; readonly limit?: number };

export type KnowledgeResult = {
  /** The best first. */
  readonly passages: readonly Passage[];
  /** Present if files could not be read, and so were not searched. */
  readonly unread?: readonly string[];
};

const SHARED = ["name", "description", "scopes", "guards", "tags", "examples"] as const;

export interface KnowledgeOptions
  extends Pick<CommonOptions<KnowledgeQuery, KnowledgeQuery, KnowledgeResult>, (typeof SHARED)[number]> {
  /** A folder: a path from the working folder, or a `file:` URL. */
  readonly from: string | URL;
  /** The scopes that a requester needs to find a file, by the path of the file or of a subfolder. */
  readonly restricted?: Readonly<Record<string, readonly string[]>>;
  /** For text that is not UTF-8, such as "gbk", by the path of the file or of a subfolder. */
  readonly encodings?: Readonly<Record<string, string>>;
  /** An alias from the config's `embeddings`. With one, it also finds passages that say the same in other words. */
  readonly embeddings?: string;
  /** For a search. The wait for files to be indexed does not count. */
  readonly timeout?: Duration;
}

export const KNOWLEDGE_RULES: is.Rules = {
  ...Object.fromEntries(Object.entries(COMMON_RULES).filter(([key]) => SHARED.some((one) => one === key))),
  from: is.required({
    expects: "the path of a folder",
    test: (value) =>
      value instanceof URL ? value.protocol === "file:" : typeof value === "string" && value !== "",
    names: "path",
    schema: { type: "string", minLength: 1 },
  }),
  restricted: is.mapOf(is.listOf(is.label)),
  encodings: is.mapOf(is.label),
  embeddings: is.text,
  timeout: is.duration,
};

const TEXT = { type: "string" };

const QUERY = {
  type: "object",
  properties: {
    query: { type: "string", description: "Words that the passage would use, in its language" },
    limit: { type: "integer", minimum: 1, maximum: 50 },
  },
  required: ["query"],
  additionalProperties: false,
};

const RESULT = {
  type: "object",
  properties: {
    passages: {
      type: "array",
      items: { type: "object", properties: { source: TEXT, text: TEXT }, required: ["source", "text"] },
    },
    unread: { type: "array", items: TEXT },
  },
  required: ["passages"],
};

/** A tool that searches the documents in a folder. */
export function knowledge(options: KnowledgeOptions): Runnable<KnowledgeQuery, KnowledgeResult> {
  const where = typeof options?.name === "string" ? `knowledge "${options.name}"` : "This knowledge";
  is.checkOptions(where, options, KNOWLEDGE_RULES);
  const {
    from,
    restricted = {},
    encodings = {},
    embeddings,
    description = "Searches documents.",
    ...shared
  } = options;
  const made = toolOf<KnowledgeQuery, KnowledgeQuery, KnowledgeResult, KnowledgeResult, never>(
    where,
    {
      ...shared,
      description: `${description} Cite a passage that you use as [its source].`,
      effect: "read",
      input: QUERY,
      output: RESULT,
      summary: ({ passages }) => passages.map(({ source }) => source).join("; ") || "Nothing was found.",
    },
    { knowledge: { embeddings } },
    {},
  );
  const path = from instanceof URL ? fileURLToPath(from) : resolve(from);
  return { ...made, code: { ...made.code, folder: { name: made.name, from: path, restricted, encodings } } };
}
