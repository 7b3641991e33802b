/**
 * A part's `carry` is a provider's signature or sealed reasoning. Only the model that wrote it can read it, and Claude
 * also binds a thinking block to all that came before it: the system prompt, the tools and every earlier part. So each
 * carry is marked with where it came from, and is sent back only where it still holds. That one rule covers compaction,
 * fallbacks, a cheaper model taking over, and instructions that changed while a run waited.
 */

import { createHash } from "node:crypto";
import { canonical, isObject, type Json } from "../../core/json.js";
import { flattened, type Message, type ModelRequest, type ReplyPart } from "../../core/model.js";
import type { Target } from "../target.js";
import { makerOf } from "./maker.js";
import type { Terms } from "./quirks.js";

/** Gives the request's messages, without the signatures that would be refused. */
export function withValidSignatures(request: ModelRequest, target: Target, terms: Terms) {
  const model = `${target.dialect ?? target.seller}/${target.id}`;
  const prefix = makerOf(target) === "anthropic" ? createHash("sha256") : undefined;
  const add = (value: () => unknown): void => void prefix?.update(JSON.stringify(value()));
  const markHere = (part: ReplyPart): Json =>
    prefix && part.type === "reasoning"
      ? { model, after: prefix.copy().update(part.text).digest("hex").slice(0, 32) }
      : { model };
  const addPart = (part: ReplyPart): void =>
    add(() => (part.type === "call" ? [part.id, part.name, part.arguments] : [part.type, part.text]));

  function valid(part: ReplyPart): ReplyPart[] {
    const { convoke: mark, ...carry } = part.carry ?? {};
    const holds = !terms.noSignatures && (!isObject(mark) || canonical(mark) === canonical(markHere(part)));
    // Claude takes no reasoning without its signature. Other models take the text of any, and some insist on it.
    const needsSignature = part.type === "reasoning" && (prefix !== undefined || terms.noSignatures);
    if (needsSignature && !(holds && part.carry)) return [];
    addPart(part);
    return [{ ...part, carry: holds && part.carry ? carry : undefined }];
  }

  const { system, tools, schema } = request;
  add(() => [system, tools, schema, terms.format, Boolean(terms.noTools), terms.flatTools]);
  const messages = request.messages.map((message): Message => {
    add(() => (message.role === "assistant" ? message.role : flattened(message)));
    return message.role === "assistant" ? { ...message, parts: message.parts.flatMap(valid) } : message;
  });

  return {
    messages,
    /** Marks the parts of the reply to those messages. Call it once. */
    mark(parts: readonly ReplyPart[]): ReplyPart[] {
      add(() => "assistant");
      return parts.map((part) => {
        const marked = part.carry ? { ...part, carry: { ...part.carry, convoke: markHere(part) } } : part;
        if (part.type !== "reasoning" || part.carry) addPart(part);
        return marked;
      });
    },
  };
}
