import { ConvokeError } from "../../core/errors.js";
import { open } from "../../runtime/app/open.js";
import type { KeyInfo, Role } from "../../server/api.js";
import { createKey, listKeys, revokeKey } from "../../server/auth/keys.js";
import type { Flags, PageFlags } from "../flags.js";
import { moment, table } from "../format.js";
import { printEither, printPage, say } from "../output.js";
import { defaultStore, reading } from "../session.js";

interface KeyFlags extends Flags {
  readonly user: string;
  readonly role: readonly Role[];
  readonly scopes?: readonly string[];
  readonly groups?: readonly string[];
}

/** It makes the store if need be, since keys are often made before the first start. */
export async function create(flags: KeyFlags): Promise<void> {
  const { tenant, user, role: roles, scopes, groups } = flags;
  const app = await open({ store: flags.store ?? (await defaultStore(flags)), drive: "none" });
  const created = await createKey(app, { tenant, user, roles, scopes, groups }).finally(() => app.close());
  printEither(flags, created, () => created.key);
  say(`That is the key ${created.id}. Keep it now: only its hash is stored.`);
}

export async function list(flags: PageFlags): Promise<void> {
  const { tenant, after, limit } = flags;
  const page = await reading(flags, ({ app }) => listKeys(app, { tenant, after, limit }));
  const head = ["ID", "TENANT", "USER", "ROLES", "CREATED", "REVOKED", "GROUPS", "SCOPES"];
  printPage(page, flags, "No keys.", () => table([head, ...page.map(rowOf)]));
}

export async function revoke(flags: Flags, id: string): Promise<void> {
  const revoked = await reading(flags, ({ app }) => revokeKey(app, id));
  // The error does not quote the argument, which may be the secret key itself.
  if (!revoked) throw new ConvokeError("not-found", 'No key has that id. "key list" shows the ids.');
  printEither(flags, revoked, () => `The key ${id} of ${revoked.user} is revoked.`);
}

function rowOf({ id, tenant, user, roles, groups, scopes, createdAt, revokedAt }: KeyInfo): string[] {
  const revoked = revokedAt ? moment(revokedAt) : "";
  return [id, tenant, user, roles.join(), moment(createdAt), revoked, groups.join(), scopes.join()];
}
