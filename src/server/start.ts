import { digest } from "../core/digest.js";
import { suggest } from "../core/errors.js";
import type { Exchange } from "../core/thread/earlier.js";
import type { Run } from "../runtime/app/run.js";
import type { StartRun } from "./api.js";
import { isMember, readableThread } from "./auth/access.js";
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
  { name, input = null, id, thread, files, context, timeZone }: StartRun,
  { key, history }: Carried = {},
): Promise<Run> {
  const { hub, caller } = call;
  const { tenant, user } = caller;
  const contracts = hub.app.contracts();
  startable(hub.services.config.runs ?? [], name);
  if (context !== undefined && !has(caller, "admin"))
    throw new Refusal("forbidden", 'Only an admin may send "context", since it reaches instructions.');
  if (
    thread !== undefined &&
    !isMember(caller, await readableThread(call, thread)) &&
    !has(caller, "admin")
  ) {
    throw new Refusal("forbidden", `Only the members of the thread "${thread}" may add to it.`);
  }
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
    history,
    context,
    requester: { id: user, scopes, ...(timeZone && { timeZone }) },
  });
  call.http.set("run", run.id);
  return run;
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

function idOf(
  { caller, http }: Call,
  id: string | undefined,
  key = http.req.header("idempotency-key"),
): string | undefined {
  if (id === undefined) {
    return key && `k-${digest(JSON.stringify([caller.user, checked("The Idempotency-Key", Label, key)]))}`;
  }
  if (id === "." || id === "..")
    throw new Refusal("bad-input", `No URL can carry the id "${id}". Choose another.`);
  if (DERIVED.test(id) || TICK.test(id))
    throw new Refusal("bad-input", `Ids like "${id}" are the server's own. Choose another.`);
  return id;
}
