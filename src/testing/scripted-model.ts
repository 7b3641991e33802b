import { setTimeout as sleep } from "node:timers/promises";
import {
  APICallError,
  type JSONSchema7,
  type LanguageModelV3,
  type LanguageModelV3CallOptions,
  type LanguageModelV3GenerateResult,
  type LanguageModelV3Message,
  type LanguageModelV3StreamPart,
} from "@ai-sdk/provider";
import { ConvokeError, messageOf } from "../core/errors.js";
import { preview } from "../core/json.js";
import type { Finish } from "../core/model.js";

/** What the model was asked. */
export interface ScriptedCall {
  readonly system: string;
  /** A tool call reads `name({"a":1})`, and each tool result is a message of its own. */
  readonly messages: readonly { readonly role: "user" | "assistant" | "tool"; readonly text: string }[];
  /** The system text and every message, joined. */
  readonly prompt: string;
  readonly tools: readonly string[];
  readonly schema?: JSONSchema7;
  readonly maxOutputTokens: number | undefined;
  readonly temperature?: number;
  readonly signal: AbortSignal;
}

export interface ScriptedReply {
  readonly text?: string;
  readonly json?: unknown;
  /** A string `input` is sent as it is, so a test can send arguments that are not JSON. */
  readonly calls?: readonly { readonly name: string; readonly input?: unknown }[];
  /** An HTTP error. `retryAfter` is in seconds, like the header. */
  readonly error?: { readonly status: number; readonly message?: string; readonly retryAfter?: number };
  readonly finish?: Finish;
  /** Without it the model reports none, and Convoke estimates. */
  readonly usage?: { readonly inputTokens: number; readonly outputTokens: number };
  readonly reasoning?: string;
  readonly delayMs?: number;
}

export type ScriptedStep = string | ScriptedReply | StepFunction;
type StepFunction = (call: ScriptedCall) => ScriptedStep | Promise<ScriptedStep>;

export interface ScriptedModel extends LanguageModelV3 {
  readonly calls: readonly ScriptedCall[];
  /** Throws if a step was not used, a call came after the last step, or a step's function threw. */
  assertDone(): void;
}

/** A model for tests. It plays a list of steps in order, or answers every call with one function. */
export function scriptedModel(
  steps: readonly ScriptedStep[] | StepFunction,
  { name = "scripted" }: { readonly name?: string } = {},
): ScriptedModel {
  const calls: ScriptedCall[] = [];
  const faults: string[] = [];

  function fault(message: string): ConvokeError {
    faults.push(message);
    return new ConvokeError("bad-usage", message);
  }

  async function replyTo(call: ScriptedCall, number: number): Promise<ScriptedReply> {
    let step = typeof steps === "function" ? steps : steps[number - 1];
    if (step === undefined) {
      const asked = preview(call.messages.at(-1)?.text ?? "", 120);
      throw fault(`The script has ${steps.length} step(s), but call ${number} came: "${asked}". Add a step.`);
    }
    try {
      while (typeof step === "function") step = await step(call);
    } catch (error) {
      call.signal.throwIfAborted();
      throw fault(`The script's step for call ${number} threw: ${messageOf(error)}`);
    }
    if (step === undefined) throw fault(`The script's step for call ${number} returned nothing.`);
    return typeof step === "string" ? { text: step } : step;
  }

  async function doGenerate(options: LanguageModelV3CallOptions): Promise<LanguageModelV3GenerateResult> {
    const call = describeCall(options);
    const number = calls.push(call);
    const reply = await replyTo(call, number);
    if (reply.delayMs) await sleep(reply.delayMs, undefined, { signal: call.signal });
    if (reply.error) throw httpError(reply.error);
    return generated(reply, number);
  }

  return {
    specificationVersion: "v3",
    provider: "scripted",
    modelId: name,
    supportedUrls: {},
    calls,
    doGenerate,
    doStream: async (options) => ({ stream: streamOf(await doGenerate(options)) }),
    assertDone() {
      if (faults.length > 0) throw new ConvokeError("bad-usage", faults.join("\n"));
      if (typeof steps === "function" || calls.length === steps.length) return;
      throw new ConvokeError("bad-usage", `Only ${calls.length} of the script's ${steps.length} steps ran.`);
    },
  };
}

