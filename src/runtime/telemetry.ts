import {
  type Attributes,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  TraceFlags,
  trace,
} from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { textOf } from "../core/json.js";
import { failureOf, outputOf, type Task } from "../core/state.js";
import { promptOf } from "../prompts/prompt.js";
import { chainOf, spanIdOf } from "../remote/chain.js";
import type { Feed } from "./feed.js";

const ENDINGS = new Set(["task.done", "task.failed", "task.skipped", "task.cancelled", "model.replied"]);

/**
 * Exports a span for each task as it ends, and gives a function that flushes and stops. Ids come from
 * the run and the path, and times from the journal, so one trace holds whichever process ends each task.
 */
export function exportSpans(feed: Feed, env: NodeJS.ProcessEnv): () => Promise<void> {
  const withContent = env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT === "true";
  const next = { traceId: "", spanId: "" };
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ "service.name": "convoke" }).merge(
      detectResources({ detectors: [envDetector] }),
    ),
    idGenerator: { generateTraceId: () => next.traceId, generateSpanId: () => next.spanId },
    spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter(), { maxQueueSize: 20_000 })],
  });
  const tracer = provider.getTracer("convoke");
  const stop = feed.observe((run, events) => {
    for (const event of events) {
      const task = ENDINGS.has(event.type) && "path" in event ? run.tasks.get(event.path) : undefined;
      if (!task?.end) continue;
      Object.assign(next, { traceId: chainOf(run).id, spanId: spanIdOf(task) });
      const parent = task.parent && {
        traceId: next.traceId,
        spanId: spanIdOf(task.parent),
        traceFlags: TraceFlags.SAMPLED,
      };
      const { name, attributes } = describe(task, withContent);
      const options = {
        attributes,
        startTime: new Date(task.createdAt),
        kind: task.kind === "model" ? SpanKind.CLIENT : SpanKind.INTERNAL,
      };
      const span = tracer.startSpan(
        name,
        options,
        parent ? trace.setSpanContext(ROOT_CONTEXT, parent) : ROOT_CONTEXT,
      );
      // A failure's message may quote users' data, so only its code goes.
      const code = failureOf(task)?.code;
      if (code) span.setAttribute("error.type", code).setStatus({ code: SpanStatusCode.ERROR });
      span.end(new Date(task.endedAt ?? run.updatedAt));
    }
  });
  return () => {
    stop();
    // A collector that is down must not fail the closing of an app.
    return provider.shutdown().catch(() => {});
  };
}

/** The GenAI conventions' names are all here, since they are still changing. */
function describe(task: Task, withContent: boolean): { name: string; attributes: Attributes } {
  const { id, tenant, thread } = task.run.start;
  const named = (operation: string, subject: string, own: Attributes) => ({
    name: `${operation} ${subject}`,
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
  const { name } = task.spec;
  if (task.kind === "model") {
    const { call, reply } = task;
    const prompt = withContent && reply ? promptOf(task) : undefined;
    return named("chat", call?.model ?? task.settings.model, {
      "gen_ai.request.model": call?.model,
      "gen_ai.request.max_tokens": task.maxOutputTokens,
      "gen_ai.response.model": reply?.usage.model,
      "gen_ai.response.finish_reasons": reply && [reply.finish],
      "gen_ai.usage.input_tokens": task.usage.inputTokens,
      "gen_ai.usage.output_tokens": task.usage.outputTokens,
      "convoke.prompt": prompt && JSON.stringify({ system: prompt.system, messages: prompt.messages }),
      "convoke.reply": prompt && JSON.stringify(reply?.parts),
    });
  }
  if (task.kind === "tool") {
    return named("execute_tool", name, {
      "gen_ai.tool.name": name,
      "gen_ai.tool.call.arguments": withContent ? textOf(task.input ?? null) : undefined,
      "gen_ai.tool.call.result": withContent ? textOf(outputOf(task) ?? null) : undefined,
    });
  }
  if (task.kind === "agent") return named("invoke_agent", name, { "gen_ai.agent.name": name });
  return task.kind === task.spec.kind
    ? named("invoke_workflow", name, { "gen_ai.workflow.name": name })
    : named(task.kind, task.id, { "gen_ai.operation.name": undefined });
}
