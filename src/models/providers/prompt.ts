import type {
  LanguageModelV3CallOptions,
  LanguageModelV3FunctionTool,
  LanguageModelV3Message,
  LanguageModelV3ToolResultPart,
  SharedV3ProviderOptions,
} from "@ai-sdk/provider";
import { isObject, type JsonObject } from "../../core/json.js";
import {
  type Message,
  type ModelRequest,
  type ReplyPart,
  type ToolOffer,
  textOfParts,
} from "../../core/model.js";
import { tryJson } from "../../core/outside-json.js";
import { describeSchema } from "../../schemas/describe.js";
import { thinksWithoutLimit } from "../allowance.js";
import type { Target } from "../target.js";
import { flattened } from "./loosen-schema.js";
import { type Maker, makerOf } from "./maker.js";
import type { Terms } from "./quirks.js";
import { fitSchema, isStrict } from "./schemas.js";
import { inputWithWireFields, wireId, wireName, withWireFields } from "./tool-names.js";

type AssistantPart = Extract<LanguageModelV3Message, { role: "assistant" }>["content"][number];

/** A request in the AI SDK's words. */
export function callOptionsOf(
  request: ModelRequest,
  target: Target,
  terms: Terms,
  abortSignal: AbortSignal,
): LanguageModelV3CallOptions {
  const { dialect, settings, baseURL } = target;
  const schema =
    terms.format === "schema" && request.schema ? fitSchema(request.schema, "reply", target) : undefined;
  const given =
    baseURL === undefined ? (settings.options ?? {}) : { [dialect ?? ""]: settings.options ?? {} };
  const options = providerOptionsOf(given);
  // Both clients default to strict mode, in which most schemas are refused.
  const strictJsonSchema = schema !== undefined && isStrict(schema, target);
  options.openaiCompatible = { strictJsonSchema, ...options.openaiCompatible };
  // Unstored, reasoning comes back encrypted, so a journal can be resumed without OpenAI's copy of it.
  options.openai = { strictJsonSchema, store: false, ...options.openai };
  // Qwen's cap leaves thinking out, and a budget has to know the most that a call can cost.
  if (thinksWithoutLimit(target)) options.alibaba = { ...options.alibaba, thinkingBudget: terms.cap };
  if (terms.renamedCap) options.compatible = { ...options.compatible, max_completion_tokens: terms.cap };

  // JSON mode is refused unless the prompt has the word.
  const needsWord = terms.format === "json" && !/json/i.test(request.system);
  const system = needsWord ? `${request.system}\n\nReply in JSON.`.trimStart() : request.system;
  const prompt = promptOf(system, request.messages, target, terms);
  if (dialect === "anthropic" && beganUnthinking(request.messages)) dropThinkingBudget(options);
  // A user who has set the client's own option has chosen where the cache ends, and for how long it holds.
  if (dialect === "anthropic" && settings.promptCache !== false && !options.anthropic?.cacheControl)
    markForCache(prompt, request);
  const tools = request.tools.filter(({ optional }) => !(optional && terms.noTools));
  return {
    prompt,
    tools: tools.length > 0 ? tools.map((tool) => toolOf(tool, target, terms)) : undefined,
    responseFormat: terms.format === "prompt" ? undefined : { type: "json", schema },
    maxOutputTokens: terms.renamedCap ? undefined : terms.cap,
    temperature: terms.noTemperature ? undefined : request.temperature,
    providerOptions: options,
    includeRawChunks: true,
    abortSignal,
  };
}

/**
 * Anthropic caches only up to a mark. The tools and the system prompt are the same in every run. A conversation is
 * marked only where another turn is likely to follow, since writing to the cache costs a quarter more than plain input.
 */
function markForCache(prompt: readonly LanguageModelV3Message[], { tools, messages }: ModelRequest): void {
  const goesOn = messages.length > 1 || tools.some(({ optional }) => !optional);
  for (const message of prompt) {
    if (message.role === "system" || (goesOn && message === prompt.at(-1)))
      message.providerOptions = { anthropic: { cacheControl: { type: "ephemeral" } } };
  }
}

/** Whether the model's present run of tool calls began with no thinking: it was another model's, or has been compacted. */
function beganUnthinking(messages: readonly Message[]): boolean {
  const first = messages[messages.findLastIndex(({ role }) => role === "user") + 1];
  return first?.role === "assistant" && !first.parts.some(({ type }) => type === "reasoning");
}

/** Thinking with a budget happens at the start of a run of tool calls, and cannot be turned on in the middle of one. */
function dropThinkingBudget({ anthropic }: SharedV3ProviderOptions): void {
  if (isObject(anthropic?.thinking) && anthropic.thinking.type === "enabled") anthropic.thinking = undefined;
}

/** A copy that a client may change. */
function providerOptionsOf(byProvider: JsonObject): SharedV3ProviderOptions {
  return JSON.parse(JSON.stringify(byProvider));
}

