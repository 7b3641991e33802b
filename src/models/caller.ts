import type { Failure } from "../core/errors.js";
import type { CallUsage, ModelReply, ModelRequest } from "../core/model.js";
import { untilAborted } from "../core/until-aborted.js";
import { worded } from "../core/words/say.js";
import { cancelled, failureOf, mayBeBilled, rejectionOf } from "./failures.js";
import { complaintOf } from "./providers/complaint.js";
import { cutPromptOf } from "./providers/cut-prompt.js";
import { makerOf } from "./providers/maker.js";
import { callOptionsOf } from "./providers/prompt.js";
import { createQuirks, type Terms } from "./providers/quirks.js";
import { withValidSignatures } from "./providers/signatures.js";
import { openStream, sendForStream } from "./providers/stream.js";
import { createThinkFilter, withReasoningApart } from "./providers/think-filter.js";
import { createDraft, type Draft, finishOf, partsOf, record } from "./reply.js";
import type { Target } from "./target.js";
import { usageOf } from "./usage.js";

export interface CallOptions {
  readonly signal: AbortSignal;
  /** For each request to a model, from when it is sent. Time in a queue or a pause does not count. */
  readonly timeoutMs?: number;
  /** Tenants take turns at a model that has a queue. */
  readonly tenant?: string;
  readonly onText?: (delta: string) => void;
  readonly meter?: Meter;
}

/** Whoever pays for a call, which may take several requests. */
export interface Meter {
  /** Asked before each request leaves. If false, no budget has room for it, and it is not sent. */
  maySend(): Promise<boolean>;
  /** Hears of a request that failed and may be billed, where the call's result does not carry its usage. */
  billed(usage: CallUsage): void;
}

export type ModelResult =
  /** `rejection` is the provider's reason for withholding what the model wrote. The reply then has no parts. */
  | { ok: true; reply: ModelReply; rejection?: string }
  | { ok: false; failure: Failure; retryAfterMs?: number; usage?: CallUsage };

export type Caller = (request: ModelRequest, options: CallOptions) => Promise<ModelResult>;

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Calls one model, and remembers what its server would not accept. */
export async function createCaller(target: Target): Promise<Caller> {
  const model = await target.connect(sendForStream);
  const quirks = createQuirks(target);
  // The makers' own services send reasoning in a field of its own.
  const hasTemplate = target.dialect === "compatible" || target.dialect === undefined;
  const startsThinking = target.settings.startsThinking ?? (hasTemplate ? undefined : false);
  let didStartThinking = false;
  /** The drafts of requests that their server has begun to answer. */
  const answered = new WeakSet<Draft>();

  async function receive(request: ModelRequest, terms: Terms, options: CallOptions, draft: Draft) {
    const { signal, onText } = options;
    const shown = createThinkFilter(startsThinking, didStartThinking, onText);
    const { messages, mark } = withValidSignatures(request, target, terms);
    const sent = callOptionsOf({ ...request, messages }, target, terms, signal);
    for await (const part of openStream(model, target, sent)) {
      signal.throwIfAborted();
      answered.add(draft);
      record(draft, part);
      if (part.type === "text-delta") shown.push(part.delta);
    }
    signal.throwIfAborted();
    const finish = finishOf(draft);
    if (finish === "stop") didStartThinking = shown.end();
    return {
      parts: mark(withReasoningApart(partsOf(draft, request, makerOf(target)), startsThinking)),
      finish,
    };
  }

  async function send(request: ModelRequest, options: CallOptions): Promise<ModelResult> {
    const { signal, meter } = options;
    let terms = quirks.termsFor(request);
    for (;;) {
      if (signal.aborted) return { ok: false, failure: cancelled(target) };
      const draft = createDraft();
      try {
        const reply = await untilAborted(signal, () => receive(request, terms, options, draft));
        quirks.accepted(request, terms);
        const usage = await usageOf(request, draft, target);
        const failure = cutPromptOf(request, draft, target);
        return failure ? { ok: false, failure, usage } : { ok: true, reply: { ...reply, usage } };
      } catch (error) {
        const complaint = complaintOf(error);
        const rejection = signal.aborted ? undefined : rejectionOf(complaint, target);
        if (rejection) {
          const usage = await usageOf(request, draft, target);
          return { ok: true, reply: { parts: [], finish: "stop", usage }, rejection };
        }
        const outcome = signal.aborted ? { failure: cancelled(target) } : failureOf(complaint, target);
        // A provider bills a request that it has taken, whether or not its reply arrives.
        const wrote = draft.size > 0 || draft.usage?.inputTokens.total;
        const isBilled = signal.aborted || wrote || mayBeBilled(error, complaint, answered.has(draft));
        const usage = isBilled ? await usageOf(request, draft, target) : undefined;
        const eased = draft.size === 0 && !signal.aborted && quirks.ease(request, terms, complaint);
        if (!eased) return { ok: false, ...outcome, ...(usage && { usage }) };
        if (usage) meter?.billed(usage);
        if ((await meter?.maySend()) === false) return unpaid(target);
        terms = eased;
      }
    }
  }

  return async (request, options) => {
    const { signal, timeoutMs } = options;
    if ((await options.meter?.maySend()) === false) return unpaid(target);
    if (timeoutMs === undefined || signal.aborted) return send(request, options);
    const limited = new AbortController();
    const abort = (): void => limited.abort(signal.reason);
    const why = worded({ code: "model-timed-out", name: target.name, ms: timeoutMs });
    const timeOut = (): void => limited.abort(new DOMException(why.message, "TimeoutError"));
    const timer = setTimeout(timeOut, Math.min(timeoutMs, LONGEST_TIMER_MS));
    signal.addEventListener("abort", abort);
    try {
      const result = await send(request, { ...options, signal: limited.signal });
      if (result.ok || result.failure.code !== "cancelled" || signal.aborted) return result;
      return { ...result, failure: { code: "timeout", ...why, retryable: true } };
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
    }
  };
}

/** The next attempt reserves afresh, and so waits for room or asks a person for it. */
function unpaid({ name }: Target): ModelResult {
  const message = `Model "${name}" was not called, as the budget had no room for another request.`;
  return { ok: false, failure: { code: "over-budget", message, retryable: true } };
}
