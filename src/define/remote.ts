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

export interface RemoteOptions<Given, Input, Result, Output, Bound extends string>
  extends Endpoint,
    Omit<ToolOptions<Given, Input, Result, Output, Bound>, "run" | "effect" | "account"> {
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
const RULES: is.Rules = {
  ...SHARED_RULES,
  url: is.required(is.text),
  secret: is.required(is.text),
  effect: is.oneOf("read", "idempotent", "once"),
  deadline: is.duration,
  declines: is.text,
  formatStyle: is.label,
};

/** An agent in another process, at an address that the config knows. To a run it is a tool. */
export function remote<
  Given = unknown,
  Input = Json,
  Result = Json,
  Output = Result,
  Bound extends string = never,
>(options: RemoteOptions<Given, Input, Result, Output, Bound>): Runnable<Unbound<Given, Bound>, Output> {
  const where = checked("remote", options, RULES);
  const { url, secret, formatStyle, declines, effect = "once", deadline = DEFAULT_DEADLINE_MS } = options;
  if (!isHttpUrl(url)) {
    throw is.badOption(where, ["url"], 'has a bad "url". Give an http or https one, with no password in it.');
  }
  checkSecret(where, secret);
  const own = { remote: { deadlineMs: is.millisecondsOf(deadline) }, declines };
  return toolOf(where, { ...options, effect }, own, { endpoint: () => ({ url, secret, formatStyle }) });
}

/** The message never repeats the secret. */
export function checkSecret(where: string, secret: string): void {
  if (SECRET.test(secret)) return;
  const fix = 'Make one with: echo "whsec_$(openssl rand -base64 32)"';
  throw is.badOption(where, ["secret"], `has a bad "secret". ${fix}`);
}

/** Nothing unless `remote` made the runnable. */
export function endpointOf(
  runnable: Runnable | undefined,
): (Endpoint & { formatStyle?: string }) | undefined {
  const read = runnable?.code.functions.endpoint;
  const found: unknown = read && Reflect.apply(read, undefined, []);
  if (!isObject(found)) return undefined;
  const { url, secret, formatStyle } = found;
  return {
    url: String(url),
    secret: String(secret),
    formatStyle: formatStyle ? String(formatStyle) : undefined,
  };
}
