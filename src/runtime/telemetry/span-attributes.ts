/** A task in the words of OpenTelemetry's GenAI conventions. Their names are all here, since they still change. */

import type { Attributes } from "@opentelemetry/api";
import { ConvokeError } from "../../core/errors.js";
import { textOf } from "../../core/json.js";
import { readingOf } from "../../core/kinds/model/decide.js";
import type { Message, ModelReply, ReplyPart } from "../../core/model.js";
import { tryJson } from "../../core/outside-json.js";
import { childOf, type ModelTask, outputOf, type Task, type ToolTask } from "../../core/state.js";
import type { ModelConfig } from "../../models/config.js";
import { resolveTarget, type Target } from "../../models/target.js";
import { sentPromptOf } from "../app/sent-prompt.js";

export interface SpanOptions {
  readonly models: Readonly<Record<string, ModelConfig>>;
  readonly env: NodeJS.ProcessEnv;
}

/** The conventions' names for providers, by the start of a client's own name or by the server's host. */
const PROVIDERS: readonly (readonly [RegExp, string])[] = [
  [/^(google\.)?vertex|aiplatform\.googleapis\.com$/, "gcp.vertex_ai"],
  [/^google|^generativelanguage\.googleapis\.com$/, "gcp.gemini"],
  [/^(amazon-)?bedrock/, "aws.bedrock"],
  [/^azure|\.openai\.azure\.com$/, "azure.ai.openai"],
  [/^(api\.)?mistral\b/, "mistral_ai"],
  [/^xai\b|^api\.x\.ai$/, "x_ai"],
  [/^api\.groq\.com$/, "groq"],
  [/^api\.deepseek\.com$/, "deepseek"],
  [/^api\.perplexity\.ai$/, "perplexity"],
  [/^openrouter\.ai$/, "openrouter"],
];

export function describeTask(task: Task, options: SpanOptions): { name: string; attributes: Attributes } {
  const withContent = options.env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT === "true";
  const { id, tenant, thread } = task.run.start;
  const named = (operation: string, subject: unknown, own: Attributes) => ({
    name: subject === undefined ? operation : `${operation} ${subject}`,
    attributes: {
      "gen_ai.operation.name": operation,
      "gen_ai.conversation.id": thread,
      ...own,
      "convoke.run.id": id,
      "convoke.tenant": tenant,
      "convoke.task.path": task.path,
      "convoke.task.status": task.end?.status,
    },
  });
  const { name, description, version } = task.spec;
  if (task.kind === "model") {
    const model = modelAttributes(task.reply?.fallback ?? task.call?.model ?? task.settings.model, options);
    const own = { ...model, ...callAttributes(task), ...(withContent && contentOf(task)) };
    return named("chat", model["gen_ai.request.model"], own);
  }
  if (task.kind === "tool") {
    const output = outputOf(task);
    return named("execute_tool", name, {
      "gen_ai.tool.name": name,
      "gen_ai.tool.type": "function",
      "gen_ai.tool.description": description || undefined,
      "gen_ai.tool.call.id": modelsIdOf(task),
      "gen_ai.tool.call.arguments": withContent ? textOf(task.input ?? null) : undefined,
      "gen_ai.tool.call.result": withContent && output !== undefined ? textOf(output) : undefined,
    });
  }
  if (task.kind === "agent") {
    return named("invoke_agent", name, {
      ...modelAttributes(task.spec.model, options),
      "gen_ai.agent.name": name,
      "gen_ai.agent.description": description || undefined,
      "gen_ai.agent.version": version,
    });
  }
  return task.kind === task.spec.kind
    ? named("invoke_workflow", name, { "gen_ai.workflow.name": name })
    : named(task.kind, task.id, { "gen_ai.operation.name": undefined });
}

