import type { OidcConfig } from "../../define/server-config.js";
import type { App } from "../../runtime/app/app.js";
import type { Me, Role } from "../api.js";
import { Refusal } from "../http/errors.js";
import { holderOf, KEY_PREFIX } from "./keys.js";
import { tokenReader } from "./oidc.js";

/** Those who may read at least some of their tenant's runs. */
export const READERS: readonly Role[] = ["viewer", "requester", "approver"];

/** Gives a function that says who sent a request, or throws. */
export function authenticator(app: App, oidc?: OidcConfig): (request: Request) => Promise<Me> {
  const readToken = oidc && tokenReader(oidc);
  return async (request) => {
    const secret = bearerOf(request);
    if (secret === undefined) {
      const fix = 'Send "Authorization: Bearer KEY". "convoke key create" makes a key.';
      throw new Refusal("unauthenticated", `The request has no key. ${fix}`);
    }
    const holder = await (readToken && !secret.startsWith(KEY_PREFIX)
      ? readToken(secret)
      : keyHolder(app, secret));
    const { tenant, user, roles, scopes, groups } = holder;
    const implied = roles.includes("admin") ? READERS : [];
    return { tenant, user, roles: [...new Set([...roles, ...implied])], scopes, groups };
  };
}

export function bearerOf(request: Request): string | undefined {
  return /^Bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
}

async function keyHolder(app: App, key: string): Promise<Me> {
  const holder = await holderOf(app, key);
  if (!holder) throw new Refusal("unauthenticated", "This server's store does not know that key.");
  if (holder.revokedAt) throw new Refusal("unauthenticated", "That key has been revoked.");
  return holder;
}

export function has(caller: Me, role: Role): boolean {
  return caller.roles.includes(role);
}

/** The names under which something can be put to the caller, or shared with them. */
export function namesOf({ user, groups }: Me): string[] {
  return [user, ...groups];
}
