import { hash, randomBytes } from "node:crypto";
import * as is from "../../define/options.js";
import { type App, servicesOf } from "../../runtime/app/app.js";
import { DEFAULT_TENANT } from "../../runtime/app/start.js";
import type { KeyRow } from "../../store/server/keys.js";
import { iso } from "../../views/asks.js";
import type { CreatedKey, KeyInfo, Me } from "../api.js";
import { ROLES } from "../schemas.js";

export const KEY_PREFIX = "cvk_";

export type KeyOptions = Pick<Me, "user" | "roles"> & Partial<Me>;

const names = is.listOf(is.label);
const roles = is.listOf(is.oneOf(...ROLES));
const KEY_RULES: is.Rules = {
  tenant: is.label,
  user: is.required(is.label),
  roles: is.required({ ...roles, test: (value) => Array.isArray(value) && value.length > 0 }),
  scopes: names,
  groups: names,
};

/** The result is the only place where the key can ever be read. */
export async function createKey(app: App, options: KeyOptions): Promise<CreatedKey> {
  is.checkOptions("The key", options, KEY_RULES);
  const { store, clock } = servicesOf(app);
  const { tenant = DEFAULT_TENANT, user, roles, scopes = [], groups = [] } = options;
  const id = randomBytes(6).toString("hex");
  const key = `${KEY_PREFIX}${id}_${randomBytes(32).toString("base64url")}`;
  const grants = JSON.stringify({ roles, scopes, groups });
  const row = {
    id,
    tenant,
    hash: hashOf(key),
    holder: user,
    grants,
    created_at: clock.now(),
    revoked_at: null,
  };
  await store.apiKeys.insert(row);
  return { key, ...infoOf(row) };
}

/** Revoked ones too. Without a tenant, those of every tenant. */
export async function listKeys(
  app: App,
  filter: { tenant?: string; after?: string; limit?: number } = {},
): Promise<KeyInfo[]> {
  return (await servicesOf(app).store.apiKeys.list(filter)).map(infoOf);
}

/** Gives nothing if there is no such key, or if `allowed` says no. Revoking twice is harmless. */
export async function revokeKey(
  app: App,
  id: string,
  allowed: (key: KeyInfo) => boolean = () => true,
): Promise<KeyInfo | undefined> {
  const { store, clock } = servicesOf(app);
  const row = await store.apiKeys.find("id", id);
  if (!row || !allowed(infoOf(row))) return undefined;
  const at = row.revoked_at ?? clock.now();
  await store.apiKeys.revoke(id, at);
  return infoOf({ ...row, revoked_at: at });
}

/** Read anew for each request, so that a revocation holds at once on every server. */
export async function holderOf(app: App, key: string): Promise<KeyInfo | undefined> {
  const row = await servicesOf(app).store.apiKeys.find("hash", hashOf(key));
  return row && infoOf(row);
}

/** A key is 256 random bits, which cannot be guessed, so a slow hash would add nothing. */
function hashOf(key: string): string {
  return hash("sha256", key);
}

function infoOf({ id, tenant, holder, grants, created_at, revoked_at }: KeyRow): KeyInfo {
  const granted: Pick<Me, "roles" | "scopes" | "groups"> = JSON.parse(grants);
  const info = { id, tenant, user: holder, ...granted, createdAt: iso(created_at) };
  return revoked_at === null ? info : { ...info, revokedAt: iso(revoked_at) };
}