function modelAttributes(alias: string, { models, env }: SpanOptions): Attributes {
  let target: Target;
  try {
    target = resolveTarget(alias, models, env);
  } catch (error) {
    // A process that only cancels or replays a run need not have its models.
    if (error instanceof ConvokeError) return { "convoke.model": alias };
    throw error;
  }
  const server = target.baseURL === undefined ? undefined : new URL(target.baseURL);
  return {
    "gen_ai.provider.name": providerOf(target, server?.hostname),
    "gen_ai.request.model": target.id,
    "server.address": server?.hostname,
    "server.port": server && Number(server.port || (server.protocol === "https:" ? 443 : 80)),
    "convoke.model": alias,
  };
}

/** Where the server is not known, the conventions ask for the API that is spoken to it. */
function providerOf({ settings: { model }, dialect, seller }: Target, host = ""): string | undefined {
  const client = typeof model === "string" ? String(dialect) : model.provider;
  const known = PROVIDERS.find(([pattern]) => pattern.test(host) || pattern.test(client))?.[1];
  if (known || dialect !== "compatible") return known ?? dialect ?? seller;
  return typeof model === "string" ? (model.startsWith("ollama/") ? "ollama" : "openai") : seller;
}

function callAttributes({ reply, usage, maxOutputTokens, settings }: ModelTask): Attributes {
  return {
    "gen_ai.request.max_tokens": maxOutputTokens || undefined,
    "gen_ai.request.temperature": settings.temperature,
    "gen_ai.response.model": reply?.usage.model,
    "gen_ai.response.finish_reasons": reply && [finishOf(reply)],
    "gen_ai.usage.input_tokens": usage.inputTokens,
    "gen_ai.usage.output_tokens": usage.outputTokens,
    "gen_ai.usage.cache_read.input_tokens": reply?.usage.cachedTokens,
    "gen_ai.usage.reasoning.output_tokens": reply?.usage.reasoningTokens,
  };
}

function finishOf({ finish, parts }: ModelReply): string {
  if (finish === "filtered") return "content_filter";
  return finish === "stop" && parts.some(({ type }) => type === "call") ? "tool_call" : finish;
}

/** A span's attributes cannot hold objects, so the conventions allow these as JSON text. */
function contentOf(task: ModelTask): Attributes {
  const { reply } = task;
  if (!reply) return {};
  const answer = { role: "assistant", parts: reply.parts.map(partOf), finish_reason: finishOf(reply) };
  const output = { "gen_ai.output.messages": JSON.stringify([answer]) };
  const prompt = sentPromptOf(task);
  if (prompt.unavailable) return output;
  const { system, messages, tools } = prompt;
  const offered = tools.map(({ name, description, input }) => ({
    type: "function",
    name,
    description,
    parameters: input,
  }));
  return {
    "gen_ai.system_instructions": JSON.stringify([{ type: "text", content: system }]),
    "gen_ai.input.messages": JSON.stringify(messages.map((one) => ({ role: one.role, parts: partsOf(one) }))),
    ...output,
    "gen_ai.tool.definitions": offered.length > 0 ? JSON.stringify(offered) : undefined,
  };
}

function partsOf(message: Message<{ text: string }>): object[] {
  if (message.role === "assistant") return message.parts.map(partOf);
  if (message.role === "user") return [{ type: "text", content: message.text }];
  return [{ type: "tool_call_response", id: message.callId, response: message.text }];
}

function partOf(part: ReplyPart): object {
  if (part.type !== "call") return { type: part.type, content: part.text };
  return {
    type: "tool_call",
    id: part.id,
    name: part.name,
    arguments: tryJson(part.arguments) ?? part.arguments,
  };
}

/** The id that the model gave its call, where a model made it. */
function modelsIdOf(task: ToolTask): string | undefined {
  const [turnId = "", index] = task.id.split(".call-");
  const turn = task.parent && index !== undefined ? childOf(task.parent, turnId) : undefined;
  const reading = readingOf(turn);
  return reading?.kind === "calls" ? reading.calls[Number(index)]?.id : undefined;
}
