import { type Failure, newFailure } from "../errors.js";
import type { AskOpened, Event } from "../events.js";
import type { Json } from "../json.js";
import type { Audience } from "../spec.js";
import type { Instant, Task } from "../state.js";

export type AskKind =
  | "approval"
  | "plan-review"
  | "question"
  | "escalation"
  | "outcome-unknown"
  | "write-conflict"
  | "budget"
  | "doubt"
  | "deadlock"
  | "routing"
  | "confirm"
  | "takeover";

/** These ask for a fact or for the requester's own yes. Every other ask needs a second person. */
export function isForRequester({ kind }: { readonly kind: AskKind }): boolean {
  return kind === "question" || kind === "confirm";
}

export type Verdict = "approved" | "rejected" | "answered" | "expired" | "withdrawn";

export interface OpenAsk extends Readonly<Omit<AskOpened, "type" | "value">> {
  readonly id: string;
  readonly input?: Json;
  readonly openedAt: Instant;
}

export interface Decision {
  readonly ask: OpenAsk;
  readonly verdict: Verdict;
  readonly by?: string;
  readonly reason?: string;
  /** The answer, or the edited arguments or plan. */
  readonly value?: Json;
  readonly at: Instant;
}

export function openAsk(
  task: Task,
  ask: Pick<AskOpened, "kind" | "message" | "value" | "schema" | "refusedEdit">,
  audience: Audience,
  now: Instant,
): Event {
  const { to, escalateTo, withinMs } = audience;
  const expiresAt = withinMs === undefined ? undefined : now + withinMs;
  return { type: "ask.opened", path: task.path, ...ask, to, escalateTo, expiresAt };
}

/** An expired ask is never approved. If it escalates, the next person gets as long as the first had. */
export function afterExpiry(task: Task, ask: OpenAsk, expiresAt: Instant, now: Instant): Event {
  if (ask.escalateTo === undefined) return { type: "ask.closed", path: task.path, verdict: "expired" };
  const window = expiresAt - ask.openedAt;
  return { type: "ask.escalated", path: task.path, to: ask.escalateTo, expiresAt: now + window };
}

/** Why the task cannot go on, after a decision that was not a yes. */
export function refusalOf({ verdict, by = "", reason = "" }: Decision): Failure {
  if (verdict === "withdrawn") return withdrawnFor(reason);
  if (verdict === "expired") return newFailure("expired", { code: "undecided" });
  return newFailure("rejected", { code: "rejected-by", by, reason });
}

export function withdrawnFor(reason = ""): Failure {
  return newFailure("withdrawn", { code: "withdrawn", reason });
}

/** An ask's id begins with its run's key, so that a closed ask can still be found. */
export function askId(runKey: string, count: number): string {
  return `${runKey}-${count}`;
}

export function runKeyOfAsk(id: string): string {
  return id.replace(/-\d+$/, "");
}
