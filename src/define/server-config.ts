import { isHttpUrl, SECRET } from "./hub-config.js";
import * as is from "./options.js";
import type { Duration } from "./runnable.js";

/** How `convoke serve` behaves. The server checks it when it starts. */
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
  /** Both by default. */
  readonly events?: readonly ("ask.opened" | "run.ended")[];
}

function urlOf(value: unknown): URL | undefined {
  const url = typeof value === "string" && URL.canParse(value) ? new URL(value) : undefined;
  return url?.username || url?.password ? undefined : url;
}

/** Whoever could change an issuer's keys on the way could sign in as anyone. */
export const trustedUrl: is.Rule = {
  ...is.text,
  expects: "an https URL, or an http one on loopback",
  test(value) {
    const url = urlOf(value);
    const isLoopback = ["localhost", "127.0.0.1", "[::1]"].includes(url?.hostname ?? "");
    return url?.protocol === "https:" || (url?.protocol === "http:" && isLoopback);
  },
};

const claim = is.label;

export const SERVER_RULES: is.Rules = {
  requestsPerMinute: { ...is.mapOf(is.whole(1)), expects: 'numbers by tenant, such as { "*": 6000 }' },
  maxStreams: is.whole(1),
  heartbeat: is.duration,
  mcpOrigins: is.listOf({
    ...is.text,
    expects: 'a host in lower case, with no scheme or port, such as "chat.example.com"',
    test: (value) => typeof value === "string" && /^([a-z\d.-]+|\[[\da-f:]+\])$/.test(value),
  }),
  oidc: is.record({
    issuer: is.required(trustedUrl),
    audience: is.required(is.label),
    jwks: trustedUrl,
    tenant: is.label,
    claims: is.record({ tenant: claim, user: claim, roles: claim, scopes: claim, groups: claim }),
  }),
  webhooks: is.listOf(
    is.record({
      url: is.required(is.text),
      secret: is.required(is.text),
      tenant: is.label,
      events: is.listOf(is.oneOf("ask.opened", "run.ended")),
    }),
  ),
  webhookRetries: is.listOf(is.duration),
  log: is.oneOf("debug", "info", "warn", "error", "silent"),
};

/** Throws for the first setting that is wrong. No message repeats a webhook's secret or address. */
export function checkServerConfig(config: ServerConfig): void {
  const where = 'The config\'s "server"';
  is.checkOptions(where, config, SERVER_RULES);
  if (config.oidc?.tenant !== undefined && config.oidc.claims?.tenant !== undefined) {
    const problem = 'has "oidc.claims.tenant", which would be ignored beside "oidc.tenant". Remove one.';
    throw is.badOption(where, ["oidc", "claims", "tenant"], problem);
  }
  for (const [index, { url, secret }] of (config.webhooks ?? []).entries()) {
    const fault = (field: string, fix: string): Error =>
      is.badOption(where, ["webhooks", index, field], `has a bad "webhooks.${index}.${field}". ${fix}`);
    if (!isHttpUrl(url)) {
      throw fault("url", "Give an http or https URL, with no user or password in it.");
    }
    if (!SECRET.test(secret)) {
      throw fault("secret", 'Make one with: echo "whsec_$(openssl rand -base64 32)"');
    }
  }
}