function toolOf(
  { name, description, input }: ToolOffer,
  target: Target,
  terms: Terms,
): LanguageModelV3FunctionTool {
  const wire = wireName(name);
  const fitted = fitSchema(input, "tool", target);
  const isFlat = terms.flatTools.includes(name);
  // Instructions speak of the tool by its own name, so the model must be able to find it by that.
  const named = wire === name ? description : `${name}: ${description}`;
  return {
    type: "function",
    name: wire,
    description: isFlat ? `${named}\nArguments: ${describeSchema(input)}` : named,
    inputSchema: inputWithWireFields(isFlat ? flattened(fitted) : fitted, makerOf(target)),
    // Left to itself, OpenAI's Responses API turns strict mode on, which makes optional arguments required.
    ...(target.dialect === "openai" && { strict: false }),
    providerOptions: { convoke: { name } },
  };
}

function promptOf(
  system: string,
  messages: readonly Message[],
  target: Target,
  terms: Terms,
): LanguageModelV3Message[] {
  const maker = makerOf(target);
  // Providers refuse a request that holds a lone surrogate.
  const prompt: LanguageModelV3Message[] = system ? [{ role: "system", content: system.toWellFormed() }] : [];
  for (const message of messages) {
    if (message.role === "user") {
      const content = message.parts.map(({ type, text }) => ({ type, text: text.toWellFormed() }));
      prompt.push({ role: "user", content });
    } else if (message.role === "assistant") {
      const parts = message.parts.filter((part) => isSent(part, terms));
      if (parts.length > 0) prompt.push(assistantMessageOf(parts, target));
    } else {
      // Gemini wants the results of one turn's calls in one message.
      const last = prompt.at(-1);
      if (last?.role === "tool") last.content.push(toolResultPart(message, maker));
      else prompt.push({ role: "tool", content: [toolResultPart(message, maker)] });
    }
  }
  return prompt;
}

function isSent(part: ReplyPart, terms: Terms): boolean {
  if (part.type === "reasoning") return !terms.noReasoning;
  // Anthropic refuses a blank text block.
  return part.type === "call" || part.text.trim() !== "" || part.carry !== undefined;
}

function assistantMessageOf(parts: readonly ReplyPart[], target: Target): LanguageModelV3Message {
  const maker = makerOf(target);
  const needsWaiver =
    maker === "google" && target.dialect === "compatible" && !parts.some(({ carry }) => carry);
  const sent = needsWaiver ? withSignatureWaived(parts, target) : parts;
  // The compatible client adds these fields to the message as they are. OpenRouter's `reasoning_details` go back so.
  const fields = sent.find(({ type, carry }) => type === "reasoning" && carry?.openaiCompatible)?.carry;
  return {
    role: "assistant",
    content: sent.map((part) => assistantPartOf(part, maker)),
    providerOptions: fields && providerOptionsOf(fields),
  };
}

/**
 * Gemini refuses a turn of calls with no signature, such as another model's, unless this word of Google's stands in for
 * it. Its own client adds the word. OpenRouter, whose names begin with the maker's, takes it in a field of its own.
 */
function withSignatureWaived(parts: readonly ReplyPart[], { id }: Target): readonly ReplyPart[] {
  const data = "skip_thought_signature_validator";
  const call = parts.find((part) => part.type === "call");
  if (!call) return parts;
  if (!id.startsWith("google/"))
    return parts.map((part) =>
      part === call ? { ...call, carry: { google: { thoughtSignature: data } } } : part,
    );
  const detail = { type: "reasoning.encrypted", data, id: call.id, format: "google-gemini-v1", index: 0 };
  return [
    { type: "reasoning", text: "", carry: { openaiCompatible: { reasoning_details: [detail] } } },
    ...parts,
  ];
}

function assistantPartOf(part: ReplyPart, maker: Maker | undefined): AssistantPart {
  const providerOptions = part.carry && providerOptionsOf(part.carry);
  if (part.type !== "call") return { type: part.type, text: part.text, providerOptions };
  // The compatible client files Gemini's signature under its own name, and looks for it under Google's.
  if (providerOptions?.compatible) providerOptions.google ??= providerOptions.compatible;
  const parsed = tryJson(part.arguments);
  // Providers insist on an object here, whatever the model wrote.
  const input = isObject(parsed) ? withWireFields(parsed, maker) : { invalid_arguments: part.arguments };
  return {
    type: "tool-call",
    toolCallId: wireId(part.id, maker),
    toolName: wireName(part.name),
    input,
    providerOptions,
  };
}

function toolResultPart(
  message: Extract<Message, { role: "tool" }>,
  maker: Maker | undefined,
): LanguageModelV3ToolResultPart {
  const output = {
    type: message.failed ? "error-text" : "text",
    value: textOfParts(message.parts).toWellFormed(),
  } as const;
  return {
    type: "tool-result",
    toolCallId: wireId(message.callId, maker),
    toolName: wireName(message.name),
    output,
  };
}
