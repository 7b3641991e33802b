/** A task in the words of OpenTelemetry's GenAI conventions. Their names are all here, since they still change. */

import { type Attributes, SpanKind } from "@opentelemetry/api";
import { ConvokeError } from "../../core/errors.js";
import { textOf } from "../../core/json.js";
import { modelsIdOf } from "../../core/kinds/agent/decide.js";
import type { Message, ModelReply, ReplyPart } from "../../core/model.js";
import { tryJson } from "../../core/outside-json.js";
import { type ModelTask, outputOf, type Task } from "../../core/state.js";
import type { ModelConfig } from "../../models/config.js";
import { resolveTarget, type Target } from "../../models/target.js";
import { sentPromptOf } from "../app/sent-prompt.js";

export interface SpanOptions {
  readonly models: Readonly<Record<string, ModelConfig>>;
  readonly env: NodeJS.ProcessEnv;
  readonly withContent: boolean;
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

interface Span {
  readonly operation: string;
  readonly subject: unknown;
  readonly kind?: SpanKind;
  readonly own: Attributes;
}

type Tasks = { [Own in Task as Own["kind"]]: Own };

/** The kinds of task that the conventions have an operation for. */
const SPANS: { readonly [Kind in keyof Tasks]?: (task: Tasks[Kind], options: SpanOptions) => Span } = {
  model(task, options) {
    const model = modelAttributes(task.reply?.fallback ?? task.call?.model ?? task.settings.model, options);
    const own = { ...model, ...callAttributes(task), ...(options.withContent && contentOf(task)) };
    return { operation: "chat", subject: model["gen_ai.request.model"], kind: SpanKind.CLIENT, own };
  },
  tool(task, { withContent }) {
    const output = outputOf(task);
    const own = {
      "gen_ai.tool.name": task.spec.name,
      "gen_ai.tool.type": "function",
      "gen_ai.tool.description": task.spec.description || undefined,
      "gen_ai.tool.call.id": modelsIdOf(task),
      "gen_ai.tool.call.arguments": withContent ? textOf(task.input ?? null) : undefined,
      "gen_ai.tool.call.result": withContent && output !== undefined ? textOf(output) : undefined,
    };
    return { operation: "execute_tool", subject: task.spec.name, own };
  },
  agent({ spec }, options) {
    const own = {
      ...modelAttributes(spec.model, options),
      "gen_ai.agent.name": spec.name,
      "gen_ai.agent.description": spec.description || undefined,
      "gen_ai.agent.version": spec.version,
    };
    return { operation: "invoke_agent", subject: spec.name, own };
  },
};

function spanOf<Kind extends keyof Tasks>(kind: Kind, task: Tasks[Kind], options: SpanOptions): Span {
  const { name } = task.spec;
  const describe = SPANS[kind];
  if (describe) return describe(task, options);
  return kind === task.spec.kind
    ? { operation: "invoke_workflow", subject: name, own: { "gen_ai.workflow.name": name } }
    : { operation: kind, subject: task.id, own: { "gen_ai.operation.name": undefined } };
}

export function describeTask(task: Task, options: SpanOptions) {
  const { id, tenant, thread } = task.run.start;
  const { operation, subject, kind = SpanKind.INTERNAL, own } = spanOf(task.kind, task, options);
  const attributes = {
    "gen_ai.operation.name": operation,
    "gen_ai.conversation.id": thread,
    ...own,
    "convoke.run.id": id,
    "convoke.tenant": tenant,
    "convoke.task.path": task.path,
    "convoke.task.status": task.end?.status,
  };
  const name = subject === undefined ? operation : `${operation} ${subject}`;
  return { name, kind, attributes, startTime: new Date(task.createdAt) };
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
