import * as is from "./options.js";
import type { Duration } from "./runnable.js";

/** How `convoke serve` behaves. */
export interface ServerConfig {
  /** By tenant, with "*" for the rest. 6,000 by default. Each server process counts for itself. */
  readonly requestsPerMinute?: Readonly<Record<string, number>>;
  /** Event streams and `?wait=` requests that one tenant may hold open. 1,000 by default. */
  readonly maxStreams?: number;
  /** How often a stream gets a comment line and has its key checked again. 15 s by default. */
  readonly heartbeat?: Duration;
  /** The hosts whose pages may call /mcp, besides loopback and that of `hub.url`. */
  readonly mcpOrigins?: readonly string[];
  readonly oidc?: OidcConfig;
  readonly webhooks?: readonly WebhookConfig[];
  /** The pause before each further try of a webhook. */
  readonly webhookRetries?: readonly Duration[];
  /** "info" by default. */
  readonly log?: "debug" | "info" | "warn" | "error" | "silent";
}

export interface OidcConfig {
  readonly issuer: string;
  readonly audience: string;
  /** The address of the issuer's keys. By default its discovery document gives it. */
  readonly jwks?: string;
  /** The tenant of every token. Without it, each token must name its own. */
  readonly tenant?: string;
  /** The claims to read, where they are not `tenant`, `sub`, `roles`, `scope` and `groups`. */
  readonly claims?: Readonly<Partial<Record<"tenant" | "user" | "roles" | "scopes" | "groups", string>>>;
}

export interface WebhookConfig {
  readonly url: string;
  /** `whsec_` and then 24 to 64 random bytes in base64. */
  readonly secret: string;
  /** Without it, the endpoint hears of every tenant. */
  readonly tenant?: string;
  /** By default, all but "message.added", which carries what was said. */
  readonly events?: readonly ("ask.opened" | "ask.withdrawn" | "run.ended" | "message.added")[];
}

/** Whoever could change an issuer's keys on the way could sign in as anyone. */
export const trustedUrl: is.Rule = is.matching(
  { test: isTrusted },
  "an https URL, or an http one on loopback",
);

function isTrusted(text: string): boolean {
  if (!is.httpUrl.test(text)) return false;
  const { protocol, hostname } = new URL(text);
  return protocol === "https:" || ["localhost", "127.0.0.1", "[::1]"].includes(hostname);
}

const claim = is.label;

export const SERVER_RULES: is.Rules = {
  requestsPerMinute: { ...is.mapOf(is.whole(1)), expects: 'numbers by tenant, such as { "*": 6000 }' },
  maxStreams: is.whole(1),
  heartbeat: is.duration,
  mcpOrigins: is.listOf(
    is.matching(
      /^([a-z\d.-]+|\[[\da-f:]+\])$/,
      'a host in lower case, with no scheme or port, such as "chat.example.com"',
    ),
  ),
  oidc: is.record({
    issuer: is.required(trustedUrl),
    audience: is.required(is.label),
    jwks: trustedUrl,
    tenant: is.label,
    claims: is.record({ tenant: claim, user: claim, roles: claim, scopes: claim, groups: claim }),
  }),
  webhooks: is.listOf(
    is.record({
      url: is.required(is.httpUrl),
      secret: is.required(is.signingSecret),
      tenant: is.label,
      events: is.listOf(is.oneOf("ask.opened", "ask.withdrawn", "run.ended", "message.added")),
    }),
  ),
  webhookRetries: is.listOf(is.duration),
  log: is.oneOf("debug", "info", "warn", "error", "silent"),
};
