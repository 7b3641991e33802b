/** Who may see and do what, within their tenant. Every route that touches a run or an ask asks here. */
import { takeoverId } from "../../conversation/staff.js";
import { isForRequester } from "../../core/policy/asks.js";
import type { RunState } from "../../core/state.js";
import type { Language } from "../../core/words/say.js";
import type { Run } from "../../runtime/app/run.js";
import { loadRun } from "../../runtime/append.js";
import type { RunHeader } from "../../store/journal.js";
import type { StoredThread } from "../../store/server/threads.js";
import type { Reader } from "../../views/requester.js";
import type { Ask, RunSummary } from "../../views/types.js";
import type { InboxAsk, Me } from "../api.js";
import { notFound, Refusal } from "../http/errors.js";
import { languageOf } from "../http/language.js";
import type { Call } from "../http/route.js";
import { has, namesOf } from "./auth.js";

type Asking = Pick<Call, "hub" | "caller" | "http">;

export interface Reached {
  readonly run: Run;
  readonly key: RunHeader["key"];
  readonly summary: RunSummary;
}

/** The run, unless it does not exist or the caller may not read it. */
export async function findReadable({ hub, caller }: Asking, id: string): Promise<Reached | undefined> {
  const { tenant } = caller;
  const header = await hub.services.store.journal.find({ tenant, id });
  if (!header) return undefined;
  const run = await hub.app.run(id, { tenant });
  const summary = await run.summary();
  const { requester, thread } = summary;
  const mayRead =
    has(caller, "viewer") ||
    // A delegated run's input and output are internal to the run that delegated it.
    (requester === caller.user && !header.delegated) ||
    (thread !== undefined && isMember(caller, await hub.services.store.threads.find(tenant, thread))) ||
    (has(caller, "approver") && hasAsked((await loadRun(hub.services, header.key)).state, caller));
  return mayRead ? { run, key: header.key, summary } : undefined;
}

export async function readable(call: Asking, id: string): Promise<Reached> {
  const reached = await findReadable(call, id);
  if (!reached) throw notFound("run", id);
  call.http.set("run", id);
  return reached;
}

/** A run that the caller may cancel, retry or signal. */
export async function steerable(call: Asking, id: string): Promise<Reached> {
  const reached = await readable(call, id);
  if (reached.summary.requester === call.caller.user || has(call.caller, "admin")) return reached;
  throw new Refusal("forbidden", `Only the requester of the run "${id}", or an admin, may do that.`);
}

/** Whose view of a run the caller gets. Nothing for a viewer, who reads it in full. */
export function readerFor(caller: Me): Reader | undefined {
  if (has(caller, "viewer")) return undefined;
  return { decides: (ask) => !barrier(caller, ask), isApprover: has(caller, "approver") };
}

/** The options for reading a run as the caller may, in their language. */
export function readOptionsFor({ caller, http }: Pick<Call, "caller" | "http">): {
  as?: Reader;
  language: Language;
} {
  return { as: readerFor(caller), language: languageOf(http) };
}

/** "requester" where the caller acts as one. Undefined for an admin, who acts as an operator. */
export function authorityOf(caller: Me): "requester" | undefined {
  return has(caller, "admin") ? undefined : "requester";
}

function hasAsked(run: RunState, caller: Me): boolean {
  return [...run.asks.values()].some(({ ask, decisions }) =>
    [ask, ...decisions.map((decision) => decision.ask)].some((one) => one && isAddressed(caller, one.to)),
  );
}

function isAddressed(caller: Me, to: string | undefined): boolean {
  if (to === undefined) return has(caller, "approver");
  return caller.groups.includes("*") || namesOf(caller).includes(to);
}

/** Why the caller may not decide an ask, if they may not. */
export function barrier(caller: Me, ask: Ask): InboxAsk["barred"] {
  const { kind, to, requester } = ask;
  if (kind === "takeover" && has(caller, "admin")) return undefined;
  // Nobody can say yes in a requester's place, whatever their groups.
  if (kind === "confirm" && to !== undefined && to !== caller.user) return "not-addressed";
  if (!isAddressed(caller, to)) return to === undefined ? "not-approver" : "not-addressed";
  if (has(caller, "admin")) return undefined;
  if (isForRequester(ask))
    return has(caller, "requester") || has(caller, "approver") ? undefined : "not-approver";
  if (!has(caller, "approver")) return "not-approver";
  return requester === caller.user ? "own-request" : undefined;
}

export function isMember(caller: Me, thread: StoredThread | undefined): boolean {
  const names = namesOf(caller);
  return (
    !!thread && (thread.owner === caller.user || thread.members.some((member) => names.includes(member)))
  );
}

/** Whether the caller may write in the thread as staff, take it over and hand it back. */
export async function isStaff({ hub, caller }: Asking, thread: StoredThread): Promise<boolean> {
  if (has(caller, "admin")) return true;
  if (!has(caller, "approver") || thread.owner === caller.user) return false;
  if (thread.staff === undefined || thread.staff === caller.user) return true;
  const { tenant } = caller;
  const id = takeoverId({ tenant, thread: thread.id });
  const [entry] = await hub.services.store.lists.asks({ tenant, id, limit: 1 });
  return !entry || !barrier(caller, entry);
}

/** Whether the caller may follow all the thread's runs. Staff may read only its messages. */
export function readsRunsOf(caller: Me, thread: StoredThread | undefined): boolean {
  return has(caller, "viewer") || isMember(caller, thread);
}

export async function readableThread(call: Asking, id: string): Promise<StoredThread> {
  const thread = await call.hub.services.store.threads.find(call.caller.tenant, id);
  if (thread && (readsRunsOf(call.caller, thread) || (await isStaff(call, thread)))) return thread;
  throw notFound("thread", id);
}
