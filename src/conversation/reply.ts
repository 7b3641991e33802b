/** A message that answers an open question or confirmation goes to the run that asked, and begins no turn. */

import { isDeepStrictEqual } from "node:util";
import { ConvokeError } from "../core/errors.js";
import { isObject, type Json, textOf, toJson } from "../core/json.js";
import { plainTextOf } from "../core/thread/earlier.js";
import { say } from "../core/words/say.js";
import { decideAsk, findAsk, type Ruling } from "../runtime/app/decisions.js";
import type { Internal, StartOptions } from "../runtime/app/start.js";
import { findRun } from "../runtime/append.js";
import { refusedAsError } from "../runtime/guarded-text.js";
import { admitInput } from "../runtime/kinds/tool/gates.js";
import type { Services } from "../runtime/services.js";
import { contextOf } from "../runtime/user-code.js";
import type { RunHeader } from "../store/journal.js";
import type { StoredMessage, ThreadStanding } from "../store/threads/messages.js";
import type { ThreadRef } from "../store/threads/write.js";
import type { Ask } from "../views/types.js";

const YES =
  /^(?:(?:y|yes|yep|yeah|ok|okay|sure|confirm|confirmed|go ahead|是的?|好的?|对的?|行|可以|确认|确定|同意|没问题)[\s,.!，。！]*)+(?:please|thanks|thank you|谢谢)?[.!。！]*$/i;
const NO =
  /^(?:n|no|nope|否|不|不要|不用了?|不行|不确认|不同意)[\s,.!，。！]*(?:thanks|thank you|谢谢)?[.!。！]*$/i;
/** A yes that cannot be a mere "I see", as "ok" and "好的" can. Those count only straight after a confirmation. */
const OUTRIGHT = /\b(?:y|yes|confirm|confirmed|go ahead)\b|是|确认|确定|同意/i;
/** Nothing longer is a plain yes or no, and the patterns need not read it. */
const SHORT = 40;
const RECENT = 10;

type Sending = StartOptions & Internal & ThreadRef;

/** The run that has taken the message as its reply. Nothing, if the message is to begin a turn. */
export async function replyTo(
  services: Services,
  name: string,
  input: unknown,
  sending: Sending,
): Promise<RunHeader | undefined> {
  const { store } = services;
  const { tenant, thread, id, requester } = sending;
  const { seq, staff, claimedBy } = await standingOnceBegun(services, sending);
  if (claimedBy !== undefined && claimedBy !== requester?.id)
    throw new ConvokeError(
      "forbidden",
      `Another requester began the thread "${thread}", and only they may send to it.`,
    );
  if (seq === 0 || sending.rehearsal || sending.plan || sending.planOnly) return undefined;
  if (id !== undefined) {
    const sent = await store.messages.withId(sending, id);
    if (sent?.run && sent.by === (requester?.id ?? sent.by)) return findRun(services, { key: sent.run.key });
    if (sent)
      throw new ConvokeError(
        "conflict",
        `The message "${id}" was sent by someone else. Give this one another id.`,
      );
    if (await store.journal.find({ tenant, id })) return undefined;
  }
  const given = toJson(input ?? (sending.files?.length ? "" : null), "The input");
  const text = isObject(given) ? given.text : given;
  if (staff !== undefined || typeof text !== "string") return undefined;
  const open = await openAsksFor(services, name, sending);
  const recent = open.length > 0 ? await store.messages.page(sending, { latest: true, limit: RECENT }) : [];
  try {
    const verdict = sending.files?.length ? undefined : verdictIn(text.trim());
    const isOutright = verdict === "rejected" || OUTRIGHT.test(text);
    const mayDecide = isOutright || isConfirmation(recent.at(-1));
    const confirms = open.filter(
      ({ kind, seq }) => kind === "confirm" && mayDecide && isLastAsked(seq, recent),
    );
    const questions = [];
    for (const ask of open)
      if (ask.kind !== "confirm" && !(await store.messages.hasStaffAfter(sending, ask.seq)))
        questions.push(ask);
    const answered = verdict && confirms.length > 0 ? confirms : questions;
    const by = requester?.id ?? "requester";
    let run: RunHeader | undefined;
    for (const { id: ask, kind } of answered.filter(({ run }) => run === answered.at(-1)?.run)) {
      const ruling: Ruling =
        verdict && kind === "confirm"
          ? { verdict, by }
          : { verdict: "answered", by, value: await answerIn(services, tenant, ask, given, text) };
      // One message answers them all, and the thread holds it once.
      const reply = {
        id,
        text: kind === "confirm" ? text : undefined,
        files: sending.files,
        isRepeat: run !== undefined,
      };
      run = await decideAsk(services, tenant, ask, ruling, reply).catch((error) => {
        if (run && isConflict(error)) return run;
        throw error;
      });
    }
    if (run) return run;
  } catch (error) {
    if (!isConflict(error)) throw error;
  }
  // An ask may have been closed meanwhile by this same message, sent twice.
  const sent = id === undefined ? undefined : await store.messages.withId(sending, id);
  return sent?.run && findRun(services, { key: sent.run.key });
}

