import { isObject, type Json } from "../core/json.js";
import type { Effect } from "../core/spec.js";
import { checked } from "./common.js";
import { isHttpUrl, SECRET } from "./hub-config.js";
import * as is from "./options.js";
import type { Duration, Runnable } from "./runnable.js";
import { TOOL_RULES, type ToolOptions, toolOf, type Unbound } from "./tool.js";

/** Where a worker is, and what requests to it are signed with. It is never stored with a run. */
export interface Endpoint {
  readonly url: string;
  /** `whsec_` and then 24 to 64 random bytes in base64. The worker holds the same. */
  readonly secret: string;
}

/** An agent that speaks A2A. Like an `Endpoint`, it is never stored with a run. */
export interface A2aEndpoint {
  /** In place of `url` and `secret`: an A2A agent's base address, or that of its card. */
  readonly a2a: string;
  /** Sent to an A2A agent as a bearer token. */
  readonly token?: string;
}

export interface RemoteOptions<Given, Input, Result, Output, Bound extends string>
  extends Partial<Endpoint & A2aEndpoint>,
    Omit<ToolOptions<Given, Input, Result, Output, Bound>, "run" | "effect" | "account"> {
  /** In place of `url` and `secret`: the queue that its workers serve, with `serveQueue`. */
  readonly queue?: string;
  /** As for a tool. `once` by default, since nothing is known of what the worker does. */
  readonly effect?: Effect;
  /** How long a task that the worker accepts for later may take. 24 h by default. */
  readonly deadline?: Duration;
  /** The work that it must hand back. */
  readonly declines?: string;
  /** Sent as `format_style`. By default "structured" or "prose", as its output is. */
  readonly formatStyle?: string;
}

export const DEFAULT_DEADLINE_MS = 24 * 60 * 60 * 1000;

const { run: _run, account: _account, ...SHARED_RULES } = TOOL_RULES;
export const REMOTE_RULES: is.Rules = {
  ...SHARED_RULES,
  url: is.text,
  secret: is.text,
  queue: is.name,
  a2a: is.text,
  token: is.text,
  effect: is.oneOf("read", "idempotent", "once"),
  deadline: is.duration,
  declines: is.text,
  formatStyle: is.label,
};

/** An agent in another process, at an address or on a queue that the config knows. To a run it is a tool. */
export function remote<
  Given = unknown,
  Input = Json,
  Result = Json,
  Output = Result,
  Bound extends string = never,
>(options: RemoteOptions<Given, Input, Result, Output, Bound>): Runnable<Unbound<Given, Bound>, Output> {
  const where = checked("remote", options, REMOTE_RULES);
  const { formatStyle, declines, effect = "once", deadline = DEFAULT_DEADLINE_MS } = options;
  const place = a2aOf(where, options) ?? placeOf(where, options);
  const own = { remote: { deadlineMs: is.millisecondsOf(deadline) }, declines };
  const endpoint = { ...place, formatStyle };
  const { name, spec, parts, code } = toolOf(where, { ...options, effect }, own, {
    endpoint: () => endpoint,
  });
  // The secret only signs requests, so a new one changes no result.
  return { name, spec, parts, code: { ...code, target: { ...endpoint, secret: undefined } } };
}

type Place = Endpoint | A2aEndpoint | { readonly queue: string };

function a2aOf(where: string, options: Partial<A2aEndpoint>): A2aEndpoint | undefined {
  const { a2a, token } = options;
  if (a2a === undefined) {
    if (token === undefined) return undefined;
    throw is.badOption(where, ["token"], 'has "token", which only goes with "a2a".');
  }
  for (const [key, value] of Object.entries(options)) {
    if (value !== undefined && ["url", "secret", "queue", "deadline", "formatStyle"].includes(key))
      throw is.badOption(where, [key], `has "${key}", which does not go with "a2a". Remove one.`);
  }
  if (!isHttpUrl(a2a)) {
    throw is.badOption(where, ["a2a"], 'has a bad "a2a". Give an http or https URL, with no password in it.');
  }
  if (token === undefined || /^[!-~]+$/.test(token)) return { a2a, token };
  throw is.badOption(where, ["token"], 'has a bad "token". Give it alone, with no "Bearer" or line break.');
}

function placeOf(where: string, { url, secret, queue }: Partial<Endpoint> & { queue?: string }): Place {
  if (queue !== undefined && url === undefined && secret === undefined) return { queue };
  if (queue !== undefined || url === undefined || secret === undefined)
    throw is.badOption(where, [], 'needs "url" and "secret", or else only "queue" or "a2a".');
  if (!isHttpUrl(url)) {
    throw is.badOption(where, ["url"], 'has a bad "url". Give an http or https one, with no password in it.');
  }
  checkSecret(where, secret);
  return { url, secret };
}

/** The message never repeats the secret. */
export function checkSecret(where: string, secret: string): void {
  if (SECRET.test(secret)) return;
  const fix = 'Make one with: echo "whsec_$(openssl rand -base64 32)"';
  throw is.badOption(where, ["secret"], `has a bad "secret". ${fix}`);
}

/** Nothing unless `remote` made the runnable. */
export function endpointOf(runnable: Runnable | undefined): (Place & { formatStyle?: string }) | undefined {
  const read = runnable?.code.functions.endpoint;
  const found: unknown = read && Reflect.apply(read, undefined, []);
  if (!isObject(found)) return undefined;
  const { url, secret, queue, a2a, token, formatStyle } = found;
  if (a2a) return { a2a: String(a2a), token: token ? String(token) : undefined };
  return {
    ...(queue ? { queue: String(queue) } : { url: String(url), secret: String(secret) }),
    formatStyle: formatStyle ? String(formatStyle) : undefined,
  };
}
