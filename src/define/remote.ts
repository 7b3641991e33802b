import type { Json } from "../core/json.js";
import type { Effect } from "../core/spec.js";
import { checked } from "./common.js";
import type { A2aEndpoint, Destination, Endpoint } from "./endpoint.js";
import * as is from "./options.js";
import type { Duration, Runnable } from "./runnable.js";
import { TOOL_RULES, type ToolOptions, toolOf, type Unbound } from "./tool.js";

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
  url: is.notWith("a2a", is.httpUrl),
  secret: is.notWith("a2a", is.signingSecret),
  queue: is.notWith("a2a", is.name),
  a2a: is.httpUrl,
  token: is.onlyWith("a2a", {
    ...is.matching(/^[!-~]+$/, 'the token alone, with no "Bearer" or line break'),
    secret: true,
  }),
  effect: is.oneOf("read", "idempotent", "once"),
  deadline: is.notWith("a2a", is.duration),
  declines: is.text,
  formatStyle: is.notWith("a2a", is.label),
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
  const own = { remote: { deadlineMs: is.millisecondsOf(deadline) }, declines };
  const endpoint = { ...destinationOf(where, options), formatStyle };
  const { name, spec, parts, code } = toolOf(where, { ...options, effect }, own, {
    endpoint: () => endpoint,
  });
  // The secret only signs requests, so a new one changes no result.
  return { name, spec, parts, code: { ...code, target: { ...endpoint, secret: undefined } } };
}

function destinationOf(
  where: string,
  given: Partial<Endpoint & A2aEndpoint> & { queue?: string },
): Destination {
  const { url, secret, queue, a2a, token } = given;
  if (a2a) return { a2a, token };
  if (queue && !url && !secret) return { queue };
  if (url && secret && !queue) return { url, secret };
  throw is.badOption(where, [], 'needs "url" and "secret", or else only "queue" or "a2a".');
}
