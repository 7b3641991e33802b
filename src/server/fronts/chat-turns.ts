/** A chat client keeps nothing but the messages. So a reply names its thread, or the job that it leaves open, in its last line. */

import { z } from "@hono/zod-openapi";
import { SAID_LENGTH } from "../../conversation/said.js";
import { preview } from "../../core/json.js";
import type { NodeSpec } from "../../core/spec.js";
import type { Exchange } from "../../core/thread/earlier.js";
import { say } from "../../core/words/say.js";
import type { Run } from "../../runtime/app/run.js";
import { fromText } from "../../schemas/from-text.js";
import type { ThreadMessage } from "../../views/types.js";
import type { RunView } from "../api.js";
import { findReadable, isMember } from "../auth/access.js";
import { runView } from "../background/outcomes.js";
import { Refusal } from "../http/errors.js";
import { languageOf } from "../http/language.js";
import type { Call } from "../http/route.js";
import { checked } from "../http/route.js";
import { Label } from "../schemas.js";
import { newThread, startFor } from "../start.js";
import { answer, converses, hasEnded, questionsFor, questionsToPut } from "./jobs.js";
import { asideOf, staffWordsFor, wordsFor } from "./words.js";

const Part = z.looseObject({ type: z.string(), text: z.string().optional() });
const Message = z.looseObject({ role: z.string(), content: z.union([z.string(), z.array(Part)]).nullish() });
export const Messages = z.array(Message).min(1);
type Message = z.infer<typeof Message>;

/** For a client that names the thread itself. Its replies are left as they are. */
export const THREAD_HEADER = "convoke-thread";

const EXCHANGES_KEPT = 20;
/** Any further ones come with the next reply. */
const MESSAGES_AT_ONCE = 200;

const OPEN_RUN = /\(run ([\w-]{1,64})(?:, question ([\w-]{1,64}))?\)\s*$/;
const THREAD = /\(thread ([\w-]{1,64}), message (\d{1,9})\)\s*$/;

export interface ChatTurn {
  readonly run: Run;
  /** The reply, once the run has come to rest. */
  reply(view: RunView): Promise<string>;
}

/** The last message goes to the chat's thread, or to the job that the reply before it left open. */
export async function carryOn(call: Call, spec: NodeSpec, messages: readonly Message[]): Promise<ChatTurn> {
  const { history, request } = exchangesIn(messages);
  const start = { name: spec.name, input: await fromText(spec.input, request) };
  const named = call.http.req.header(THREAD_HEADER);
  if (named !== undefined) {
    const run = await startFor(call, { ...start, thread: checked("The Convoke-Thread", Label, named) });
    return {
      run,
      reply: async (view) => [wordsFor(call, view), ...(await staffWordsFor(call, view))].join("\n\n"),
    };
  }
  const open = await openJob(call, spec, history.at(-1)?.answer ?? "", request);
  if (open || !converses(call, spec)) {
    const run = open ?? (await startFor(call, start, { history: recent(history) }));
    return { run, reply: async (view) => jobReply(call, view) };
  }
  const { thread, seen, before } = await threadIn(call, history);
  const run = await startFor(call, { ...start, thread, seen }, { history: recent(before) });
  return { run, reply: (view) => threadReply(call, view, thread, seen) };
}

/** The caller's thread that the latest reply names, or else a new one. `before` is what that thread does not hold. */
async function threadIn(
  call: Call,
  history: readonly Exchange[],
): Promise<{ thread: string; seen: number; before: readonly Exchange[] }> {
  const marks = history.map(({ answer }) => THREAD.exec(answer));
  const [, thread, seen] = marks.findLast(Boolean) ?? [];
  const { caller, hub, http } = call;
  if (thread === undefined || !isMember(caller, await hub.services.store.threads.find(caller.tenant, thread)))
    return { thread: await newThread(call, http.req.header("idempotency-key")), seen: 0, before: history };
  return {
    thread,
    seen: Number(seen),
    before: history.slice(
      0,
      marks.findIndex((mark) => mark?.[1] === thread),
    ),
  };
}

/** A chat hears nothing between replies, so each also brings what has arrived since the last. */
async function threadReply(call: Call, view: RunView, thread: string, seen: number): Promise<string> {
  const words = wordsFor(call, view);
  // A program will parse it.
  if (view.status === "done" && typeof view.output !== "string") return words;
  const since = await call.hub.app
    .thread(thread, { tenant: call.caller.tenant })
    .messages({ after: seen, limit: MESSAGES_AT_ONCE, language: languageOf(call.http) });
  const put = view.status === "waiting" ? questionsToPut(call.caller, view).map(({ id }) => id) : [];
  const isSaid = ({ from, run, ask = "" }: ThreadMessage): boolean =>
    from === "requester" || (run === view.id && (hasEnded(view) || put.includes(ask)));
  const asides = since.filter((one) => !isSaid(one)).map((one) => asideOf(call, one));
  return [words, ...asides, `(thread ${thread}, message ${since.at(-1)?.seq ?? seen})`].join("\n\n");
}

function jobReply(call: Call, view: RunView): string {
  const words = wordsFor(call, view);
  if (hasEnded(view)) return words;
  const [question] = questionsFor(call.caller, view);
  if (question) return `${words}\n\n(run ${view.id}, question ${question.id})`;
  const next = say({ code: "chat-goes-on" }, languageOf(call.http));
  return `${words}\n\n${next} (run ${view.id})`;
}

/** The run that a reply left open, once it has been given the answer to its question. */
async function openJob(call: Call, spec: NodeSpec, reply: string, request: string): Promise<Run | undefined> {
  const [, id, asked] = OPEN_RUN.exec(reply) ?? [];
  const open = id === undefined ? undefined : await findReadable(call, id);
  if (open?.summary.name !== spec.name) return undefined;
  call.http.set("run", open.run.id);
  // A message that is sent again must not answer the question after the one that it was written for.
  const question = questionsFor(call.caller, await runView(call, open.run)).find((one) => one.id === asked);
  if (question) await answer(call, question, request);
  return open.run;
}

/** As much as a thread would show, since the run stores it and a long chat is sent whole each time. */
function recent(history: readonly Exchange[]): Exchange[] {
  const dropped = history.length - EXCHANGES_KEPT;
  const note = dropped > 0 ? `(The ${dropped} exchanges before this one are not shown.)\n` : "";
  return history.slice(-EXCHANGES_KEPT).map((one, at) => ({
    request: (at === 0 ? note : "") + preview(one.request, SAID_LENGTH),
    answer: preview(one.answer, SAID_LENGTH),
  }));
}

/** A client's system messages are dropped: the config's instructions are not a caller's to replace. */
function exchangesIn(messages: readonly Message[]): { history: Exchange[]; request: string } {
  const history: Exchange[] = [];
  let unanswered: string[] = [];
  for (const message of messages) {
    if (message.role === "user") unanswered.push(textIn(message));
    if (message.role !== "assistant") continue;
    history.push({ request: unanswered.join("\n\n"), answer: textIn(message) });
    unanswered = [];
  }
  const request = unanswered.join("\n\n");
  if (request.trim() !== "") return { history, request };
  throw new Refusal("bad-input", 'The "messages" must end with one from the user that has text.');
}

function textIn({ content }: Message): string {
  if (!Array.isArray(content)) return content ?? "";
  const texts = content.map(({ type, text }) => {
    if (text !== undefined) return text;
    throw new Refusal("bad-input", `A message has a part of type "${type}". Only text can be read here.`);
  });
  return texts.join("\n\n");
}