/** An object's other fields come with its text, where they say something that the turn's request did not. */
async function answerIn(
  services: Services,
  tenant: string,
  ask: string,
  given: Json,
  text: string,
): Promise<string> {
  if (plainTextOf(given) !== undefined) return text;
  const { root } = (await findAsk(services, tenant, ask)).task.run;
  if (!root) return text;
  const runnable = services.catalog.get(root.spec.name);
  const admitted = await refusedAsError(admitInput(runnable, given, contextOf(root)));
  const known = isObject(root.input) ? root.input : {};
  const news = Object.entries(isObject(admitted) ? admitted : {}).filter(
    ([name, value]) => name !== "text" && !isDeepStrictEqual(value, known[name]),
  );
  return news.length > 0 ? textOf({ text, ...Object.fromEntries(news) }) : text;
}

/** The id is taken before the message is admitted, so that nobody can claim it in between. */
async function standingOnceBegun({ store, clock }: Services, sending: Sending): Promise<ThreadStanding> {
  const { tenant, thread, requester, rehearsal } = sending;
  const standing = await store.messages.standing(sending);
  if (standing.seq > 0 || rehearsal) return standing;
  await store.threads.begin(tenant, thread, requester?.id ?? "", clock.now());
  return store.messages.standing(sending);
}

function isConflict(error: unknown): boolean {
  return error instanceof ConvokeError && error.code === "conflict";
}

async function openAsksFor(
  { store }: Services,
  name: string,
  sending: Sending,
): Promise<(Ask & { seq: number })[]> {
  const asks = [];
  for (const { seq, ask: id, run } of await store.messages.openAsks(sending)) {
    const [ask] = run?.name === name ? await store.lists.asks({ tenant: sending.tenant, id, limit: 1 }) : [];
    if (ask && ask.to === sending.requester?.id && seq <= (sending.seen ?? seq)) asks.push({ ...ask, seq });
  }
  return asks;
}

/** For a plain yes or no. */
export function verdictIn(text: string): "approved" | "rejected" | undefined {
  if (text.length > SHORT) return undefined;
  if (YES.test(text)) return "approved";
  return NO.test(text) ? "rejected" : undefined;
}

/** A yes is to a confirmation only if nothing that it could be meant for has been said since: staff's words, or a question. */
function isLastAsked(seq: number, recent: readonly StoredMessage[]): boolean {
  const later = recent.filter((one) => one.seq > seq);
  const last = later.findLast(({ from }) => from !== "requester");
  if (!last) return later.length < recent.length;
  return isConfirmation(last) || (last.from === "system" && !last.ask && !/[?？]/.test(say(last.words)));
}

function isConfirmation(message?: StoredMessage): boolean {
  const words = message?.words;
  return typeof words === "object" && "code" in words && words.code === "confirm";
}
