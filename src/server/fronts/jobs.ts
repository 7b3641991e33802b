/** What every front does with a run: offer it, wait for it, and pass on an answer to its question. */

import { verdictIn } from "../../conversation/reply.js";
import type { Json } from "../../core/json.js";
import { textOf } from "../../core/json.js";
import { KINDS, modelSettingsOf } from "../../core/kinds/index.js";
import { lackingScopes } from "../../core/policy/permissions.js";
import type { NodeSpec } from "../../core/spec.js";
import type { Run } from "../../runtime/app/run.js";
import type { Ask, Update } from "../../views/types.js";
import type { Me, RunView } from "../api.js";
import { barrier, readOptionsFor } from "../auth/access.js";
import { runView, thenWait } from "../background/outcomes.js";
import type { Call } from "../http/route.js";
import { decide } from "../routes/asks.js";
import { startable } from "../start.js";

/** Node's `fetch`, which most clients use, gives up on a response after 300 s. */
export const BLOCKING_WAIT_S = 240;

/** What the caller's scopes let them start, in the config's order. */
export function offered({ hub, caller }: Call): NodeSpec[] {
  const { user: id, scopes } = caller;
  return (hub.services.config.runs ?? [])
    .map(({ spec }) => spec)
    .filter((spec) => scopes.includes("*") || lackingScopes(spec, { id, scopes }).length === 0);
}

export function offeredAs(call: Call, name: string): NodeSpec {
  return startable(offered(call), name, `This key can start nothing named "${name}".`);
}

type Standing = Pick<RunView, "status" | "asks" | "waits">;

/** Whether the run continues unaided: it is running, or waits only for a time or a remote agent. */
export function goesOn({ status, asks, waits }: Standing): boolean {
  if (status !== "waiting") return status === "running";
  return asks.length === 0 && waits.every(({ signal }) => signal === undefined);
}

export function hasEnded({ status }: Pick<RunView, "status">): boolean {
  return status === "done" || status === "failed" || status === "cancelled";
}

/** The tasks under way, then each change. The last is an outcome: the run has ended or, unless `toTheEnd`, needs someone. */
export async function* changesOf(
  call: Call,
  run: Run,
  signal: AbortSignal,
  toTheEnd = false,
): AsyncGenerator<Update> {
  const reading = readOptionsFor(call);
  const { seq: after, tasks } = await run.trace(reading);
  for (const task of tasks) if (task.status === "running") yield { type: "task", task };
  for await (const update of run.watch({ after, follow: true, signal, ...reading })) {
    if (update.type === "outcome" && goesOn(update.outcome)) continue;
    yield update;
    if (update.type === "outcome" && !toTheEnd) return;
  }
}

/** Does something to a run, and gives it once it has ended, needs someone, or the time is up. */
export async function settled(
  call: Call,
  wait: number,
  act: () => Promise<Run>,
  onChange?: (update: Update) => Promise<void>,
): Promise<RunView> {
  const until = async (run: Run, signal: AbortSignal): Promise<void> => {
    for await (const update of changesOf(call, run, signal)) await onChange?.(update);
  };
  return runView(call, await thenWait({ ...call, query: { wait } }, act, until));
}

/** Checks for room for a stream before acting, so that a refused request has changed nothing. */
export async function beforeStream<Result>(
  { hub, caller, http }: Call,
  act: () => Promise<Result>,
): Promise<Result> {
  const { release } = hub.holds.take(caller.tenant, http.req.raw);
  return act().finally(release);
}

/**
 * The open questions and confirmations that the caller may answer. No other kind of ask is ever decided through a
 * front, whatever the key: what speaks there is often a model, and must not approve its own work.
 */
export function questionsFor(caller: Me, { asks }: Standing): Ask[] {
  const isTheirs = ({ kind, to }: Ask): boolean =>
    kind === "question" || (kind === "confirm" && to === caller.user);
  return asks.filter((ask) => isTheirs(ask) && !barrier(caller, ask));
}

/** Those to put to the caller now. One yes in a thread is to all of a run's confirmations, so all are shown. */
export function questionsToPut(caller: Me, standing: Standing): Ask[] {
  const open = questionsFor(caller, standing);
  return open.filter(({ kind }, at) => at === 0 || kind === "confirm");
}

/** `ask` is one of `questionsFor`. Gives false, and does nothing, where a confirmation gets no plain yes or no. */
export async function answer(call: Call, { id, kind }: Ask, value: Json): Promise<boolean> {
  const { app } = call.hub;
  const verdict = kind === "confirm" ? verdictIn(textOf(value).trim()) : "answered";
  if (!verdict) return false;
  await decide({ ...call, id, query: {} }, (decider) => {
    if (verdict === "answered") return app.answer(id, { value, ...decider });
    return verdict === "approved"
      ? app.approve(id, decider)
      : app.reject(id, { reason: textOf(value), ...decider });
  });
  return true;
}

/**
 * Whether it can be talked to, and so gets a thread by default. Anything else would take "Any news?" for the input of
 * a second job.
 */
export function converses({ hub }: Call, spec: NodeSpec): boolean {
  const listens = (node: NodeSpec): boolean => Boolean(KINDS[node.kind].delegates && modelSettingsOf(node));
  const heard = spec.kind === "router" ? Object.values(hub.services.catalog.specOf(spec.name).nodes) : [spec];
  return (spec.input === undefined || spec.input.type === "string") && heard.some(listens);
}

/** The path of a model call whose text is to become the run's answer: its agent's turn, or its lead's last word. */
const SPEAKS = /^[^/]+\/(turn|answer)-\d+$/;

/** Text that checks may yet send back is not shown. */
export function isAnswerText(spec: NodeSpec, { path }: Extract<Update, { type: "text" }>): boolean {
  return !spec.checks && SPEAKS.test(path);
}

/** Where callers reach this server. Behind a proxy only the config can say. */
export function addressOf({ hub, http }: Call): string {
  return hub.services.config.hub?.url?.replace(/\/$/, "") ?? new URL(http.req.url).origin + hub.basePath;
}
