import {
  createRemoteJWKSet,
  customFetch,
  errors,
  type JWTPayload,
  type JWTVerifyGetKey,
  jwtVerify,
} from "jose";
import { messageOf } from "../../core/errors.js";
import { isObject } from "../../core/json.js";
import { parseJson } from "../../core/outside-json.js";
import * as is from "../../define/options.js";
import { type OidcConfig, trustedUrl } from "../../define/server-config.js";
import { outboundFetch } from "../../http/outbound.js";
import type { Me } from "../api.js";
import { Refusal } from "../http/errors.js";
import { TENANT_ROLES } from "../schemas.js";

const DISCOVERY_TIMEOUT_MS = 5000;

/** Gives a function that says whose a JWT is. The issuer is first contacted when a token comes. */
export function tokenReader(config: OidcConfig): (token: string) => Promise<Me> {
  const { issuer, audience } = config;
  let keys: Promise<JWTVerifyGetKey> | undefined;
  const keyFor: JWTVerifyGetKey = async (header, token) => {
    keys ??= issuerKeys(config);
    const found = await keys.catch((cause: unknown) => {
      keys = undefined;
      throw unreachable(cause);
    });
    try {
      return await found(header, token);
    } catch (error) {
      const isTokensFault = [
        errors.JWKSNoMatchingKey,
        errors.JWKSMultipleMatchingKeys,
        errors.JOSENotSupported,
      ];
      throw isTokensFault.some((kind) => error instanceof kind) ? error : unreachable(error);
    }
  };
  return async (token) => {
    const options = { issuer, audience, requiredClaims: ["exp"], clockTolerance: 5 };
    const { payload } = await jwtVerify(token, keyFor, options).catch((error: unknown) => {
      throw error instanceof Refusal ? error : invalid(messageOf(error));
    });
    return holderOf(payload, config);
  };
}

async function issuerKeys({ issuer, jwks }: OidcConfig): Promise<JWTVerifyGetKey> {
  if (jwks) return keysAt(jwks);
  const response = await outboundFetch(`${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`, {
    redirect: "error",
    signal: AbortSignal.timeout(DISCOVERY_TIMEOUT_MS),
  });
  const found = parseJson(await response.text());
  if (!isObject(found) || found.issuer !== issuer || !trustedUrl.test(found.jwks_uri)) {
    throw new Error(`The discovery document must name the issuer ${issuer} and an https "jwks_uri".`);
  }
  return keysAt(String(found.jwks_uri));
}

function keysAt(url: string): JWTVerifyGetKey {
  return createRemoteJWKSet(new URL(url), { [customFetch]: outboundFetch });
}

function holderOf(payload: JWTPayload, { tenant, claims = {} }: OidcConfig): Me {
  const one = (name: string): string => {
    const value = claimOf(payload, name);
    if (!is.label.test(value)) throw invalid(`its "${name}" claim must be ${is.label.expects}`);
    return String(value);
  };
  const many = (name: string): string[] => {
    const value = claimOf(payload, name);
    const items: unknown[] = Array.isArray(value) ? value : typeof value === "string" ? value.split(" ") : [];
    // "*" is dropped, or anyone who can name a group at the issuer could join every group.
    return items.filter((item) => item !== "*" && is.label.test(item)).map(String);
  };
  const roles = many(claims.roles ?? "roles");
  return {
    tenant: tenant ?? one(claims.tenant ?? "tenant"),
    user: one(claims.user ?? "sub"),
    roles: TENANT_ROLES.filter((role) => roles.includes(role)),
    scopes: many(claims.scopes ?? "scope"),
    groups: many(claims.groups ?? "groups"),
  };
}

/** A name with dots is a claim of its own (`https://example.com/roles`), or a path (`realm_access.roles`). */
function claimOf(payload: JWTPayload, name: string): unknown {
  return (
    payload[name] ??
    name.split(".").reduce<unknown>((at, key) => (isObject(at) ? at[key] : undefined), payload)
  );
}

function invalid(why: string): Refusal {
  return new Refusal("unauthenticated", `The token is not valid: ${why}.`);
}

function unreachable(cause: unknown): Refusal {
  return new Refusal("unavailable", "The sign-in provider's keys cannot be read just now. Try again.", {
    cause,
  });
}
