/**
 * Ollama answers a prompt that is too long for its context by leaving out the oldest messages, or a part of the last, and
 * says nothing of it. The only sign is that it counts fewer tokens than the prompt can have had.
 */

import type { Failure } from "../../core/errors.js";
import { type ModelRequest, textOfParts } from "../../core/model.js";
import type { Draft } from "../reply.js";
import type { Target } from "../target.js";

/** A prompt that was cut has filled a context, and none is smaller than this. */
const SMALLEST_CONTEXT = 1024;

export function cutPromptOf(request: ModelRequest, draft: Draft, target: Target): Failure | undefined {
  const read = draft.usage?.inputTokens.total ?? 0;
  const isOllama = draft.chunks.isOllama || isNamedOllama(target);
  // Other servers of one's own cut prompts too, but their counts vary. Only a full context is proof there.
  const isFull = read >= SMALLEST_CONTEXT && Number.isInteger(Math.log2(read));
  if (!isOllama && !(isFull && target.dialect === "compatible")) return undefined;
  // Only text is counted: chat templates may leave out reasoning, and write calls in their own way.
  const texts = request.messages.map(({ parts }) => textOfParts(parts));
  const [system = 0, ...messages] = [request.system, ...texts].map(leastTokensIn);
  const sent = messages.reduce((total, tokens) => total + tokens, system);
  // The system prompt and the last message are always kept, so a count below theirs is no count of the prompt.
  const isCount = read >= Math.min(system + (messages.at(-1) ?? 0), SMALLEST_CONTEXT);
  if (!isCount || read >= sent) return undefined;
  const setting = isOllama
    ? "Raise OLLAMA_CONTEXT_LENGTH on the server, or num_ctx in the model's Modelfile"
    : "Raise the server's context length (for Ollama, OLLAMA_CONTEXT_LENGTH or num_ctx)";
  const message = `Model "${target.name}" read only ${read} tokens of a prompt of at least ${sent}, so its reply was not used. ${setting}, or lower "contextTokens".`;
  return { code: "context-too-long", message, retryable: false };
}

function isNamedOllama({ settings: { model }, seller, baseURL }: Target): boolean {
  const prefix = typeof model === "string" ? model.split("/")[0] : seller;
  return prefix === "ollama" || (baseURL !== undefined && new URL(baseURL).port === "11434");
}

/**
 * Fewer than any tokeniser would make, since a false alarm fails a good call. Tokenisers keep words, numbers and
 * punctuation apart, take three digits at most, and average under three characters in scripts without spaces.
 */
const PIECE =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{1,3}|[^\s\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}{1,3}|[^\s\p{L}\p{N}]+/gu;

function leastTokensIn(text: string): number {
  let pieces = 0;
  for (const _ of text.matchAll(PIECE)) pieces++;
  return Math.floor(pieces * 0.9);
}
