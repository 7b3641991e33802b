/** A run in words, for the person or the model at the other end of a front. */

import { textOf } from "../../core/json.js";
import { KINDS } from "../../core/kinds/index.js";
import { say, type Words } from "../../core/words/say.js";
import type { Ask, ThreadMessage, Update } from "../../views/types.js";
import type { RunView } from "../api.js";
import { languageOf } from "../http/language.js";
import type { Call } from "../http/route.js";
import { addressOf, questionsToPut } from "./jobs.js";

/** What a finished answer lacks or cannot vouch for, a line each. */
export function caveatsOf({ http }: Call, { missing, doubts }: RunView): string[] {
  return [
    ...missing.map(({ member, message }): Words => ({ code: "missing-from", member, cause: message })),
    ...doubts.map(({ member, reason }): Words => ({ code: "doubt-from", member, cause: reason })),
  ].map((line) => say(line, languageOf(http)));
}

export function urlOf(call: Call, { id }: RunView): string {
  return `${addressOf(call)}/v1/runs/${encodeURIComponent(id)}`;
}

/** The answer, or else why there is none. Each front adds how to go on. */
export function wordsFor(call: Call, view: RunView): string {
  const { id, status, error, stopped } = view;
  const said = (words: Words): string => say(words, languageOf(call.http));
  if (status === "done") return [textOf(view.output ?? null), ...caveatsOf(call, view)].join("\n\n");
  if (stopped && status === "cancelled") return said({ code: `turn-${stopped.why}`, id, by: stopped.by });
  if (status !== "waiting")
    return said({ code: `run-${status}`, id, failure: error?.code ?? "", cause: error?.message ?? "" });
  const lines = [said({ code: "run-waiting", id }), ...awaited(view).map((one) => `- ${said(one)}`)];
  const questions = questionsToPut(call.caller, view).map(({ message }) => message);
  return questions.join("\n\n") || lines.join("\n");
}

/** A message that is not the answer to the one just sent. */
export function asideOf({ http }: Call, { from, by, text }: ThreadMessage): string {
  return say({ code: from === "staff" ? "staff-said" : "said-meanwhile", by, text }, languageOf(http));
}

const RECENT = 20;

/** For a message that went to staff: what they have lately written, since no run will bring it. */
export async function staffWordsFor(call: Call, { stopped, thread, requester }: RunView): Promise<string[]> {
  const { tenant, user } = call.caller;
  if (stopped?.why !== "staff" || thread === undefined || requester !== user) return [];
  const recent = await call.hub.app.thread(thread, { tenant }).messages({ latest: true, limit: RECENT });
  return recent.filter(({ from }) => from === "staff").map((message) => asideOf(call, message));
}

function awaited({ asks, waits }: RunView): Words[] {
  const others = waits.map(({ signal, remote, until = "" }): Words => {
    if (signal) return { code: "for-signal", signal };
    return remote ? { code: "for-remote", name: remote } : { code: "for-time", until };
  });
  return [...asks.map(awaitedAsk), ...others];
}

function awaitedAsk({ kind, to, message }: Ask): Words {
  return { code: "for-person", to: to ?? { code: "an-approver" }, kind, ask: message };
}

/** A line for a member's task that has begun or ended. Model calls are too many to mention. */
export function progressOf(update: Update): string | undefined {
  if (update.type !== "task") return undefined;
  const { parent, kind, name, status } = update.task;
  const isMember = parent !== undefined && !KINDS[kind].isOwnersWork;
  return isMember && status !== "queued" ? `${name}: ${status}` : undefined;
}
