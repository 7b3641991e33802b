import type { Json, JsonObject, JsonSchema } from "./json.js";

/** Convoke's own types for a conversation. Replies are journalled in them, never in a provider library's. */
export type Message<Content = { readonly parts: readonly InputPart[] }> =
  | ({ readonly role: "user" } & Content)
  | { readonly role: "assistant"; readonly parts: readonly ReplyPart[] }
  | ({
      readonly role: "tool";
      readonly callId: string;
      readonly name: string;
      readonly failed: boolean;
    } & Content);

/** A piece of what a user or a tool gives a model. */
export type InputPart = { readonly type: "text"; readonly text: string };

export function userMessage(text: string): Message {
  return { role: "user", parts: [{ type: "text", text }] };
}

/** With its input parts as one text. Stored digests are of this form, key order included, and `run.prompt` gives it. */
export function flattened(message: Message): Message<{ readonly text: string }> {
  if (message.role === "assistant") return message;
  const { parts, ...rest } = message;
  return { ...rest, text: textOfParts(parts) };
}

/** `carry` is whatever the provider wants back with the part on the next turn, such as a signature. */
export type ReplyPart =
  | { readonly type: "text"; readonly text: string; readonly carry?: JsonObject }
  | { readonly type: "reasoning"; readonly text: string; readonly carry?: JsonObject }
  | {
      readonly type: "call";
      readonly id: string;
      readonly name: string;
      /** As the model wrote them, which may not be JSON. */
      readonly arguments: string;
      readonly carry?: JsonObject;
    };

export type Finish = "stop" | "length" | "filtered";

export interface ToolOffer {
  readonly name: string;
  readonly description: string;
  /** Always of type "object". */
  readonly input: JsonSchema;
  /** The model can answer without it, so it is left out for a server that takes no tools. */
  readonly optional?: boolean;
}

export interface ModelRequest {
  /** An alias from the config's `models`, or `provider/model`. */
  readonly model: string;
  readonly system: string;
  readonly messages: readonly Message[];
  readonly tools: readonly ToolOffer[];
  /** Constrains the reply where the provider can. The prompt states the schema too. */
  readonly schema?: JsonSchema;
  readonly maxOutputTokens: number;
  readonly temperature?: number;
}

export interface ModelReply {
  readonly parts: readonly ReplyPart[];
  readonly finish: Finish;
  readonly usage: CallUsage;
  /** The fallback that answered, where the model that was asked for did not. */
  readonly fallback?: string;
}

export interface CallUsage {
  /** The model that answered, as its provider names it. */
  readonly model: string;
  /** Includes `cachedTokens`. */
  readonly inputTokens: number;
  /** Includes `reasoningTokens`. */
  readonly outputTokens: number;
  readonly cachedTokens?: number;
  readonly reasoningTokens?: number;
  /** Null where the model has no known price. */
  readonly usd: number | null;
  /** Set where the provider reported no usage. */
  readonly estimated?: true;
}

export type Checked<T = Json> =
  { readonly ok: true; readonly value: T } | { readonly ok: false; readonly faults: readonly string[] };

export function textOfParts(parts: readonly (InputPart | ReplyPart)[]): string {
  return parts.map((part) => (part.type === "text" ? part.text : "")).join("");
}

/** US dollars for one token. */
export interface Price {
  readonly input: number;
  readonly output: number;
}

/** What a model's options add to a request. Its output is at most `times` × the larger of the two caps, plus `thinking`. */
export interface Allowance {
  /** Tokens added to the prompt. */
  readonly input: number;
  /** An output cap that takes the place of Convoke's. */
  readonly cap: number;
  readonly times: number;
  readonly thinking: number;
}

/** A request to a provider, as far as its cost goes. */
export interface Quote {
  readonly model: string;
  /** No fewer than its prompt will take. */
  readonly inputTokens: number;
  readonly maxOutputTokens: number;
  readonly allowance?: Allowance;
  /** The most that a token can cost. */
  readonly price?: Price;
}

/** One piece of what a model call was shown. */
export interface Shown {
  readonly kind:
    | "instructions"
    | "goal"
    | "task"
    | "input"
    | "file"
    | "result"
    | "history"
    | "feedback"
    | "proposals"
    | "date"
    | "reply"
    | "earlier";
  /** The paths of the tasks that it came from. */
  readonly from: readonly string[];
  /** In the prompt, where a piece that did not fit is a summary or an outline. */
  readonly bytes: number;
  readonly how: "whole" | "summary" | "outline";
}
