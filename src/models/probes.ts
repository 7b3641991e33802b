/** One small call of each shape that Convoke makes, to find out whether a model's server takes it. */

import type { Failure } from "../core/errors.js";
import { isObject, preview } from "../core/json.js";
import {
  type CallUsage,
  type ModelReply,
  type ModelRequest,
  textOfParts,
  userMessage,
} from "../core/model.js";
import { tryJson } from "../core/outside-json.js";
import { createCaller } from "./caller.js";
import { readJson } from "./read-json.js";
import type { Target } from "./target.js";

export type Shape = "text" | "tools" | "structured" | "embedding";

export interface Probed {
  /** The model's alias. */
  readonly model: string;
  readonly shape: Shape;
  readonly status: "passed" | "failed" | "skipped";
  /** Why it failed and how to mend that, or why it was skipped. */
  readonly message?: string;
  /** The code that a run would fail with. */
  readonly code?: string;
  /** One for each request that is billed. */
  readonly usage: readonly CallUsage[];
}

type Ask = (
  text: string,
  more?: Partial<ModelRequest>,
) => Promise<ModelReply & { readonly streamed: string }>;

/** A reasoning model needs room to think, even about these. */
const OUTPUT_TOKENS = 2048;
/** A local server may have to load the model first. */
const TIMEOUT_MS = 120_000;

class Fault extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

const WITHOUT_TOOLS = 'Set calls: "constrained" on the model, or turn on tool calling in its server.';
const PROBES = [
  { shape: "text", probe: probeText, ifRefused: 'Check the model\'s name and its "options".' },
  { shape: "tools", probe: probeTools, ifRefused: WITHOUT_TOOLS },
  {
    shape: "structured",
    probe: probeStructured,
    ifRefused: 'Set structured: "json" or "prompt" on the model.',
  },
] as const;

/** Calls this model alone: a fallback would hide its faults, and a queue would wait out its rate limit. */
export async function probeModel(target: Target): Promise<Probed[]> {
  const caller = await createCaller(target);
  const probed: Probed[] = [];
  let isReachable = true;
  for (const { shape, probe, ifRefused } of PROBES) {
    const usage: CallUsage[] = [];
    const about = { model: target.name, shape, usage };
    const skip = isReachable ? reasonToSkip(target, shape) : "The text call got no reply.";
    if (skip) {
      probed.push({ ...about, status: "skipped", message: skip });
      continue;
    }
    const ask: Ask = async (text, { messages = [], ...more } = {}) => {
      const pieces: string[] = [];
      const request = {
        model: target.name,
        system: "Be brief.",
        tools: [],
        maxOutputTokens: OUTPUT_TOKENS,
        ...more,
      };
      const result = await caller(
        { ...request, messages: [userMessage(text), ...messages] },
        {
          signal: new AbortController().signal,
          timeoutMs: TIMEOUT_MS,
          onText: (piece) => pieces.push(piece),
          meter: { maySend: async () => true, billed: (one) => usage.push(one) },
        },
      );
      if (!result.ok) {
        if (result.usage) usage.push(result.usage);
        if (shape === "text") isReachable = false;
        throw new Fault(result.failure.code, withRemedy(result.failure, ifRefused));
      }
      usage.push(result.reply.usage);
      if (result.rejection)
        throw unusable(`Its provider rejected what it wrote: ${result.rejection} ${ifRefused}`);
      if (result.reply.finish === "filtered")
        throw new Fault(
          "filtered",
          "Its provider's filter stopped a harmless reply. Check the account's filters.",
        );
      if (result.reply.finish === "length")
        throw unusable(
          `It was still writing after ${OUTPUT_TOKENS} tokens. Lower its reasoning effort in "options", or check its server's chat template.`,
        );
      return { ...result.reply, streamed: pieces.join("") };
    };
    try {
      await probe(ask);
      probed.push({ ...about, status: "passed" });
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      probed.push({ ...about, status: "failed", code: error.code, message: error.message });
    }
  }
  return probed;
}

function reasonToSkip({ seller, settings }: Target, shape: Shape): string | undefined {
  if (seller === "scripted") return "It is a scripted model, and a call would use up a step.";
  return shape === "tools" && settings.calls === "constrained"
    ? "Its calls are structured replies."
    : undefined;
}

/** Adds advice to a retryable failure. Runs leave it out, since they retry by themselves. */
function withRemedy({ code, message, retryable }: Failure, ifRefused: string): string {
  if (code === "model-refused" && !message.includes("Check the name")) return `${message} ${ifRefused}`;
  if (!retryable) return message;
  if (code === "rate-limited")
    return `${message} Try again later, and set "requestsPerMinute" to the account's limit.`;
  return `${message} Check that the server is up, and that "baseURL" and any HTTPS_PROXY are right.`;
}

function unusable(message: string): Fault {
  return new Fault("bad-reply", message);
}

async function probeText(ask: Ask): Promise<void> {
  const { parts, streamed } = await ask("Say hello.");
  if (textOfParts(parts).trim() === "") throw unusable("Its reply was empty. Check that it is a chat model.");
  if (streamed.includes("</think>"))
    throw unusable("Its reasoning came as part of its answer. Set startsThinking: true on the model.");
}

async function probeTools(ask: Ask): Promise<void> {
  const name = "find_order";
  const input = { type: "object", properties: { id: { type: "string" } }, required: ["id"] };
  const tools = [{ name, description: "Gives the state of an order.", input }];
  const question = `What is the state of order A-17? Call ${name}.`;
  const { parts } = await ask(question, { tools });
  const calls = parts.filter((part) => part.type === "call");
  if (!calls.some((call) => call.name === name && isObject(tryJson(call.arguments))))
    throw unusable(`It made no usable tool call, and wrote ${quoted(textOfParts(parts))}. ${WITHOUT_TOOLS}`);
  const results = calls.map(
    (call) =>
      ({
        role: "tool",
        callId: call.id,
        name: call.name,
        failed: false,
        parts: [{ type: "text", text: "Shipped." }],
      }) as const,
  );
  const answer = await ask(question, { tools, messages: [{ role: "assistant", parts }, ...results] });
  if (answer.parts.every(({ type }) => type === "reasoning"))
    throw unusable(`Its reply to a tool's result was empty. ${WITHOUT_TOOLS}`);
}

async function probeStructured(ask: Ask): Promise<void> {
  const schema = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
  const { parts, finish } = await ask(
    "Name the capital of France. Reply in JSON, of this type: {city: string}",
    { schema },
  );
  const text = textOfParts(parts);
  const read = await readJson(text, finish, (value) =>
    isObject(value) && typeof value.city === "string" ? { ok: true, value } : { ok: false, faults: [] },
  );
  if (!read.ok)
    throw unusable(
      `It was asked for {"city": …}, and wrote ${quoted(text)}. Use a model or a server that keeps to a JSON Schema.`,
    );
}

function quoted(text: string): string {
  return JSON.stringify(preview(text, 120));
}
