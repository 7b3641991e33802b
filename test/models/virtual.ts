import { scriptedModel } from "convoke/testing";
import { afterEach, beforeEach, vi } from "vitest";
import { userMessage } from "../../src/core/model.js";
import { createModelGateway } from "../../src/models/gateway.js";
import { inputEstimator } from "../../src/models/usage.js";
import { request } from "./harness.js";

/** Runs the file's tests on a fake clock that starts at 0. */
export function onVirtualTime() {
  beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] }));
  afterEach(() => void vi.useRealTimers());
}

export const pass = (ms) => vi.advanceTimersByTimeAsync(ms);
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const never = () => new Promise(() => {});
export const failing = (status, fields = {}) => ({ error: { status, ...fields } });
export const tooMany = (retryAfter?) => failing(429, { retryAfter });
export const used = (inputTokens = 10, outputTokens = 5) => ({
  text: "ok",
  usage: { inputTokens, outputTokens },
});

/** A scripted model that notes what came when, and the most calls that it had at once. */
export function watched(answer, name = "scripted") {
  const seen = { texts: [], times: [], open: 0, peak: 0 };
  const model = scriptedModel(
    async ({ messages }) => {
      const index = seen.texts.push(messages[0].text) - 1;
      seen.times.push(performance.now());
      seen.peak = Math.max(seen.peak, ++seen.open);
      try {
        return await answer({ index, text: messages[0].text, open: seen.open });
      } finally {
        seen.open--;
      }
    },
    { name },
  );
  return { model, seen };
}

export const taking =
  (ms, reply = used()) =>
  () =>
    sleep(ms).then(() => reply);

/** Gives `call(text, options)`. What the gateway imports on first use is loaded, as that takes real time. */
export async function gatewayOf(models, shared?) {
  // With a price, a reply imports nothing. One that is cut off is estimated, which loads the estimator.
  await inputEstimator();
  const priced = Object.entries(models).map(([alias, settings]) => [
    alias,
    { price: { input: 1, output: 1 }, ...settings },
  ]);
  const gateway = createModelGateway(Object.fromEntries(priced), {}, shared);
  for (const model of Object.keys(models)) {
    await gateway.call(request({ model }), { signal: AbortSignal.abort() });
  }
  return (text = "Hi", { model = "m", maxOutputTokens = 100, ...options } = {}) =>
    gateway.call(request({ model, maxOutputTokens, messages: [userMessage(text)] }), {
      signal: new AbortController().signal,
      ...options,
    });
}

/** Moves the clock from timer to timer until the work is done. */
export async function finish(work) {
  let isDone = false;
  const result = (Array.isArray(work) ? Promise.all(work) : work).finally(() => {
    isDone = true;
  });
  await pass(0);
  while (!isDone) {
    if (vi.getTimerCount() === 0) throw new Error("The work waits for something that no timer will bring.");
    await vi.advanceTimersToNextTimerAsync();
    await pass(0);
  }
  return result;
}

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
