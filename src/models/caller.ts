import type { Failure } from "../core/errors.js";
import type { CallUsage, ModelReply, ModelRequest } from "../core/model.js";
import { type Complaint, complaintOf } from "./complaint.js";
import { cancelled, failureOf } from "./failures.js";
import { callOptionsOf } from "./prompt.js";
import { createQuirks, type Terms } from "./quirks.js";
import { createDraft, type Draft, finishOf, partsOf, record } from "./reply.js";
import { openStream, sendForStream } from "./stream.js";
import type { Target } from "./target.js";
import { createThinkFilter } from "./think-filter.js";
import { usageOf } from "./usage.js";

export interface CallOptions {
  readonly signal: AbortSignal;
  /** For each request to a model, from when it is sent. Time in a queue or a pause does not count. */
  readonly timeoutMs?: number;
  /** Tenants take turns at a model that has a queue. */
  readonly tenant?: string;
  readonly onText?: (delta: string) => void;
}

export type ModelResult =
  { ok: true; reply: ModelReply } | { ok: false; failure: Failure; retryAfterMs?: number; usage?: CallUsage };

export type Caller = (request: ModelRequest, options: CallOptions) => Promise<ModelResult>;

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Calls one model, and remembers what its server would not accept. */
export async function createCaller(target: Target): Promise<Caller> {
  const model = await target.connect(sendForStream);
  const quirks = createQuirks(target);
  let startsThinking = false;

  async function receive(request: ModelRequest, terms: Terms, options: CallOptions, draft: Draft) {
    const { signal, onText } = options;
    const shown = createThinkFilter(target.settings.startsThinking ?? startsThinking, onText);
    for await (const part of openStream(model, target, callOptionsOf(request, target, terms, signal))) {
      signal.throwIfAborted();
      record(draft, part);
      if (part.type === "text-delta") shown.push(part.delta);
    }
    signal.throwIfAborted();
    const finish = finishOf(draft);
    if (finish === "stop") startsThinking = shown.end();
    return finish;
  }

  async function failed(request: ModelRequest, complaint: Complaint, signal: AbortSignal, draft: Draft) {
    const outcome = signal.aborted ? { failure: cancelled(target) } : failureOf(complaint, target);
    // What a model wrote before the stream broke is billed all the same.
    const billed = draft.size > 0 || draft.usage?.inputTokens.total;
    return {
      ok: false as const,
      ...outcome,
      ...(billed && { usage: await usageOf(request, draft, target) }),
    };
  }

  async function send(request: ModelRequest, options: CallOptions): Promise<ModelResult> {
    let terms = quirks.termsFor(request);
    for (;;) {
      const draft = createDraft();
      try {
        const finish = await untilAborted(options.signal, () => receive(request, terms, options, draft));
        quirks.accepted(request, terms);
        const usage = await usageOf(request, draft, target);
        return { ok: true, reply: { parts: partsOf(draft, request), finish, usage } };
      } catch (error) {
        const complaint = complaintOf(error);
        const eased = draft.size === 0 && !options.signal.aborted && quirks.ease(request, terms, complaint);
        if (!eased) return failed(request, complaint, options.signal, draft);
        terms = eased;
      }
    }
  }

  return async (request, options) => {
    const { signal, timeoutMs } = options;
    if (timeoutMs === undefined || signal.aborted) return send(request, options);
    const limited = new AbortController();
    const abort = (): void => limited.abort(signal.reason);
    const message = `Model "${target.name}" did not finish its reply within ${timeoutMs} ms.`;
    const timeOut = (): void => limited.abort(new DOMException(message, "TimeoutError"));
    const timer = setTimeout(timeOut, Math.min(timeoutMs, LONGEST_TIMER_MS));
    signal.addEventListener("abort", abort);
    try {
      const result = await send(request, { ...options, signal: limited.signal });
      if (result.ok || result.failure.code !== "cancelled" || signal.aborted) return result;
      return { ...result, failure: { code: "timeout", message, retryable: true } };
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
    }
  };
}

/** A user's model object may ignore the signal, and must not hold the attempt open by that. */
function untilAborted<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    signal.addEventListener("abort", abort);
    work()
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", abort));
  });
}
