import type {
  LanguageModelV3CallOptions,
  LanguageModelV3FunctionTool,
  LanguageModelV3Message,
  LanguageModelV3ToolResultPart,
  SharedV3ProviderOptions,
} from "@ai-sdk/provider";
import { isObject, type JsonObject } from "../core/json.js";
import type { Message, ModelRequest, ReplyPart, ToolOffer } from "../core/model.js";
import { tryJson } from "../core/outside-json.js";
import type { Terms } from "./quirks.js";
import { wireSchema } from "./schemas.js";
import type { Target } from "./target.js";
import { wireName } from "./tool-names.js";

type AssistantPart = Extract<LanguageModelV3Message, { role: "assistant" }>["content"][number];

/** A request in the AI SDK's words. */
export function callOptionsOf(
  request: ModelRequest,
  target: Target,
  terms: Terms,
  abortSignal: AbortSignal,
): LanguageModelV3CallOptions {
  const { dialect, settings, baseURL } = target;
  const wire = terms.format === "schema" && request.schema ? wireSchema(request.schema, dialect) : undefined;
  const given =
    baseURL === undefined ? (settings.options ?? {}) : { [dialect ?? ""]: settings.options ?? {} };
  const options = providerOptionsOf(given);
  // Both clients default to strict mode, in which most schemas are refused.
  const strictJsonSchema = wire?.strict ?? false;
  options.openaiCompatible = { strictJsonSchema, ...options.openaiCompatible };
  // Unstored, reasoning comes back encrypted, so a journal can be resumed without OpenAI's copy of it.
  options.openai = { strictJsonSchema, store: false, ...options.openai };
  if (terms.renamedCap) options.compatible = { ...options.compatible, max_completion_tokens: terms.cap };

  // JSON mode is refused unless the prompt has the word.
  const needsWord = terms.format === "json" && !/json/i.test(request.system);
  const system = needsWord ? `${request.system}\n\nReply in JSON.`.trimStart() : request.system;
  const prompt = promptOf(system, request.messages, terms);
  // A user who has set the client's own option has chosen where the cache ends, and for how long it holds.
  if (dialect === "anthropic" && settings.promptCache !== false && !options.anthropic?.cacheControl)
    markForCache(prompt, request);
  const tools = request.tools.filter(({ optional }) => !(optional && terms.noTools));
  return {
    prompt,
    tools: tools.length > 0 ? tools.map((tool) => toolOf(tool, target)) : undefined,
    responseFormat: terms.format === "prompt" ? undefined : { type: "json", schema: wire?.schema },
    maxOutputTokens: terms.renamedCap ? undefined : terms.cap,
    temperature: terms.noTemperature ? undefined : request.temperature,
    providerOptions: options,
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

/** A copy that a client may change. */
function providerOptionsOf(byProvider: JsonObject): SharedV3ProviderOptions {
  return JSON.parse(JSON.stringify(byProvider));
}

function toolOf({ name, description, input }: ToolOffer, target: Target): LanguageModelV3FunctionTool {
  const wire = wireName(name);
  return {
    type: "function",
    name: wire,
    // Instructions speak of the tool by its own name, so the model must be able to find it by that.
    description: wire === name ? description : `${name}: ${description}`,
    inputSchema: input,
    // Left to itself, OpenAI's Responses API turns strict mode on, which makes optional arguments required.
    ...(target.dialect === "openai" && { strict: false }),
    providerOptions: { convoke: { name } },
  };
}

function promptOf(system: string, messages: readonly Message[], terms: Terms): LanguageModelV3Message[] {
  // Providers refuse a request that holds a lone surrogate.
  const prompt: LanguageModelV3Message[] = system ? [{ role: "system", content: system.toWellFormed() }] : [];
  for (const message of messages) {
    if (message.role === "user") {
      prompt.push({ role: "user", content: [{ type: "text", text: message.text.toWellFormed() }] });
    } else if (message.role === "assistant") {
      const content = message.parts.filter((part) => isSent(part, terms)).map(assistantPartOf);
      if (content.length > 0) prompt.push({ role: "assistant", content });
    } else {
      // Gemini wants the results of one turn's calls in one message.
      const last = prompt.at(-1);
      if (last?.role === "tool") last.content.push(resultOf(message));
      else prompt.push({ role: "tool", content: [resultOf(message)] });
    }
  }
  return prompt;
}

function isSent(part: ReplyPart, terms: Terms): boolean {
  if (part.type === "reasoning") return !terms.noReasoning;
  // Anthropic refuses a blank text block.
  return part.type === "call" || part.text.trim() !== "" || part.carry !== undefined;
}

function assistantPartOf(part: ReplyPart): AssistantPart {
  const providerOptions = part.carry && providerOptionsOf(part.carry);
  if (part.type !== "call") return { type: part.type, text: part.text, providerOptions };
  // The compatible client files Gemini's signature under its own name, and looks for it under Google's.
  if (providerOptions?.compatible) providerOptions.google ??= providerOptions.compatible;
  const parsed = tryJson(part.arguments);
  // Providers insist on an object here, whatever the model wrote.
  const input = isObject(parsed) ? parsed : { invalid_arguments: part.arguments };
  return { type: "tool-call", toolCallId: part.id, toolName: wireName(part.name), input, providerOptions };
}

function resultOf(message: Extract<Message, { role: "tool" }>): LanguageModelV3ToolResultPart {
  const output = {
    type: message.failed ? "error-text" : "text",
    value: message.text.toWellFormed(),
  } as const;
  return { type: "tool-result", toolCallId: message.callId, toolName: wireName(message.name), output };
}
