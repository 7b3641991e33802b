/** OpenAI's Chat Completions, where the model's name is a runnable's. */

import { z } from "@hono/zod-openapi";
import type { NodeSpec } from "../../core/spec.js";
import type { ApiError, RunView } from "../api.js";
import { readable } from "../auth/access.js";
import { READERS } from "../auth/auth.js";
import { runView } from "../background/outcomes.js";
import { type Call, type Route, route } from "../http/route.js";
import { eventStream, type Frame } from "../http/sse.js";
import { Label } from "../schemas.js";
import type { ChatTurn } from "./chat-turns.js";
import { carryOn, Messages, THREAD_HEADER } from "./chat-turns.js";
import {
  BLOCKING_WAIT_S,
  beforeStream,
  changesOf,
  isAnswerText,
  offered,
  offeredAs,
  settled,
} from "./jobs.js";
import { wordsFor } from "./words.js";

/** Front ends send sampling settings and tools to every model. Those are the config's to choose, and are ignored. */
const Request = z.looseObject({
  model: Label.describe("The name of what to start."),
  messages: Messages,
  stream: z.boolean().nullish(),
  stream_options: z.looseObject({ include_usage: z.boolean().nullish() }).nullish(),
  n: z.literal(1, "a run gives one answer, so expected 1").nullish(),
});

const Completion = z.object({
  id: z.string().describe("The run's id."),
  object: z.literal("chat.completion"),
  created: z.number(),
  model: z.string(),
  choices: z.array(
    z.object({
      index: z.number(),
      message: z.object({ role: z.literal("assistant"), content: z.string(), refusal: z.null() }),
      logprobs: z.null(),
      finish_reason: z.literal("stop"),
    }),
  ),
  usage: z.object({ prompt_tokens: z.number(), completion_tokens: z.number(), total_tokens: z.number() }),
});

const Model = z.object({
  id: z.string(),
  object: z.literal("model"),
  created: z.number(),
  owned_by: z.string(),
  description: z.string(),
});

type Chat = Call<unknown, z.infer<typeof Request>>;

export const chatRoutes: readonly Route[] = [
  route.get("/v1/models", {
    name: "listModels",
    summary: "List what this key can start, as OpenAI lists models.",
    roles: READERS,
    reply: z.object({ object: z.literal("list"), data: z.array(Model) }),
    handle: async (call) => ({ object: "list" as const, data: offered(call).map(modelOf) }),
  }),
  route.get("/v1/models/{id}", {
    name: "getModel",
    summary: "Give one of them.",
    roles: READERS,
    reply: Model,
    handle: async (call) => modelOf(offeredAs(call, call.id)),
  }),
  route.post("/v1/chat/completions", {
    name: "createChatCompletion",
    summary: "Start a run from a chat, as OpenAI's clients send one. With `stream`, server-sent events.",
    roles: ["requester"],
    headers: z.object({ "idempotency-key": Label.optional(), [THREAD_HEADER]: Label.optional() }),
    body: Request,
    reply: Completion,
    streams: true,
    handle: complete,
  }),
];

function modelOf({ name, description }: NodeSpec): z.infer<typeof Model> {
  return { id: name, object: "model", created: 0, owned_by: "convoke", description };
}

async function complete(call: Chat): Promise<z.infer<typeof Completion> | Response> {
  const { model, messages, stream } = call.body;
  const spec = offeredAs(call, model);
  let begun: Promise<ChatTurn> | undefined;
  // It begins only once there is room to wait for it, so that a refused request has changed nothing.
  const begin = (): Promise<ChatTurn> => (begun ??= carryOn(call, spec, messages));
  if (stream) {
    const turn = await beforeStream(call, begin);
    return eventStream(call, {
      frames: (signal) => chunksOf(call, spec, turn, signal),
      recheck: (now) => readable(now, turn.run.id),
    });
  }
  const view = await settled(call, BLOCKING_WAIT_S, async () => (await begin()).run);
  // Not a 5xx, which clients answer by sending the request again, and so starting another run.
  if (view.status === "failed") return Response.json(failureOf(call, view), { status: 422 });
  const message = { role: "assistant", content: await (await begin()).reply(view), refusal: null } as const;
  return {
    ...headOf(view),
    object: "chat.completion",
    choices: [{ index: 0, message, logprobs: null, finish_reason: "stop" }],
    usage: usageOf(view),
  };
}

async function* chunksOf(
  call: Chat,
  spec: NodeSpec,
  { run, reply }: ChatTurn,
  signal: AbortSignal,
): AsyncGenerator<Frame> {
  const head = { ...headOf(await run.summary()), object: "chat.completion.chunk" };
  const chunk = (delta: object, finish_reason: "stop" | null = null): Frame => ({
    data: { ...head, choices: [{ index: 0, delta, logprobs: null, finish_reason }] },
  });
  yield chunk({ role: "assistant", content: "" });
  // A chat cannot take back what it has shown. Where the text starts over, it does so in a new paragraph.
  let shown = "";
  for await (const update of changesOf(call, run, signal)) {
    if (update.type !== "text" || !isAnswerText(spec, update)) continue;
    yield chunk({ content: update.offset === 0 && shown ? `\n\n${update.text}` : update.text });
    shown = update.offset === 0 ? update.text : shown + update.text;
  }
  signal.throwIfAborted();
  const view = await runView(call, run);
  if (view.status === "failed") return yield { data: failureOf(call, view) };
  const rest = unsaid(await reply(view), shown);
  if (rest) yield chunk({ content: rest });
  yield chunk({}, "stop");
  if (call.body.stream_options?.include_usage) yield { data: { ...head, choices: [], usage: usageOf(view) } };
  yield { data: "[DONE]", bare: true };
}

/** A run's answer is trimmed, and what streamed was not. */
function unsaid(reply: string, shown: string): string {
  const said = [shown, shown.trimEnd()].find((text) => reply.startsWith(text));
  return said === undefined ? `\n\n${reply}` : reply.slice(said.length);
}

function headOf({ id, name, startedAt }: Pick<RunView, "id" | "name" | "startedAt">) {
  return { id, created: Math.floor(Date.parse(startedAt) / 1000), model: name };
}

function usageOf({ usage: { inputTokens, outputTokens } }: RunView): z.infer<typeof Completion>["usage"] {
  return {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
  };
}

function failureOf(call: Call, view: RunView): ApiError {
  return { error: { code: "run-failed", message: wordsFor(call, view) } };
}
