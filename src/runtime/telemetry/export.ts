import { ROOT_CONTEXT, SpanStatusCode, TraceFlags, trace } from "@opentelemetry/api";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { failureOf } from "../../core/state.js";
import { chainOf, spanIdOf } from "../../remote/chain.js";
import type { Services } from "../services.js";
import { describeTask } from "./span-attributes.js";
import { spanExporter } from "./span-exporter.js";

const ENDINGS = new Set(["task.done", "task.failed", "task.skipped", "task.cancelled", "model.replied"]);

/**
 * Exports a span for each task as it ends, and gives a function that flushes and stops. Ids come from
 * the run and the path, and times from the journal, so one trace holds whichever process ends each task.
 */
export function exportSpans(
  { feed, config, faults }: Pick<Services, "feed" | "config" | "faults">,
  env: NodeJS.ProcessEnv,
): () => Promise<void> {
  const next = { traceId: "", spanId: "" };
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ "service.name": "convoke" }).merge(
      detectResources({ detectors: [envDetector] }),
    ),
    idGenerator: { generateTraceId: () => next.traceId, generateSpanId: () => next.spanId },
    spanProcessors: [new BatchSpanProcessor(spanExporter(env, faults.report), { maxQueueSize: 20_000 })],
  });
  const tracer = provider.getTracer("convoke");
  const withContent = env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT === "true";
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
      const { name, ...options } = describeTask(task, { models: config.models ?? {}, env, withContent });
      const context = parent ? trace.setSpanContext(ROOT_CONTEXT, parent) : ROOT_CONTEXT;
      const span = tracer.startSpan(name, options, context);
      // A failure's message may quote users' data, so only its code goes.
      const code = failureOf(task)?.code;
      if (code) span.setAttribute("error.type", code).setStatus({ code: SpanStatusCode.ERROR });
      span.end(new Date(task.endedAt ?? run.updatedAt));
    }
  });
  return () => {
    stop();
    // A collector that is down must not fail the closing of an app. The exporter has reported it.
    return provider.shutdown().catch(() => {});
  };
}