function describeCall(options: LanguageModelV3CallOptions): ScriptedCall {
  const { prompt, tools = [], responseFormat, temperature } = options;
  const system = prompt.flatMap((message) => (message.role === "system" ? message.content : [])).join("\n\n");
  const messages = prompt.flatMap(describeMessage);
  return {
    system,
    messages,
    prompt: [system, ...messages.map(({ text }) => text)].filter(Boolean).join("\n\n"),
    // A test knows its tools by their own names, not by those made up for providers.
    tools: tools.map((tool) =>
      String((tool.type === "function" && tool.providerOptions?.convoke?.name) || tool.name),
    ),
    ...(responseFormat?.type === "json" && responseFormat.schema && { schema: responseFormat.schema }),
    maxOutputTokens: options.maxOutputTokens,
    ...(temperature !== undefined && { temperature }),
    signal: options.abortSignal ?? new AbortController().signal,
  };
}

function describeMessage({ role, content }: LanguageModelV3Message): ScriptedCall["messages"] {
  if (role === "system") return [];
  const texts = content.flatMap((part) => {
    if (part.type === "text") return part.text;
    if (part.type === "tool-call") return `${part.toolName}(${JSON.stringify(part.input)})`;
    return part.type === "tool-result" && "value" in part.output ? asText(part.output.value) : [];
  });
  return role === "tool" ? texts.map((text) => ({ role, text })) : [{ role, text: texts.join("\n") }];
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function httpError({ status, message, retryAfter }: NonNullable<ScriptedReply["error"]>): APICallError {
  return new APICallError({
    message: message ?? "Scripted error.",
    url: "",
    requestBodyValues: undefined,
    statusCode: status,
    responseHeaders: retryAfter === undefined ? {} : { "retry-after": String(retryAfter) },
  });
}

function generated(reply: ScriptedReply, number: number): LanguageModelV3GenerateResult {
  const { reasoning, calls = [], finish = "stop", usage } = reply;
  const text = reply.json === undefined ? reply.text : JSON.stringify(reply.json);
  const content: LanguageModelV3GenerateResult["content"] = [];
  if (reasoning) content.push({ type: "reasoning", text: reasoning });
  if (text) content.push({ type: "text", text });
  for (const [index, { name, input = {} }] of calls.entries()) {
    content.push({
      type: "tool-call",
      toolCallId: `call-${number}-${index}`,
      toolName: name,
      input: asText(input),
    });
  }
  const stop = calls.length > 0 ? "tool-calls" : "stop";
  return {
    content,
    finishReason: {
      unified: ({ stop, length: "length", filtered: "content-filter" } as const)[finish],
      raw: finish,
    },
    usage: {
      inputTokens: {
        total: usage?.inputTokens,
        noCache: undefined,
        cacheRead: undefined,
        cacheWrite: undefined,
      },
      outputTokens: { total: usage?.outputTokens, text: undefined, reasoning: undefined },
    },
    warnings: [],
  };
}

function streamOf(result: LanguageModelV3GenerateResult): ReadableStream<LanguageModelV3StreamPart> {
  return new ReadableStream({
    start(stream) {
      for (const part of result.content) {
        if (part.type !== "text" && part.type !== "reasoning") {
          stream.enqueue(part);
          continue;
        }
        const id = part.type;
        stream.enqueue({ type: `${id}-start`, id });
        for (const delta of inPieces(part.text)) stream.enqueue({ type: `${id}-delta`, id, delta });
        stream.enqueue({ type: `${id}-end`, id });
      }
      stream.enqueue({ type: "finish", finishReason: result.finishReason, usage: result.usage });
      stream.close();
    },
  });
}

/** About four pieces, none of which splits a character. */
function inPieces(text: string): string[] {
  return text.match(new RegExp(`.{1,${Math.min(Math.ceil(text.length / 4), 4096)}}`, "gsu")) ?? [];
}
