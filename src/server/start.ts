import { randomUUID } from "node:crypto";
import { digest } from "../core/digest.js";
import { suggest } from "../core/errors.js";
import type { Exchange } from "../core/thread/earlier.js";
import type { Run } from "../runtime/app/run.js";
import type { StartRun } from "./api.js";
import { isMember } from "./auth/access.js";
import { has } from "./auth/auth.js";
import { Refusal } from "./http/errors.js";
import { type Call, checked } from "./http/route.js";
import { Label } from "./schemas.js";

/** Ids of this shape come only from an Idempotency-Key, so nobody can claim or test for another's. */
const DERIVED = /^k-[0-9a-f]{32}$/;
/** The id of a scheduled run. A caller who used one could stop that tick from running. */
const TICK = /@\d{4}-\d\d-\d\dT[\d:.]+Z$/;

/** What another protocol carries in its own way. */
interface Carried {
  /** In place of the Idempotency-Key header. */
  readonly key?: string;
  /** In place of a thread. */
  readonly history?: readonly Exchange[];
}

/** Starts a run for a caller, with their tenant, identity and scopes. Every front starts runs here. */
export async function startFor(
  call: Call,
  { name, input = null, id, thread, seen, files, context, timeZone }: StartRun,
  { key, history }: Carried = {},
): Promise<Run> {
  const { hub, caller } = call;
  const { tenant, user } = caller;
  const contracts = hub.app.contracts();
  startable(hub.services.config.runs ?? [], name);
  if (context !== undefined && !has(caller, "admin"))
    throw new Refusal("forbidden", 'Only an admin may send "context", since it reaches instructions.');
  if (thread !== undefined) await enterThread(call, thread);
  const mayAdmit = caller.scopes.includes("*") && contracts.some((one) => "admits" in one && one.admits);
  const registered = mayAdmit ? (await hub.services.remotes.list(tenant)).map(({ spec }) => spec) : [];
  const scopes = caller.scopes.includes("*")
    ? [...new Set([...contracts, ...registered].flatMap((one) => one.scopes))]
    : caller.scopes;
  const run = await hub.app.start(name, input, {
    id: idOf(call, id, key),
    files: files?.map(({ name, base64, encoding }) => ({
      name,
      encoding,
      data: Buffer.from(base64, "base64"),
    })),
    tenant,
    thread,
    seen,
    history,
    context,
    requester: { id: user, scopes, ...(timeZone && { timeZone }) },
  });
  call.http.set("run", run.id);
  return run;
}

/** A new thread of the caller's, under an id that the server makes. The same `key` gives the same thread. */
export async function newThread({ hub, caller }: Call, key?: string): Promise<string> {
  const id = key === undefined ? randomUUID() : derivedId(caller.user, key);
  await hub.services.store.threads.begin(caller.tenant, id, caller.user, hub.services.clock.now());
  return id;
}

/** Throws unless the caller may send to the thread. If there is none, it becomes theirs. */
async function enterThread({ hub, caller }: Call, id: string): Promise<void> {
  const { store, clock } = hub.services;
  const { tenant, user } = caller;
  let thread = await store.threads.find(tenant, id);
  if (!thread) {
    await store.threads.begin(tenant, chosen(id), user, clock.now(), !has(caller, "admin"));
    thread = await store.threads.find(tenant, id);
  }
  if (isMember(caller, thread) || has(caller, "admin")) return;
  throw has(caller, "viewer")
    ? new Refusal("forbidden", `Only the members of the thread "${id}" may add to it.`)
    : new Refusal("conflict", `The thread id "${id}" is taken. Choose another.`);
}

/** The one of these that has the name. */
export function startable<One extends { readonly name: string }>(
  all: readonly One[],
  name: string,
  problem = `Nothing named "${name}" can be started here.`,
): One {
  const names = all.map((one) => one.name);
  const found = all[names.indexOf(name)];
  if (found) return found;
  throw new Refusal("not-found", problem + suggest(name, names));
}

/** The id that the caller chose, or else one made from their Idempotency-Key. */
export function idOf(
  { caller, http }: Call,
  id?: string,
  key = http.req.header("idempotency-key"),
): string | undefined {
  if (id !== undefined) return chosen(id);
  return key && derivedId(caller.user, checked("The Idempotency-Key", Label, key));
}

function derivedId(user: string, key: string): string {
  return `k-${digest(JSON.stringify([user, key]))}`;
}

/** An id that a caller has chosen, for a run or a thread. */
function chosen(id: string): string {
  if (id === "." || id === "..")
    throw new Refusal("bad-input", `No URL can carry the id "${id}". Choose another.`);
  if (DERIVED.test(id) || TICK.test(id))
    throw new Refusal("bad-input", `Ids like "${id}" are the server's own. Choose another.`);
  return id;
}
