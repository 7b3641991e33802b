import { agent, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { afterEach, expect, it, vi } from "vitest";
import { openApp, runOnce, tempStore } from "../support/apps.js";
import { startReceiver } from "../support/receiver.js";

afterEach(() => vi.unstubAllEnvs());

async function traced() {
  const { origin, received } = await startReceiver();
  vi.stubEnv("OTEL_EXPORTER_OTLP_ENDPOINT", origin);
  const clerk = agent({
    name: "clerk",
    model: "m",
    tools: [tool({ name: "pay", effect: "once", run: () => "private-result" })],
  });
  const config = {
    runs: [clerk],
    store: tempStore(),
    models: { m: scriptedModel([{ calls: [{ name: "pay" }] }, "Done."]) },
  };
  const first = await runOnce(clerk, "private-request", config);
  await first.app.close();
  const second = await openApp(config);
  await (await second.approve(first.outcome.asks[0].id, { by: "p" })).outcome();
  await second.close();
  return received.flatMap(({ body }) => JSON.parse(body).resourceSpans[0].scopeSpans[0].spans);
}

it("exports one trace across a restart, with no prompt text", async () => {
  const spans = await traced();
  expect(spans.map(({ name }) => name)).toEqual([
    "chat m",
    "execute_tool pay",
    "chat m",
    "invoke_agent clerk",
  ]);
  const root = spans.at(-1);
  expect(spans.slice(0, -1).map(({ traceId, parentSpanId }) => [traceId, parentSpanId])).toEqual(
    Array(3).fill([root.traceId, root.spanId]),
  );
  expect(JSON.stringify(spans)).not.toContain("private-");
});

it("adds the text when it is asked to", async () => {
  vi.stubEnv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true");
  expect(JSON.stringify(await traced())).toContain("private-request");
});
