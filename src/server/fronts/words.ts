/** A run in words, for the person or the model at the other end of a front. */

import { textOf } from "../../core/json.js";
import { KINDS } from "../../core/kinds/index.js";
import { say, type Words } from "../../core/words/say.js";
import type { Ask, Update } from "../../views/types.js";
import type { RunView } from "../api.js";
import { languageOf } from "../http/language.js";
import type { Call } from "../http/route.js";
import { addressOf, questionsFor } from "./jobs.js";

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
  const { id, status, error } = view;
  const said = (words: Words): string => say(words, languageOf(call.http));
  if (status === "done") return [textOf(view.output ?? null), ...caveatsOf(call, view)].join("\n\n");
  if (status !== "waiting")
    return said({ code: `run-${status}`, id, failure: error?.code ?? "", cause: error?.message ?? "" });
  const lines = [said({ code: "run-waiting", id }), ...awaited(view).map((one) => `- ${said(one)}`)];
  return questionsFor(call.caller, view)[0]?.message ?? lines.join("\n");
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
