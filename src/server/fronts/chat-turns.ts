/** A chat client keeps nothing but the messages. So a reply that leaves a run open names it in its last line. */

import { z } from "@hono/zod-openapi";
import { SAID_LENGTH } from "../../conversation/said.js";
import { preview } from "../../core/json.js";
import type { NodeSpec } from "../../core/spec.js";
import type { Exchange } from "../../core/thread/earlier.js";
import { say } from "../../core/words/say.js";
import type { Run } from "../../runtime/app/run.js";
import { fromText } from "../../schemas/from-text.js";
import type { RunView } from "../api.js";
import { findReadable } from "../auth/access.js";
import { runView } from "../background/outcomes.js";
import { Refusal } from "../http/errors.js";
import { languageOf } from "../http/language.js";
import type { Call } from "../http/route.js";
import { startFor } from "../start.js";
import { answer, hasEnded, questionsFor } from "./jobs.js";
import { wordsFor } from "./words.js";

const Part = z.looseObject({ type: z.string(), text: z.string().optional() });
const Message = z.looseObject({ role: z.string(), content: z.union([z.string(), z.array(Part)]).nullish() });
export const Messages = z.array(Message).min(1);
type Message = z.infer<typeof Message>;

const EXCHANGES_KEPT = 20;

const OPEN_RUN = /\(run ([\w-]{1,64})(?:, question ([\w-]{1,64}))?\)\s*$/;

export function replyFor(call: Call, view: RunView): string {
  const words = wordsFor(call, view);
  if (hasEnded(view)) return words;
  const [question] = questionsFor(call.caller, view);
  if (question) return `${words}\n\n(run ${view.id}, question ${question.id})`;
  const next = say({ code: "chat-goes-on" }, languageOf(call.http));
  return `${words}\n\n${next} (run ${view.id})`;
}

/** The last message goes to the run that the reply before it left open, or else starts one. */
export async function carryOn(call: Call, spec: NodeSpec, messages: readonly Message[]): Promise<Run> {
  const { history, request } = exchangesIn(messages);
  const [, id, asked] = OPEN_RUN.exec(history.at(-1)?.answer ?? "") ?? [];
  const open = id === undefined ? undefined : await findReadable(call, id);
  if (open?.summary.name !== spec.name) {
    const input = await fromText(spec.input, request);
    return startFor(call, { name: spec.name, input }, { history: recent(history) });
  }
  call.http.set("run", open.run.id);
  // A message that is sent again must not answer the question after the one that it was written for.
  const question = questionsFor(call.caller, await runView(call, open.run)).find((one) => one.id === asked);
  if (question) await answer(call, question, request);
  return open.run;
}

/** As much as a thread would show, since the run stores it and a long chat is sent whole each time. */
function recent(history: readonly Exchange[]): Exchange[] {
  return history.slice(-EXCHANGES_KEPT).map((one) => ({
    request: preview(one.request, SAID_LENGTH),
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
