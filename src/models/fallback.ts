import type { ModelRequest } from "../core/model.js";
import { worded, wordsOf } from "../core/words/say.js";
import type { Caller, CallOptions, ModelResult } from "./caller.js";
import { cancelled, isOutage } from "./failures.js";
import type { Departure, Lane } from "./limits/lane.js";
import type { Target } from "./target.js";

/** One model of a chain. */
export interface Link {
  readonly target: Target;
  readonly lane: Lane;
  /** Whether it has limits of its own, under which calls wait their turn. */
  readonly isLimited: boolean;
  /** The same promise every time, so calls reach the queue in the order they were made. */
  load(): Promise<Client>;
}

export interface Client {
  readonly caller: Caller;
  /** Present where tokens are limited. */
  readonly estimateInput?: (request: ModelRequest) => number;
}

type Failed = Extract<ModelResult, { ok: false }>;

/** Tries the models in turn. It stops at the first that has begun a reply, which may have been shown. */
export async function callChain(
  chain: readonly Link[],
  request: ModelRequest,
  options: CallOptions,
): Promise<ModelResult> {
  // Models that failed a moment ago go last, the latest failure last of all.
  const untried = chain.toSorted((a, b) => a.lane.downUntil - b.lane.downUntil);
  const passedOver: Link[] = [];
  const failures: Failed[] = [];
  for (;;) {
    // With nowhere else to go, waiting for a paused model is better than failing.
    const isFirstVisit = untried.length > 0;
    const link = untried.shift() ?? passedOver.sort((a, b) => a.lane.readyAt - b.lane.readyAt).shift();
    if (!link) return summaryOf(failures);
    const canMove = isFirstVisit && untried.length + passedOver.length > 0;
    const outcome = await callLink(link, request, options, canMove);
    if ("left" in outcome && outcome.left === "stalled" && canMove) {
      passedOver.push(link);
      continue;
    }
    const result = "left" in outcome ? failureAfter(outcome, link.target) : outcome;
    if (result.ok && link !== chain[0])
      return { ok: true, reply: { ...result.reply, fallback: link.target.name } };
    if (result.ok) return result;
    const { code } = result.failure;
    // A fallback's smaller context must not fail for good a call that the model itself could take.
    const isTooSmall = code === "context-too-long" && link !== chain[0];
    if (result.usage?.outputTokens)
      return isTooSmall ? { ...result, failure: { ...result.failure, retryable: true } } : result;
    if (code === "over-budget") return summaryOf([...failures, result]);
    if (!isOutage(result.failure) && code !== "rate-limited" && !isTooSmall) return result;
    const { usage, ...failed } = result;
    failures.push(failed);
    if (usage) options.meter?.billed(usage);
  }
}

async function callLink({ lane, load }: Link, request: ModelRequest, options: CallOptions, canMove: boolean) {
  const { caller, estimateInput } = await load();
  return lane.run({
    tenant: options.tenant ?? "",
    signal: options.signal,
    inputTokens: estimateInput?.(request) ?? 0,
    outputTokens: request.maxOutputTokens,
    canMove,
    send: () => caller(request, options),
  });
}

function failureAfter(departure: Departure, target: Target): Failed {
  switch (departure.left) {
    case "aborted":
      return { ok: false, failure: cancelled(target) };
    case "stalled": {
      const { refusal = `Model "${target.name}" is rate-limited.`, waitMs } = departure;
      const message = `${refusal} Waiting longer would mean over five minutes with no reply from it.`;
      return { ok: false, failure: { code: "rate-limited", message, retryable: true }, retryAfterMs: waitMs };
    }
    case "uncounted": {
      const message = `Model "${target.name}" was not called, as its limits could not be read: ${departure.cause}`;
      return { ok: false, failure: { code: "store", origin: "store", message, retryable: true } };
    }
  }
}

/** Names every model's fault, and is worth a retry as soon as any one of them is. */
function summaryOf(failures: readonly Failed[]): Failed {
  const waitOf = ({ failure, retryAfterMs = 0 }: Failed): number =>
    failure.retryable ? retryAfterMs : Infinity;
  const best = failures.reduce((a, b) => (waitOf(b) < waitOf(a) ? b : a));
  const why = worded(failures.map(({ failure }) => wordsOf(failure)));
  return { ...best, failure: { ...best.failure, ...why } };
}
