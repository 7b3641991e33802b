/** Sends spans over OTLP/HTTP. The SDK's own exporter would ignore the proxy. */
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { convertLegacyHttpOptions } from "@opentelemetry/otlp-exporter-base/node-http";
import { JsonTraceSerializer } from "@opentelemetry/otlp-transformer";
import type { ReadableSpan, SpanExporter } from "@opentelemetry/sdk-trace-base";
import type { Report } from "../../define/faults.js";
import { createFetch } from "../../http/outbound.js";
import { retryAfterOf } from "../../http/retry-after.js";

/** The statuses after which OTLP has a client try again. */
const PASSING = [429, 502, 503, 504];
const FIRST_PAUSE_MS = 1000;
/** The SDK's `ExportResultCode`. */
const [SUCCESS, FAILED] = [0, 1];

export function spanExporter(env: NodeJS.ProcessEnv, report: Report): SpanExporter {
  const json = { "content-type": "application/json" };
  const { url, headers, compression, timeoutMillis } = convertLegacyHttpOptions(
    {},
    "TRACES",
    "v1/traces",
    json,
  );
  const file = (name: string): Buffer | undefined =>
    certificateAt(env[`OTEL_EXPORTER_OTLP_TRACES_${name}`] || env[`OTEL_EXPORTER_OTLP_${name}`], report);
  const tls = { ca: file("CERTIFICATE"), cert: file("CLIENT_CERTIFICATE"), key: file("CLIENT_KEY") };
  const send = createFetch({ tls });
  const isZipped = compression === "gzip";

  /** Tries until the export's time is up. */
  async function deliver(spans: ReadableSpan[]): Promise<void> {
    const bytes = JsonTraceSerializer.serializeRequest(spans) ?? new Uint8Array();
    const request = {
      method: "POST",
      headers: { ...(await headers()), ...(isZipped && { "content-encoding": "gzip" }) },
      body: Buffer.from(isZipped ? await promisify(gzip)(bytes) : bytes),
      signal: AbortSignal.timeout(timeoutMillis),
    };
    const deadline = performance.now() + timeoutMillis;
    for (let pause = FIRST_PAUSE_MS; ; pause *= 2) {
      const response = await send(url, request).catch(() => undefined);
      await response?.arrayBuffer().catch(() => {});
      if (response?.ok) return;
      const wait = Math.max(pause, (response && retryAfterOf(response.headers)) ?? 0);
      if ((response && !PASSING.includes(response.status)) || performance.now() + wait > deadline)
        throw new Error(`The collector ${response ? `answered HTTP ${response.status}` : "did not answer"}.`);
      await sleep(wait);
    }
  }

  const underWay = new Set<Promise<unknown>>();
  return {
    export(spans, done) {
      const sending: Promise<unknown> = deliver(spans)
        .then(
          () => done({ code: SUCCESS }),
          (error) => {
            report("Spans could not be sent")(error);
            done({ code: FAILED, error });
          },
        )
        .finally(() => underWay.delete(sending));
      underWay.add(sending);
    },
    async shutdown() {
      await Promise.all(underWay);
    },
  };
}

/** OpenTelemetry requires that a bad setting never stops the program. */
function certificateAt(path: string | undefined, report: Report): Buffer | undefined {
  try {
    return path ? readFileSync(path) : undefined;
  } catch (error) {
    return report("Spans are sent without a certificate that cannot be read")(error);
  }
}
